"""The refunds that are remembered, as coded frames with an `id`."""

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import Change, read_rows
from paxcast.data.trips import packing
from paxcast.data.trips.tables import refunds
from paxcast.platform.store import bulk

_COLUMNS = refunds.c.keys()


def of(conn: sa.Connection, passenger_ids: pl.Series, trip_ids: pl.Series) -> pl.DataFrame:
    """Those of any of these passengers, or of any of these trips."""
    if conn.scalar(sa.select(refunds.c.id).limit(1)) is None:
        passenger_ids, trip_ids = passenger_ids.clear(), trip_ids.clear()
    keys = pl.DataFrame({"passenger_id": passenger_ids.unique()}), pl.DataFrame({"trip_id": trip_ids})
    found = pl.concat([read_rows(conn, refunds, part) for part in keys]).unique("id")
    return _coded(found)


def add(change: Change, coded: pl.DataFrame) -> None:
    if coded.height:
        first = (change.conn.scalar(sa.select(sa.func.max(refunds.c.id))) or 0) + 1
        change.write(refunds, coded.with_row_index("id", first).select(_COLUMNS))


def remove(change: Change, coded: pl.DataFrame) -> None:
    change.remove(refunds, coded.select(_COLUMNS))


def delete(change: Change, condition: pl.Expr) -> None:
    remove(change, _coded(bulk.read(change.conn, sa.select(refunds))).filter(condition))


def _coded(rows: pl.DataFrame) -> pl.DataFrame:
    fields = (
        (pl.col(name) if name in rows else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in packing.CODED.items()
    )
    return rows.select("id", *fields)
