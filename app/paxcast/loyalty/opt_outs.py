"""Passengers who asked not to be contacted. They are still scored, and are on no list."""

from collections.abc import Iterable

import polars as pl
from sqlalchemy import Connection, delete, select

from paxcast.data import erased
from paxcast.loyalty.tables import opt_outs
from paxcast.platform import audit, clock
from paxcast.platform.store import bulk


def add(conn: Connection, passenger_ids: Iterable[str]) -> int:
    """An id need not be stored yet. Returns the number who had not opted out already."""
    ids = _frame(passenger_ids).to_series()
    known = pl.concat([_among(conn, ids), erased.among(conn, ids)])
    new = ids.filter(~ids.is_in(known.implode())).to_frame()
    bulk.upsert(conn, opt_outs, new.with_columns(created_at=clock.now()))
    audit.record(conn, "passengers opted out", passengers=new.height)
    return new.height


def remove(conn: Connection, passenger_ids: Iterable[str]) -> int:
    """Returns the number who had opted out."""
    removed = conn.execute(delete(opt_outs).where(bulk.among(conn, _frame(passenger_ids), opt_outs.c.passenger_id)))
    audit.record(conn, "passengers opted in", passengers=removed.rowcount)
    return removed.rowcount


def has(conn: Connection, passenger_id: str) -> bool:
    return not _among(conn, pl.Series([passenger_id])).is_empty()


def everyone(conn: Connection) -> pl.Series:
    return bulk.read(conn, select(opt_outs.c.passenger_id).order_by(opt_outs.c.passenger_id)).to_series()


def _among(conn: Connection, ids: pl.Series) -> pl.Series:
    wanted = bulk.among(conn, ids.to_frame(), opt_outs.c.passenger_id)
    return bulk.read(conn, select(opt_outs.c.passenger_id).where(wanted)).to_series()


def _frame(passenger_ids: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame({"passenger_id": list(set(passenger_ids))}, {"passenger_id": pl.String})
