"""Which workers are alive."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, insert, select, update

from paxcast.platform import clock
from paxcast.platform.jobs.tables import workers

LIVE_FOR = timedelta(seconds=30)
MISSED_BEATS = 15


def count_live(conn: Connection) -> int:
    return conn.scalar(select(func.count()).where(workers.c.seen_at > clock.now() - LIVE_FOR)) or 0


def registered(conn: Connection) -> set[str]:
    return set(conn.scalars(select(workers.c.id)))


class Heartbeat:
    """Records that one worker is alive, and removes the workers that are not.

    A peer is dead when it stayed silent through `MISSED_BEATS` of our own. Counting beats instead of comparing clocks
    means that neither a skewed clock nor a database outage, which silences everyone, can remove a healthy worker.
    """

    def __init__(self, worker_id: str) -> None:
        self.worker_id = worker_id
        self._silence: dict[tuple[str, datetime], int] = {}

    def announce(self, conn: Connection) -> None:
        """Register, so that peers leave our first tasks alone, without yet counting as live."""
        conn.execute(insert(workers).values(id=self.worker_id, seen_at=clock.now() - 2 * LIVE_FOR))

    def beat(self, conn: Connection) -> None:
        if not conn.execute(update(workers).filter_by(id=self.worker_id).values(seen_at=clock.now())).rowcount:
            conn.execute(insert(workers).values(id=self.worker_id, seen_at=clock.now()))
        last_seen = [(row.id, row.seen_at) for row in conn.execute(select(workers))]
        self._silence = {seen: self._silence.get(seen, -1) + 1 for seen in last_seen}
        for (worker_id, seen_at), beats in self._silence.items():
            if beats >= MISSED_BEATS:
                conn.execute(delete(workers).filter_by(id=worker_id, seen_at=seen_at))

    def stop(self, conn: Connection) -> None:
        """Sign off, so that peers take over this worker's jobs at once."""
        conn.execute(delete(workers).filter_by(id=self.worker_id))
