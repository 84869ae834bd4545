"""Routes for browsers: a session in place of a key, forms that prove their origin, and errors as pages."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any, get_origin

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from paxcast.entry.console import sessions
from paxcast.entry.console.rendering import page, see
from paxcast.platform.auth.gate import Gate
from paxcast.platform.errors import Forbidden, Unauthorized, validated
from paxcast.platform.http import problems
from paxcast.platform.http.routing import GuardedRoute

COOKIE = "paxcast_session"

_HEADERS = {
    "Content-Security-Policy": (  # plotly writes its styles into the page
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class OpenRoute(GuardedRoute):
    """A page that needs no session."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def shown(request: Request) -> Response:
            try:
                response = await handle(request)
            except problems.EXPLAINED as error:
                response = self.explain(request, error)
            response.headers.update(_HEADERS)
            return response

        return shown

    async def admit(self, request: Request) -> None:
        if request.method == "POST" and request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise Forbidden("This form was sent from another site.")

    def explain(self, request: Request, error: Exception) -> Response:
        refusal = problems.as_refusal(error)
        return page(request, "problem.html", refusal.status, problem=refusal)


class SessionRoute(OpenRoute):
    async def admit(self, request: Request) -> None:
        await super().admit(request)
        gate: Gate = request.app.state.gate
        token = request.cookies.get(COOKIE, "")
        key_digest = await run_in_threadpool(sessions.key_digest_of, request.app.state.db, token)
        request.state.form_token = sessions.form_token(token)
        request.state.caller = await gate.admit(key_digest, self.role)

    def explain(self, request: Request, error: Exception) -> Response:
        if not isinstance(error, Unauthorized):
            return super().explain(request, error)
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
        return see("/console/sign-in", back=wanted if request.method == "GET" and wanted != "/console" else None)


def console_router() -> APIRouter:
    """Roles are as in the API: admin under /admin/, read for other GETs, and write for the rest."""
    return APIRouter(route_class=SessionRoute, dependencies=[Depends(_check_form)], include_in_schema=False)


async def _check_form(request: Request) -> Any:
    if request.method != "POST":
        yield
        return
    async with request.form() as form:
        if not hmac.compare_digest(str(form.get("form_token")).encode(), request.state.form_token.encode()):
            raise Forbidden("This form is out of date, or is not the console's. Reload its page and try again.")
        yield


def filled(model: type[BaseModel], **defaults: object) -> Any:
    """A dependency: `model` from a form, or from a GET's query. A blank is left out, and a list has an item a line."""

    async def read(request: Request) -> BaseModel:
        fields, values = await request.form() if request.method == "POST" else request.query_params, dict(defaults)
        for name, field in model.model_fields.items():
            given = [text for text in fields.getlist(name) if isinstance(text, str) and text.strip()]
            if given and get_origin(field.annotation) is list:
                values[name] = [line.strip() for line in "\n".join(given).splitlines() if line.strip()]
            elif given:
                values[name] = given[-1]
        return validated(model, values)

    return Depends(read)


def own_page(wanted: str) -> str:
    """`wanted` if it is a page of the console, so that no link can send a visitor on to another site."""
    return wanted if wanted.startswith(("/console/", "/console?")) else "/console"
