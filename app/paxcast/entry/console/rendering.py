"""Templates into pages. Everything that they print is escaped."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from paxcast.entry.console import assets, formats, pickers, wording
from paxcast.platform.auth.schemas import Role


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)

    def may(role: str) -> bool:
        return caller is not None and caller.role.covers(Role(role))

    def here(path: str = request.url.path, /, **changes: object) -> str:
        """This page's address, with some of its query changed. Any change but of `offset` returns to the first page."""
        query = {name: request.query_params.getlist(name) for name in request.query_params}
        return address(path, **{**query, "offset": None, **changes})

    visit = {"request": request, "visitor": caller, "may": may, "here": here}
    return HTMLResponse(_TEMPLATES.get_template(template).render(visit | context), status)


def address(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "", [""])}, doseq=True)
    return f"{path}?{given}" if given else path


def see(path: str, /, **query: object) -> RedirectResponse:
    return RedirectResponse(address(path, **query), 303)


def last_page(request: Request, total: int, limit: int) -> RedirectResponse:
    """For a page of a list that has since grown too short to reach it."""
    offset = max(total - 1, 0) // limit * limit
    return see(request.url.path, **{**request.query_params, "offset": offset or None})


_TEMPLATES = Environment(
    loader=PackageLoader("paxcast.entry.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"address": address, "asset": assets.address, "label": wording.label, "exactly": pickers.exactly}
_TEMPLATES.filters |= formats.FILTERS | {"explained": wording.explained, "complaints": wording.complaints}
