"""Work that is too slow to do while a request holds a connection, such as fitting a model for a past day.

A request that needs such a result is unwound by `Pending`, which frees its connection and its thread. It waits for the
one computation that everybody who asks the same shares, and is then handled again.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import ContextVar
from threading import Lock, Thread
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Connection

from paxcast.platform.errors import TooMany
from paxcast.platform.store.database import Database

T = TypeVar("T")

KEPT = 8  # results in each queue; the least recently used goes first
MAX_QUEUED = 4  # different computations in each queue, of which one runs at a time

awaited: ContextVar[dict[Hashable, Any] | None] = ContextVar("awaited", default=None)
"""In a request, the results that it has waited for, by name. It gets these even if data has arrived meanwhile."""


class Pending(BaseException):
    """Not an error: the request must wait for `future`, put its result in `awaited`, and start again."""

    def __init__(self, name: Hashable, future: Future[Any], past: bool) -> None:
        self.name, self.future, self.past = name, future, past


def result(conn: Connection, name: Hashable, stamp: Hashable, compute: Callable[[Database], T], *, past: bool) -> T:
    """`compute(db)`, reused while `name` is asked for with the same `stamp`. Treat the value as read-only.

    `compute` reads through short transactions of its own. Questions about the `past`, and other unusual ones, have
    their own queue, so that they neither delay nor displace what the usual reads need. Outside a request this
    computes in place. A request must not have committed anything, since it may be handled again.
    """
    db: Database = conn.get_execution_options()["database"]
    queue = _queues.setdefault(db, {}).setdefault(past, _Queue())
    stamp = conn.info.get("generation"), stamp
    value: T
    if (in_request := awaited.get()) is not None and name in in_request:
        value = in_request[name]
    elif (kept := queue.find(name, stamp)) is not None:
        (value,) = kept
    elif in_request is None:
        value = queue.keep(name, stamp, compute(db))
    else:
        raise Pending(name, queue.join(name, stamp, lambda: compute(db)), past)
    return value


class _Queue:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()
        self._queued: dict[tuple[Hashable, Hashable], Future[Any]] = {}
        self._lock, self._running = Lock(), Lock()

    def find(self, name: Hashable, stamp: Hashable) -> tuple[Any] | None:
        with self._lock:
            if name not in self._kept or self._kept[name][0] != stamp:
                return None
            self._kept.move_to_end(name)
            return (self._kept[name][1],)

    def keep(self, name: Hashable, stamp: Hashable, value: T) -> T:
        with self._lock:
            self._kept[name] = stamp, value
            self._kept.move_to_end(name)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return value

    def join(self, name: Hashable, stamp: Hashable, compute: Callable[[], Any]) -> Future[Any]:
        with self._lock:
            if (name, stamp) not in self._queued:
                if len(self._queued) >= MAX_QUEUED:
                    raise TooMany("Too many slow questions, such as about past days, are waiting. Try again shortly.")
                future = self._queued[name, stamp] = Future()
                future.set_running_or_notify_cancel()  # so that one caller who gives up cannot cancel it for all
                Thread(target=self._run, args=(name, stamp, compute), name="costly", daemon=True).start()
            return self._queued[name, stamp]

    def _run(self, name: Hashable, stamp: Hashable, compute: Callable[[], Any]) -> None:
        awaited.set(None)
        outcome: Future[Any] = self._queued[name, stamp]
        try:
            with self._running:
                (value,) = self.find(name, stamp) or (self.keep(name, stamp, compute()),)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(value)
        finally:
            with self._lock:
                del self._queued[name, stamp]


_queues: WeakKeyDictionary[Database, dict[bool, _Queue]] = WeakKeyDictionary()
