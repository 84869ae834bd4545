"""A number per topic, raised by every transaction that changes it. Caches are stamped with these numbers.

They follow the clock, in microseconds, so that none comes round again after a restore.
"""

import time
from collections import defaultdict
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, RootTransaction, select, text

from paxcast.platform.store.tables import revisions

_READ = select(revisions)
_BUMP = text(
    "INSERT INTO revisions (topic, number) VALUES (:topic, :now) "
    "ON CONFLICT (topic) DO UPDATE SET number = "
    "CASE WHEN excluded.number > revisions.number THEN excluded.number ELSE revisions.number + 1 END RETURNING number"
)
_seen: WeakKeyDictionary[RootTransaction, Mapping[str, int]] = WeakKeyDictionary()


def bump(conn: Connection, topic: str) -> int:
    """Raise the topic's number and return it. Other writers of the topic wait from here until the commit."""
    number: int = conn.execute(_BUMP, {"topic": topic, "now": time.time_ns() // 1000}).scalar_one()
    return number


def current(conn: Connection) -> Mapping[str, int]:
    """Every topic's number, 0 if it never changed. A snapshot asks the database once, however often this is called."""
    transaction = conn.get_transaction()
    if transaction is not None and transaction in _seen:
        return _seen[transaction]
    numbers = defaultdict(int, {row.topic: row.number for row in conn.execute(_READ)})
    if "memory" in conn.get_execution_options() and (transaction := conn.get_transaction()):
        _seen[transaction] = numbers
    return numbers


def stamp(conn: Connection, *topics: str) -> str:
    """Text that changes whenever one of `topics` does."""
    numbers = current(conn)
    return " ".join(f"{topic}={numbers[topic]}" for topic in topics)
