"""Numbers, dates and names as the pages print them."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

UNKNOWN = "–"
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def number(value: float | None, digits: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:z,.{digits}f}"


def short(value: float | None, largest: float | None = None) -> str:
    """In about six characters, and in the same unit as `largest`."""
    if value is None or (size := abs(largest or value)) < 1e5:
        return number(value)
    return f"{value / 1e3:z.0f}k" if size < 1e6 else f"{value / 1e6:z,.{2 if size < 1e8 else 0}f}M"


def percent(share: float | None, digits: int = 0, sign: str = "") -> str:
    return UNKNOWN if share is None else f"{share:{sign}z.{digits}%}"


def change(now: float | None, before: float | None) -> str:
    if now is None or not before:
        return UNKNOWN
    return percent(now / before - 1, 1, "+") if now < 10 * before else f"×{now / before:,.0f}"


def day(value: date | None) -> str:
    return UNKNOWN if value is None else f"{value:%a} {value.day} {value:%b %Y}"


def moment(value: datetime) -> str:
    local = value.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def words(name: str) -> str:
    spaced = name.replace("_", " ").capitalize()
    return re.sub(r"\b(wape|roc|pr|auc)\b", lambda initials: initials[0].upper(), spaced, flags=re.IGNORECASE)


def figure(value: object) -> str:
    """A setting or a measure of any type."""
    match value:
        case None:
            return UNKNOWN
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return number(value, 0 if abs(value) >= 100 or value == int(value) else 2 if abs(value) >= 1 else 3)
    return str(value)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def series(row: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> str:
    """Whichever of a series' names `row` has."""
    names = {name: value.strip() for name, value in dict(row).items() if isinstance(value, str)}
    route = " → ".join(filter(None, (names.get("origin"), names.get("destination"))))
    parts = (names.get("service"), route, names.get("cabin"), names.get("fare_class"))
    return " · ".join(filter(None, parts)) or "Unnamed series"


FILTERS = {
    each.__name__: each for each in (number, short, percent, change, day, moment, words, figure, counted, series)
}
