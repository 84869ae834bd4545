"""Routes for browsers: a session in place of a key, forms that prove their origin, and errors as pages."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from paxcast.entry.console import sessions, wording
from paxcast.entry.console.rendering import page, see
from paxcast.files.exports.downloads import FILE_CONTENT
from paxcast.platform import logs
from paxcast.platform.auth.gate import Gate
from paxcast.platform.errors import Forbidden, Refusal, Unauthorized
from paxcast.platform.http import problems
from paxcast.platform.http.routing import GuardedRoute

COOKIE = "paxcast_session"
EXPORT: dict[int | str, dict[str, Any]] = {200: {"content": FILE_CONTENT}}  # as `responses`, it takes an export's turn

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Failure(Refusal):
    status = 500


class OutOfDate(Forbidden):
    """The form's token is not its session's."""


class OpenRoute(GuardedRoute):
    """A page that needs no session."""

    keyless = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def shown(request: Request) -> Response:
            try:
                response = await handle(request)
            except problems.EXPLAINED as error:
                response = self.explain(request, error)
            except ClientDisconnect:
                raise
            except Exception as error:
                logs.event("request failed", error)
                advice = f"Whoever runs Paxcast can find the cause in its log, under request {logs.request_id.get()}."
                response = self.explain(request, Failure(f"Paxcast failed at this. {advice}"))
            response.headers.update(_HEADERS)
            return response

        return shown

    async def admit(self, request: Request) -> None:
        if request.method == "POST" and request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise Forbidden("This form was sent from another site.")

    def explain(self, request: Request, error: Exception) -> Response:
        refusal = (
            wording.invalid(error.errors()) if isinstance(error, RequestValidationError) else problems.as_refusal(error)
        )
        return page(request, "problem.html", refusal.status, problem=refusal)


class SessionRoute(OpenRoute):
    keyless = False

    async def admit(self, request: Request) -> None:
        await super().admit(request)
        gate: Gate = request.app.state.gate
        token = request.cookies.get(COOKIE, "")
        key_digest = await run_in_threadpool(sessions.key_digest_of, request.app.state.db, token)
        request.state.form_token = sessions.form_token(token)
        request.state.caller = await gate.admit(key_digest, self.role)

    def explain(self, request: Request, error: Exception) -> Response:
        if isinstance(error, Unauthorized):
            wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
            back = wanted if request.method == "GET" and wanted != "/console" else None
            return see("/console/sign-in", back=back, ended="true" if COOKIE in request.cookies else None)
        response = super().explain(request, error)
        if isinstance(error, OutOfDate):  # only the console's own script can read this, and it sends the form again
            response.headers["X-Form-Token"] = request.state.form_token
        return response


def console_router() -> APIRouter:
    """Roles are as in the API: admin under /admin/, read for other GETs, and write for the rest."""
    return APIRouter(route_class=SessionRoute, dependencies=[Depends(_check_form)], include_in_schema=False)


async def _check_form(request: Request) -> Any:
    if request.method != "POST":
        yield
        return
    async with request.form() as form:
        if not hmac.compare_digest(str(form.get("form_token")).encode(), request.state.form_token.encode()):
            raise OutOfDate("This form is out of date, or is not the console's. Reload its page and try again.")
        yield
