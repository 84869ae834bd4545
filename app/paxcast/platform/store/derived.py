"""Frames that are slow to work out, kept by a job for every process to use until their stamp is outdated."""

from collections.abc import Callable

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from paxcast.platform.store import bulk
from paxcast.platform.store.database import lock
from paxcast.platform.store.memory import remember
from paxcast.platform.store.tables import derived_frames
from paxcast_models import codec


def frame(conn: Connection, name: str, stamp: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """The frame for this stamp: from memory, else as a job kept it, else worked out now."""

    def fetch() -> pl.DataFrame:
        return read(conn, name) if is_kept(conn, name, stamp) else compute()

    return remember(conn, name, stamp, fetch)


def read(conn: Connection, name: str) -> pl.DataFrame:
    """The frame that is kept under this name, whatever its stamp."""
    ((kept,),) = bulk.read_lists(conn, select(derived_frames.c.frame).filter_by(name=name))
    return codec.decode(kept, pl.DataFrame)


def is_kept(conn: Connection, name: str, stamp: str) -> bool:
    return conn.scalar(select(derived_frames.c.name).filter_by(name=name, stamp=stamp)) is not None


def keep(conn: Connection, name: str, stamp: str, value: pl.DataFrame) -> None:
    discard(conn, name)
    conn.execute(insert(derived_frames).values(name=name, stamp=stamp, frame=codec.encode(value)))


def discard(conn: Connection, name: str) -> None:
    lock(conn, f"derived {name}")
    conn.execute(delete(derived_frames).filter_by(name=name))
