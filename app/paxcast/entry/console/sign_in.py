"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.concurrency import run_in_threadpool

from paxcast.entry.console import sessions
from paxcast.entry.console.forms import own_page
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import COOKIE, OpenRoute, console_router
from paxcast.platform.auth import keys
from paxcast.platform.auth.gate import Gate
from paxcast.platform.auth.schemas import Role
from paxcast.platform.errors import Unauthorized
from paxcast.platform.http.routing import Db, guard

entrance = APIRouter(route_class=OpenRoute, include_in_schema=False)
router = console_router()


@entrance.get("/")
@entrance.get("/console/")
def front_door() -> Response:
    return see("/console")


@entrance.get("/console/sign-in")
def show_sign_in(request: Request, back: str = "", ended: bool = False) -> Response:
    return page(request, "sign_in.html", back=back, problem="Your sign-in has ended. Sign in again." if ended else None)


@entrance.post("/console/sign-in")
async def sign_in(
    request: Request, db: Db, key: Annotated[str, Form()] = "", back: Annotated[str, Form()] = ""
) -> Response:
    gate: Gate = request.app.state.gate
    key_digest = keys.digest(key.strip())
    try:
        await gate.admit(key_digest, Role.READ)
    except Unauthorized as refusal:
        return page(request, "sign_in.html", refusal.status, back=back, problem=refusal.message)
    return _signed_in(request, await run_in_threadpool(sessions.start, db, key_digest), back)


@entrance.get("/console/enter")
def enter(request: Request, db: Db, ticket: str = "") -> Response:
    try:
        return _signed_in(request, sessions.redeem(db, ticket), "")
    except Unauthorized as refusal:
        if COOKIE in request.cookies:  # the link was opened a second time
            return see("/console")
        return page(request, "sign_in.html", refusal.status, back="", problem=refusal.message)


@router.post("/console/sign-out", openapi_extra=guard(Role.READ))
def sign_out(request: Request, db: Db) -> Response:
    sessions.end(db, request.cookies[COOKIE])
    response = see("/console/sign-in")
    response.delete_cookie(COOKIE, path="/console")
    return response


def _signed_in(request: Request, token: str, back: str) -> Response:
    response = see(own_page(back))
    # Behind a proxy that ends TLS, only the browser's Origin may tell of it.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, path="/console", secure=secure, httponly=True, samesite="lax")
    return response
