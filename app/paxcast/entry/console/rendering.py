"""Templates into pages. Everything that they print is escaped."""

import re
from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from paxcast.entry.console import assets, wording
from paxcast.platform.auth.schemas import Role
from paxcast.revenue.alerts.wording import series_label

UNKNOWN = "–"
SEGMENTS = {"high": "High value", "potential_high": "Potential high value", "low": "Low value", "dormant": "Dormant"}


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)

    def may(role: str) -> bool:
        return caller is not None and caller.role.covers(Role(role))

    def here(**changes: object) -> str:
        """This page's address, with some of its query changed. Any change but of `offset` returns to the first page."""
        return address(request.url.path, **{**request.query_params, "offset": None, **changes})

    visit = {"request": request, "caller": caller, "may": may, "here": here}
    return HTMLResponse(_TEMPLATES.get_template(template).render(visit | context), status)


def address(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def see(path: str, /, **query: object) -> RedirectResponse:
    return RedirectResponse(address(path, **query), 303)


def _number(value: float | None, digits: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:z,.{digits}f}"


def _short(value: float, largest: float) -> str:
    """In six characters, and in the same unit as `largest`."""
    return _number(value) if largest < 1e5 else f"{value / 1e3:.0f}k" if largest < 1e6 else f"{value / 1e6:.2f}M"


def _percent(share: float | None, digits: int = 0, sign: str = "") -> str:
    return UNKNOWN if share is None else f"{share:{sign}z.{digits}%}"


def _day(value: date | None) -> str:
    return UNKNOWN if value is None else f"{value:%a} {value.day} {value:%b %Y}"


def _moment(value: datetime) -> str:
    local = value.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def _words(name: str) -> str:
    words = name.replace("_", " ").capitalize()
    return re.sub(r"\b(wape|roc|pr|auc)\b", lambda initials: initials[0].upper(), words, flags=re.IGNORECASE)


def _figure(value: object) -> str:
    """A setting or a measure of any type."""
    match value:
        case None:
            return UNKNOWN
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return _number(value, 0 if abs(value) >= 100 or value == int(value) else 2 if abs(value) >= 1 else 3)
    return str(value)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


_TEMPLATES = Environment(
    loader=PackageLoader("paxcast.entry.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"address": address, "asset": assets.address}
_TEMPLATES.filters |= {
    "explained": wording.explained,
    "number": _number,
    "short": _short,
    "percent": _percent,
    "day": _day,
    "moment": _moment,
    "words": _words,
    "figure": _figure,
    "counted": _counted,
    "segment": SEGMENTS.get,
    "series": lambda row: series_label(dict(row)),
}
