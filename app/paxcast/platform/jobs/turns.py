"""Keeping a change in the foreground from overtaking the background imports that were accepted before it."""

import threading
import time
from typing import Any

from paxcast.platform.errors import Conflict, TooMany
from paxcast.platform.jobs import heartbeats, service, waiting
from paxcast.platform.jobs.context import JobKind
from paxcast.platform.store.database import Database
from paxcast_models.errors import Remedy

MAX_WAITING = 6  # in one process; each holds a thread
GRACE_SECONDS = 2  # in which a live worker gives a heartbeat

_places = threading.BoundedSemaphore(MAX_WAITING)


def wait(db: Database, kind: JobKind[Any] | None = None) -> None:
    """Return once every job that is now queued `in_order` has ended, well or not. Hold no connection meanwhile.

    With no worker alive, a caller who gives their `kind` runs them, and any other is refused.
    """
    with db.read() as conn:
        earlier = service.ordered_ids(conn)
    if not earlier:
        return
    if not _places.acquire(blocking=False):
        raise TooMany("Too many changes are waiting for earlier imports. Try again when those have finished.")
    try:
        for job_id in earlier:
            if kind:
                waiting.await_end(db, job_id, {kind.name: kind})
            else:
                _await_worker(db, job_id)
    finally:
        _places.release()


def _await_worker(db: Database, job_id: str) -> None:
    worker_seen = time.monotonic()
    while True:
        with db.read() as conn:
            if job_id not in service.ordered_ids(conn):
                return
            is_live = heartbeats.count_live(conn)
        if is_live or _waited_for_a_writer(db):
            worker_seen = time.monotonic()
        elif time.monotonic() > worker_seen + GRACE_SECONDS:
            raise Conflict(
                "An import that was accepted earlier must be applied first, and no worker is running.",
                Remedy("Start one", command="worker"),
                Remedy("Or cancel the import", command=f"jobs cancel {job_id}"),
            )
        time.sleep(waiting.POLL_SECONDS)


def _waited_for_a_writer(db: Database) -> bool:
    """On SQLite a long write, such as that import's, holds up every worker's heartbeat."""
    started = time.monotonic()
    with db.write():
        return time.monotonic() > started + GRACE_SECONDS
