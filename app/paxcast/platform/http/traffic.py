"""What happens around every request: an id, a log line and a latency sample."""

import re
import secrets
import time

from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paxcast.platform import logs
from paxcast.platform.http.problems import problem

LATENCY = Histogram("paxcast_request_seconds", "Time to answer a request", ["route", "status"], registry=None)

_CALLERS_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Traffic:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, started, status = Headers(scope=scope), time.perf_counter(), 0
        given = headers.get("x-request-id", "")
        request_id = given if _CALLERS_ID.fullmatch(given) else secrets.token_hex(8)
        logs.request_id.set(request_id)

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        try:
            await self.app(scope, receive, answer)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            logs.event("request failed", error)
            if not status:
                await problem(500, f"Paxcast failed. Its log has request {request_id}.")(scope, receive, answer)
        finally:
            _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern, since the path and the query can name a passenger."""
    route = getattr(scope.get("route"), "path", "other")
    LATENCY.labels(route, status).observe(seconds)
    logs.event("request", method=scope["method"], route=route, status=status, ms=round(seconds * 1000, 1))
