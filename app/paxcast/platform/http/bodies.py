"""Receiving a request's body in full before any work starts, so that a slow sender holds nothing that others need."""

import asyncio
from typing import IO

from starlette.requests import Request
from starlette.types import Message

from paxcast.platform.errors import TimedOut, TooLarge

SMALL = 1 << 20  # bytes: the usual limit, and the most that is held in memory
SILENCE_SECONDS = 20  # the longest that a sender may pause; one who keeps sending may take any time
KEYLESS_SECONDS, KEYLESS_BYTES = 30, 64 << 10  # for the whole body of a caller who has shown no key


async def receive(request: Request, body: IO[bytes], max_bytes: int, *, keyless: bool) -> int:
    """Write the body to `body` and return its size. It is refused as soon as it is declared or found too long."""

    def check(size: int) -> None:
        if keyless and size > KEYLESS_BYTES:
            raise TooLarge(f"Without a key, a body may have {KEYLESS_BYTES >> 10} KiB.")
        if size > max_bytes:
            raise TooLarge(f"The body is larger than this route's limit of {max_bytes >> 20:,} MiB.")

    check(int(request.headers.get("content-length", 0)))
    now = asyncio.get_running_loop().time
    try:
        async with asyncio.timeout(KEYLESS_SECONDS if keyless else SILENCE_SECONDS) as deadline:
            async for chunk in request.stream():
                check(body.tell() + len(chunk))
                body.write(chunk)
                if not keyless:
                    deadline.reschedule(now() + SILENCE_SECONDS)
    except TimeoutError:
        raise TimedOut("The body stopped arriving. Nothing was stored; send it again.") from None
    return body.tell()


def replay(request: Request, body: IO[bytes], size: int) -> Request:
    """The same request, with its body read from the start of `body`."""
    body.seek(0)

    async def next_chunk() -> Message:
        if body.tell():
            await asyncio.sleep(0)  # let other requests be answered between the chunks of a large body
        return {"type": "http.request", "body": body.read(SMALL), "more_body": body.tell() < size}

    return Request(request.scope, next_chunk)
