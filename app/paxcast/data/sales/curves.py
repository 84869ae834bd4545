"""Reading booking curves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from paxcast.data.sales import series, tables
from paxcast.data.sales.schemas import Departures
from paxcast.platform import clock
from paxcast.platform.store import bulk

UNKNOWN = -1
CELL = np.dtype("<i4")
_SERIES_PER_BATCH = 10


@dataclass(frozen=True)
class Curves:
    """n departures, sorted by series and date. Column j of a matrix is j days before departure; NaN is unknown."""

    series_id: NDArray[np.int32]  # (n,)
    departure_date: NDArray[np.datetime64]  # (n,), in days
    sales: NDArray[np.float32]  # (n, leads)
    capacity: NDArray[np.float32] | None  # (n, leads); None when no departure has one


def read(
    conn: sa.Connection,
    series_ids: Iterable[int] | None = None,
    first: date | None = None,
    last: date | None = None,
    max_lead: int | None = None,
) -> Curves:
    """The curves of departures from `first` to `last`.

    The matrices have `max_lead + 1` columns, or by default as many as the longest curve needs.
    """
    curves = tables.curves
    packed: list[sa.ColumnElement[bytes]] = [curves.c.sales, curves.c.capacity]
    if max_lead is not None:
        packed = [sa.func.substr(column, 1, (max_lead + 1) * CELL.itemsize) for column in packed]
    # Dates come as text, which numpy parses far faster than the driver makes date objects.
    select = sa.select(curves.c.series_id, sa.cast(curves.c.departure_date, sa.Text), *packed)
    select = select.where(departing(first, last)).order_by(curves.c.series_id, curves.c.departure_date)
    if series_ids is not None:
        select = select.where(series.has_id(conn, curves.c.series_id, series_ids))
    ids, dates, sales, capacity = bulk.read_lists(conn, select)
    leads = max(map(len, sales), default=CELL.itemsize) // CELL.itemsize if max_lead is None else max_lead + 1
    return Curves(
        series_id=np.array(ids, np.int32),
        departure_date=np.array(dates, "datetime64[D]"),
        sales=_with_gaps(unpack(sales, leads)),
        capacity=_with_gaps(unpack(capacity, leads)) if any(capacity) else None,
    )


def latest_day(conn: sa.Connection) -> date | None:
    """The latest day with an observation, never later than today."""
    latest: date | None = conn.scalar(sa.select(sa.func.max(tables.curves.c.last_observed)))
    return latest and min(latest, clock.today())


def last_observations(conn: sa.Connection, departures: pl.DataFrame) -> pl.DataFrame:
    """`last_observed` and the `cumulative_sales` then, for the stored ones among pairs of series id and date."""
    curves = tables.curves.c
    key = curves.series_id, curves.departure_date
    stored = bulk.read(
        conn, sa.select(*key, curves.last_observed, curves.sales).where(bulk.among(conn, departures, *key))
    )
    leads = (stored["departure_date"] - stored["last_observed"]).dt.total_days()
    sold = [np.frombuffer(cells, CELL)[lead] for cells, lead in zip(stored["sales"], leads, strict=True)]
    return stored.drop("sales").with_columns(cumulative_sales=np.array(sold, np.int64))


def observations(conn: sa.Connection, wanted: Departures) -> Iterator[pl.DataFrame]:
    """The stored observations with the columns of an import, in at least one frame, sorted by series and date."""
    found = series.find(conn, wanted).sort(series.NAMES)
    for names in list(found.iter_slices(_SERIES_PER_BATCH)) or [found]:
        curves = read(conn, names["series_id"], wanted.departure_from, wanted.departure_to)
        row, lead = np.nonzero(~np.isnan(curves.sales))
        capacity = np.full(len(row), np.nan) if curves.capacity is None else curves.capacity[row, lead]
        observed = pl.DataFrame(
            {
                "series_id": curves.series_id[row].astype(np.int64),
                "departure_date": curves.departure_date[row],
                "days_before": lead,
                "cumulative_sales": curves.sales[row, lead].astype(np.int32),
                "capacity": pl.Series(capacity, nan_to_null=True).cast(pl.Int32),
            }
        ).sort("series_id", "departure_date", -pl.col("days_before"))
        yield names.join(observed, on="series_id", maintain_order="left_right").drop("series_id", "revision")


def departing(first: date | None, last: date | None) -> sa.ColumnElement[bool]:
    return tables.curves.c.departure_date.between(first or date.min, last or date.max)


def unpack(packed: Sequence[bytes | None], leads: int) -> NDArray[np.int32]:
    """Stored arrays of at most `leads` cells as a read-only (n, leads) matrix, filled out with `UNKNOWN`."""
    size = leads * CELL.itemsize
    cells = b"".join([(cells or b"").ljust(size, b"\xff") for cells in packed])
    return np.frombuffer(cells, CELL).reshape(len(packed), leads)


def _with_gaps(cells: NDArray[np.int32]) -> NDArray[np.float32]:
    matrix = cells.astype(np.float32)
    matrix[cells == UNKNOWN] = np.nan
    return matrix
