"""How many requests of each sort one process works on, so that no sort can starve another."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paxcast.platform.errors import TooMany, Unavailable
from paxcast.platform.store import costly

MAX_WAITING = 256  # for each sort
TURN_SECONDS = 60  # the longest wait for a turn
MAX_WAITING_FOR_COSTLY = 64  # requests, for each of the two queues of costly work
COSTLY_SECONDS = 300  # the longest wait for costly work, which carries on for the next to ask


class Lane:
    """Requests of one sort, of which `at_once` run while the others wait their turn."""

    def __init__(self, at_once: int) -> None:
        self._turns, self._waiting = asyncio.Semaphore(at_once), 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._waiting += 1
        try:
            async with asyncio.timeout(TURN_SECONDS if self._waiting <= MAX_WAITING else 0):
                await self._turns.acquire()
        except TimeoutError:
            raise Unavailable("The service is busy. Try again shortly.") from None
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._turns.release()


class Capacity:
    """The lanes add up to less than the 40 threads that handlers share, which leaves some for probes and keys."""

    def __init__(self) -> None:
        self.reads = Lane(12)
        self.changes = Lane(12)
        self.large_bodies = Lane(8)  # bounds the memory that they take
        self.exports = Lane(3)  # each holds one of the readers' 10 connections for long
        self._waiting_for_costly = Counter[bool]()

    async def wait_for(self, pending: costly.Pending) -> object:
        """The result of costly work."""
        if self._waiting_for_costly[pending.past] >= MAX_WAITING_FOR_COSTLY:
            raise TooMany("Too many requests are waiting for slow work. Try again shortly.")
        self._waiting_for_costly[pending.past] += 1
        try:
            return await asyncio.wait_for(asyncio.wrap_future(pending.future), COSTLY_SECONDS)
        except TimeoutError:
            raise TooMany("The answer is still being worked out. Ask again shortly.") from None
        finally:
            self._waiting_for_costly[pending.past] -= 1
