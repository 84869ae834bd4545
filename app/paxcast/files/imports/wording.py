"""A file's text within messages."""

import re
from collections.abc import Iterable

_MOST_LISTED = 30


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def quoted(text: str, length: int = 60) -> str:
    """A file's text within a message. Only these marks may hold it, so that it can be kept out of what is stored."""
    return f"“{re.sub('[“”]', ' ', printable(text[:length]))}{'…' if len(text) > length else ''}”"


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names if name]
    return ", ".join(shown[:_MOST_LISTED]) + (", …" if len(shown) > _MOST_LISTED else "") if shown else "none"


def without_quoted(message: str) -> str:
    return re.sub("“[^”]*”", "“…”", message)
