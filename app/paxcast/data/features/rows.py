"""Reading feature rows. A frame has `passenger_id`, `as_of` and the features, and is sorted by the first two."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa

from paxcast.data import changes, dating
from paxcast.data.features.tables import feature_rows
from paxcast.data.sales.schemas import Departures
from paxcast.data.sales.series import NAMES
from paxcast.data.validation import FEATURES
from paxcast.platform.store import bulk

_ROWS_PER_BATCH = 100_000
_ROW = feature_rows.c
_SELECT = sa.select(*(_ROW[name] for name in FEATURES.fields)).order_by(_ROW.passenger_id, _ROW.as_of)
COUNT_BY_DAY = sa.select(_ROW.as_of, sa.func.count().label("rows")).group_by(_ROW.as_of)


def days(conn: sa.Connection) -> dict[date, int]:
    """The number of rows on each date, in order, but for those in the future and for strays at either end."""
    body = dating.stored_span(conn, COUNT_BY_DAY, changes.last_possible_day(conn, "features"))
    return dict(bulk.read(conn, COUNT_BY_DAY.where(_ROW.as_of.between(*body))).sort("as_of").rows()) if body else {}


def batches(
    conn: sa.Connection, until: date | None = None, shard: tuple[int, int] | None = None
) -> Iterator[pl.DataFrame]:
    """The rows dated up to `until`, whole passengers at a time, in at least one frame. `shard` is as for trips."""
    select = _SELECT.where(_ROW.as_of <= (until or date.max))
    return _whole_passengers(conn, select.where(_ROW.bucket % shard[1] == shard[0]) if shard else select)


def of(conn: sa.Connection, passenger_ids: Iterable[str]) -> pl.DataFrame:
    ids = pl.Series(passenger_ids, dtype=pl.String)
    ids = ids.filter(~ids.str.contains("\0", literal=True))  # never stored, and PostgreSQL cannot be asked for it
    return bulk.read(conn, _SELECT.where(bulk.among(conn, ids.to_frame(), _ROW.passenger_id)))


def matching(conn: sa.Connection, wanted: Departures) -> Iterator[pl.DataFrame]:
    """`batches` of the rows in a range of dates."""
    return _whole_passengers(conn, _SELECT.where(is_among(wanted)))


def is_among(wanted: Departures) -> sa.ColumnElement[bool]:
    wanted.refuse_names("Feature rows", *NAMES)
    return _ROW.as_of.between(*wanted.dates)


def _whole_passengers(conn: sa.Connection, select: sa.Select[*tuple[Any, ...]]) -> Iterator[pl.DataFrame]:
    rest = select
    while last := conn.scalar(rest.with_only_columns(_ROW.passenger_id).offset(_ROWS_PER_BATCH).limit(1)):
        yield bulk.read(conn, rest.where(_ROW.passenger_id <= last))
        rest = select.where(_ROW.passenger_id > last)
    yield bulk.read(conn, rest)
