"""The root of every error that Paxcast explains to its user."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    """What would put an error right, as data: the command line, the API and the console each word it their own way."""

    advice: str  # a sentence without its full stop, which names no option or command
    option: str | None = None  # the setting to give, by its name in the API
    value: str | None = None  # for that setting; none for a switch
    command: str | None = None  # or the step to take, as the words after `paxcast`

    def as_setting(self) -> str:
        """For callers of the API and of Python, who give settings by name."""
        if self.option:
            return f"{self.advice}: {self.option}={self.value or 'true'}."
        return self.as_command_line()

    def as_command_line(self) -> str:
        if self.option:
            flag = f"--{self.option.replace('_', '-')}"
            return f"{self.advice}: {flag} {_quoted(self.value)}." if self.value else f"{self.advice}: {flag}."
        return f"{self.advice}: paxcast {self.command}." if self.command else f"{self.advice}."


def _quoted(value: str) -> str:
    return shlex.quote(value) if " " in value else value


class PaxcastError(Exception):
    """Something that the user can act on: what is wrong, in which `field` of their request, and its `remedies`."""

    def __init__(self, message: str, *remedies: Remedy, field: str | None = None) -> None:
        super().__init__(message)
        self.message, self.remedies, self.field = message, remedies, field

    def __str__(self) -> str:
        return self.worded(Remedy.as_setting)

    def worded(self, word: Callable[[Remedy], str]) -> str:
        """The message and its remedies. After a message of several lines, each remedy has a line of its own."""
        return ("\n" if "\n" in self.message else " ").join([self.message, *map(word, self.remedies)])


class UnfitData(PaxcastError):
    """The data cannot support the method that was asked for."""
