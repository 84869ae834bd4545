"""Errors in an analyst's words: a setting is called by its label, and a command by the page that does it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from paxcast.platform.errors import Invalid, Refusal
from paxcast_models.errors import PaxcastError, Remedy

LABELS = {
    "as_of": "As known on",
    "cabin": "Booking letters",
    "date_order": "Order of dates",
    "decimal": "Decimal mark",
    "departure_from": "First departure",
    "departure_to": "Last departure",
    "encoding": "Encoding",
    "extract_date": "A log’s last day",
    "map": "Read as",
    "set": "Values for every row",
    "sheet": "Sheet",
    "status": "Status words",
    "window_days": "Window in days",
}
PAGES = {"import": "Data", "undo": "Data", "calendar": "Data", "train": "Models", "models": "Models"}

_PLACEHOLDER = re.compile(r"\b(COLUMN|FIELD|VALUE|WORD|NAME|YYYY)\b")  # stands for a value that only the user knows
_FAULTS = {  # by pydantic's types of error, with the fields of their context
    "missing": "Fill this in.",
    "string_too_short": "Fill this in.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "string_pattern_mismatch": "Write this as the example shows, without tabs or other hidden characters.",
    "too_short": "Choose at least one.",
    "too_long": "Choose at most {max_length:,}.",
    "greater_than": "This must be more than {gt}.",
    "greater_than_equal": "The least that fits here is {ge}.",
    "less_than": "This must be less than {lt}.",
    "less_than_equal": "The most that fits here is {le}.",
    "int_parsing": "Give a whole number.",
    "float_parsing": "Give a number.",
    "finite_number": "Give a number.",
    "date_parsing": "Give a date.",
    "date_from_datetime_parsing": "Give a date.",
    "enum": "Choose one from the list.",
    "literal_error": "Choose one from the list.",
}


@dataclass(frozen=True)
class Choice:
    """A remedy that one click carries out, by sending the form again with `setting`."""

    label: str
    setting: str  # option=value
    advice: str | None = None  # where the label does not give it


@dataclass(frozen=True)
class Complaint:
    """One message, shown beside its `field` if the form has it."""

    field: str | None
    text: str
    choices: Sequence[Choice] = ()


def label(name: str) -> str:
    return LABELS.get(name, name.replace("_", " ").capitalize())


def invalid(faults: Iterable[Mapping[str, Any]]) -> Invalid:
    """Pydantic's findings, one for each field."""
    messages = {next((part for part in reversed(fault["loc"]) if isinstance(part, str)), ""): fault for fault in faults}
    return Invalid("", errors=[{"field": name, "message": _fault(fault)} for name, fault in messages.items()])


def complaints(refusal: Refusal) -> list[Complaint]:
    if not refusal.message:
        return [Complaint(str(error["field"]), str(error["message"])) for error in refusal.errors]
    offered = {remedy: _choices(remedy) for remedy in refusal.remedies}
    told = PaxcastError(refusal.message, *(remedy for remedy, choices in offered.items() if not choices))
    return [Complaint(refusal.field, explained(told), [choice for some in offered.values() for choice in some])]


def explained(error: PaxcastError, **labels: str) -> str:
    """`labels` are those that differ on the form in question."""
    return error.worded(partial(_advice, labels=labels))


def _advice(remedy: Remedy, labels: Mapping[str, str]) -> str:
    if remedy.option:
        to = f" to {remedy.value}" if remedy.value and not _PLACEHOLDER.search(remedy.value) else ""
        return f"{remedy.advice}: set “{labels.get(remedy.option, label(remedy.option))}”{to}."
    if remedy.command and (page := PAGES.get(remedy.command.split()[0])):
        return f"{remedy.advice}, on the {page} page."
    return f"{remedy.advice}."


def _choices(remedy: Remedy) -> list[Choice]:
    if remedy.option is None or _PLACEHOLDER.search(remedy.value or ""):
        return []
    if remedy.option not in LABELS or remedy.value is None:  # it is no field of a form, or only a switch
        return [Choice(remedy.advice, f"{remedy.option}={remedy.value or 'true'}")]
    subject, equals, values = remedy.value.rpartition("=")
    return [
        Choice(_effect(remedy.option, subject, value), f"{remedy.option}={subject}{equals}{value}", remedy.advice)
        for value in values.split("|")
    ]


def _effect(option: str, subject: str, value: str) -> str:
    if option in ("map", "status"):
        return f"Read “{subject}” as {value.replace('_', ' ')}" if value else f"Leave “{subject}” out"
    return f"{label(option)}: {subject} {value}"


def _fault(fault: Mapping[str, Any]) -> str:
    context = {name: _plain(value) for name, value in fault.get("ctx", {}).items()}
    if fault["type"] == "value_error":
        sentence = str(context["error"]).rstrip(".")
        return f"{sentence[0].upper()}{sentence[1:]}."
    return _FAULTS.get(fault["type"], "This is not a value that fits here.").format_map(context)


def _plain(bound: object) -> object:
    return f"{bound:,.10g}" if isinstance(bound, float) else bound
