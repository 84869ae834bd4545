"""Routers whose routes check the caller's key, then the size of the body, before reading any of it."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from paxcast.platform.auth import keys
from paxcast.platform.auth.gate import Gate
from paxcast.platform.auth.schemas import Role
from paxcast.platform.errors import Unauthorized
from paxcast.platform.http import problems
from paxcast.platform.store.database import Database

SMALL_BODY = 1 << 20


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]


def api_router(tag: str) -> APIRouter:
    """Routes under /v1/admin need the admin role; other GETs need read, and the rest write. See `guard`."""
    return APIRouter(tags=[tag], route_class=GuardedRoute, responses=problems.DECLARED)


def guard(role: Role | None = None, max_bytes: int | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`, for another role than the usual one or a body larger than `SMALL_BODY`."""
    return {name: value for name, value in {"x-role": role, "x-max-bytes": max_bytes}.items() if value}


class GuardedRoute(APIRoute):
    role: Role
    max_bytes: int

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual = Role.ADMIN if "/admin/" in self.path else Role.READ if self.methods == {"GET"} else Role.WRITE
        extra = self.openapi_extra = {"x-role": usual, "security": [{"key": []}], **(self.openapi_extra or {})}
        self.role, self.max_bytes = Role(extra["x-role"]), extra.get("x-max-bytes", SMALL_BODY)
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            await self.admit(request)
            return await handle(_limited(request, self.max_bytes))

        return guarded

    async def admit(self, request: Request) -> None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("Send a key in the header Authorization: Bearer KEY.")
        gate: Gate = request.app.state.gate
        await gate.admit(keys.digest(secret.strip()), self.role)


def _limited(request: Request, max_bytes: int) -> Request:
    """The same request, refused as soon as its body is declared or found to be too long."""
    received = 0

    def check(size: int) -> None:
        if size > max_bytes:  # FastAPI lets only its own exception out of a body that it is reading
            raise HTTPException(413, f"The body is larger than this route's limit of {max_bytes >> 20:,} MiB.")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
