"""Routers whose routes check the caller's key, then receive the body, and only then take a turn at the work."""

from collections.abc import Callable, Coroutine, Hashable
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute

from paxcast.platform.auth import keys
from paxcast.platform.auth.gate import Gate
from paxcast.platform.auth.schemas import Role
from paxcast.platform.errors import Unauthorized
from paxcast.platform.http import bodies, problems
from paxcast.platform.http.capacity import Capacity
from paxcast.platform.store import costly, faults
from paxcast.platform.store.database import Database


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]


def api_router(tag: str) -> APIRouter:
    """Routes under /v1/admin need the admin role; other GETs need read, and the rest write. See `guard`."""
    return APIRouter(tags=[tag], route_class=GuardedRoute, responses=problems.DECLARED)


def guard(role: Role | None = None, max_bytes: int | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`, for another role than the usual one or a body larger than `bodies.SMALL`."""
    return {name: value for name, value in {"x-role": role, "x-max-bytes": max_bytes}.items() if value}


class GuardedRoute(APIRoute):
    role: Role
    max_bytes: int
    keyless = False  # whether `admit` lets anybody in

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual = Role.ADMIN if "/admin/" in self.path else Role.READ if self.methods == {"GET"} else Role.WRITE
        extra = self.openapi_extra = {"x-role": usual, "security": [{"key": []}], **(self.openapi_extra or {})}
        self.role, self.max_bytes = Role(extra["x-role"]), extra.get("x-max-bytes", bodies.SMALL)
        handle = super().get_route_handler()

        is_export = "text/csv" in self.responses.get(200, {}).get("content", ())

        async def guarded(request: Request) -> Response:
            capacity: Capacity = request.app.state.capacity
            lane = capacity.exports if is_export else capacity.reads if self.role == Role.READ else capacity.changes
            with faults.explained(), SpooledTemporaryFile(bodies.SMALL) as body:
                await self.admit(request)
                size = await bodies.receive(request, body, self.max_bytes, keyless=self.keyless)
                awaited: dict[Hashable, object] = {}
                costly.awaited.set(awaited)
                while True:
                    try:
                        async with (capacity.large_bodies if size > bodies.SMALL else lane).turn():
                            return await handle(bodies.replay(request, body, size))
                    except costly.Pending as pending:
                        awaited[pending.name] = await capacity.wait_for(pending.with_traceback(None))

        return guarded

    async def admit(self, request: Request) -> None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("Send a key in the header Authorization: Bearer KEY.")
        gate: Gate = request.app.state.gate
        await gate.admit(keys.digest(secret.strip()), self.role)
