"""Values that one process keeps for as long as their stamp is current."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock, RLock
from typing import Any, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")

CAPACITY = 2048  # names; the least recently used goes first


def remember(conn: Connection, name: Hashable, stamp: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, reused while `name` is asked for with the same `stamp`. Treat the value as read-only.

    Only snapshots from `Database.read` remember anything: what a writer sees may yet be rolled back.
    Callers share one computation while they hold their connections, so slow work belongs in `costly`.
    """
    memory: Memory | None = conn.get_execution_options().get("memory")
    return memory.get(name, (conn.info.get("generation"), stamp), compute) if memory else compute()


@dataclass
class _Slot:
    lock: RLock = field(default_factory=RLock)
    stamp: Hashable = field(default_factory=object)
    value: Any = None


class Memory:
    def __init__(self) -> None:
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._lock = Lock()

    def get(self, name: Hashable, stamp: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            slot = self._slots[name] = self._slots.pop(name) if name in self._slots else _Slot()
            if len(self._slots) > CAPACITY:
                self._slots.popitem(last=False)
        with slot.lock:  # concurrent callers share one computation
            if slot.stamp != stamp:
                slot.stamp, slot.value = object(), None  # free the old value before building the new
                slot.value, slot.stamp = compute(), stamp
            value: T = slot.value
            return value
