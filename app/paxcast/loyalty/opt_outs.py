"""Passengers who asked not to be contacted. They are still scored, and are on no list."""

from collections.abc import Iterable

import polars as pl
from sqlalchemy import Connection, Table, delete, select

from paxcast.data import erased
from paxcast.data.features.tables import feature_rows
from paxcast.data.trips.tables import histories
from paxcast.loyalty.schemas import Changed
from paxcast.loyalty.tables import opt_outs
from paxcast.platform import audit, clock
from paxcast.platform.store import bulk


def add(conn: Connection, passenger_ids: Iterable[str]) -> Changed:
    """An id need not be stored yet."""
    ids, unknown = _as_stored(conn, passenger_ids)
    known = pl.concat([_among(conn, ids), erased.among(conn, ids)])
    new = ids.filter(~ids.is_in(known.implode())).to_frame()
    bulk.upsert(conn, opt_outs, new.with_columns(created_at=clock.now()))
    audit.record(conn, "passengers opted out", passengers=new.height)
    return Changed(changed=new.height, unknown=unknown)


def remove(conn: Connection, passenger_ids: Iterable[str]) -> Changed:
    ids, unknown = _as_stored(conn, passenger_ids)
    removed = conn.execute(delete(opt_outs).where(bulk.among(conn, ids.to_frame(), opt_outs.c.passenger_id)))
    audit.record(conn, "passengers opted in", passengers=removed.rowcount)
    return Changed(changed=removed.rowcount, unknown=unknown)


def has(conn: Connection, passenger_id: str) -> bool:
    return not _among(conn, pl.Series([passenger_id])).is_empty()


def everyone(conn: Connection) -> pl.Series:
    return bulk.read(conn, select(opt_outs.c.passenger_id).order_by(opt_outs.c.passenger_id)).to_series()


def _among(conn: Connection, ids: pl.Series, table: Table = opt_outs) -> pl.Series:
    wanted = bulk.among(conn, ids.to_frame(), table.c.passenger_id)
    return bulk.read(conn, select(table.c.passenger_id).where(wanted)).to_series()


def _as_stored(conn: Connection, passenger_ids: Iterable[str]) -> tuple[pl.Series, int]:
    """The ids, each in the case in which it is stored, and how many of them are not stored at all."""
    typed = pl.Series("passenger_id", list(set(passenger_ids)), pl.String)
    spellings = [typed, typed.str.to_uppercase(), typed.str.to_lowercase()]
    stored = pl.concat(_among(conn, pl.concat(spellings).unique(), table) for table in (histories, feature_rows))
    found = pl.select(pl.coalesce(pl.when(one.is_in(stored.implode())).then(one) for one in spellings)).to_series()
    return found.fill_null(typed).unique().alias("passenger_id"), found.null_count()
