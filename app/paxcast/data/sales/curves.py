"""Booking curves as matrices, from the store or from a frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from paxcast.data import changes, dating
from paxcast.data.sales import observations, series, tables
from paxcast.data.sales.packing import MEASURES, SOLD, UNKNOWN
from paxcast.platform import clock
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember

Matrix = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Curves:
    """n departures, sorted by series and date.

    A matrix is (n, leads): column j is j days before departure, and NaN is unknown. It is None if all is unknown.
    """

    series_id: NDArray[np.int32]  # (n,)
    departure_date: NDArray[np.datetime64]  # (n,), in days
    from_log: NDArray[np.bool_]  # (n,); if so, zeros before the first booking do not show that it was on sale
    sales: Matrix
    capacity: Matrix | None = None
    fare: Matrix | None = None
    revenue: Matrix | None = None  # cumulative: as given, or else each day's sales at its fare
    closed: Matrix | None = None  # 1 or 0

    def take(self, rows: NDArray[Any]) -> "Curves":
        """A copy of these departures, chosen by position or by a mask."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return Curves(**{name: values[rows] for name, values in arrays.items() if values is not None})

    def known_on(self, day: date) -> "Curves":
        """Without the observations made after `day`, and the departures that had none by then."""
        days_left = (self.departure_date - np.datetime64(day)).astype(int)
        is_later = np.arange(self.sales.shape[1]) < days_left[:, None]
        observed = np.flatnonzero(~(is_later | np.isnan(self.sales)).all(axis=1))
        known, is_later = self.take(observed), is_later[observed]
        for matrix in known._matrices().values():
            matrix[is_later] = np.nan
        return known

    def latest_day(self) -> date | None:
        """As the function `latest_day` gives it for the store."""
        last_observed = self.departure_date - np.isnan(self.sales).argmin(axis=1).astype("timedelta64[D]")
        days = dating.span(pl.Series(last_observed))
        return days[1] if days else clock.today() if len(self.sales) else None

    def _matrices(self) -> dict[str, Matrix]:
        return {measure.column: matrix for measure in MEASURES if (matrix := getattr(self, measure.column)) is not None}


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
    curve = tables.curves.c
    # Dates come as text, which numpy parses far faster than the driver makes date objects.
    select = sa.select(curve.series_id, sa.cast(curve.departure_date, sa.Text), curve.from_log)
    select = select.add_columns(*(curve[measure.column] for measure in MEASURES))
    select = select.where(curve.departure_date.between(first or date.min, last or date.max))
    if series_ids is not None:
        select = select.where(series.has_id(conn, curve.series_id, series_ids))
    ids, dates, from_log, *packed = bulk.read_lists(conn, select.order_by(curve.series_id, curve.departure_date))
    stored = {
        measure: arrays for measure, arrays in zip(MEASURES, packed, strict=True) if measure is SOLD or any(arrays)
    }
    leads = max(SOLD.leads(stored[SOLD]), 1 + (max_lead or 0))  # revenue at any lead rests on the days before it
    matrices = {measure.column: measure.values(measure.unpack(arrays, leads)) for measure, arrays in stored.items()}
    found = _curves(np.array(ids), np.array(dates, "datetime64[D]"), np.array(from_log, bool), matrices)
    if max_lead is None:
        return found
    cut: dict[str, Any] = {name: matrix[:, : max_lead + 1].copy() for name, matrix in found._matrices().items()}
    return replace(found, **cut)


def from_frame(frame: pl.DataFrame) -> tuple[pl.DataFrame, Curves]:
    """The series (`series_id` and their names) and the curves that storing a frame of observations would give."""
    names, rows = observations.numbered(frame)
    curve = rows.select(pl.struct("series_id", "departure_date").rle_id()).to_series()
    departures, lead = rows.filter(curve.is_first_distinct()), rows["days_before"].to_numpy()
    matrices = {}
    for measure in MEASURES:
        given = rows[measure.field].is_not_null().to_numpy()
        if measure is SOLD or given.any():
            cells = np.full((departures.height, lead.max(initial=0) + 1), UNKNOWN, measure.cell)
            cells[curve.to_numpy()[given], lead[given]] = measure.cells(rows[measure.field].drop_nulls())
            matrices[measure.column] = measure.values(cells)
    ids, dates = departures["series_id"].to_numpy(), departures["departure_date"].to_numpy()
    return names, _curves(ids, dates, np.zeros(len(ids), bool), matrices)


def latest_day(conn: sa.Connection) -> date | None:
    """The last day of the body of the sales, which is the default `as_of`. Stray observations may come after it."""

    def find() -> date | None:
        day = tables.curves.c.last_observed
        counted = sa.select(day, sa.func.count().label("curves")).group_by(day)
        days = dating.stored_span(conn, counted, changes.last_possible_day(conn, "sales"))
        return days[1] if days else None

    return remember(conn, "latest day of sales", (revisions.stamp(conn, "sales"), clock.today()), find)


def last_observations(conn: sa.Connection, departures: pl.DataFrame) -> pl.DataFrame:
    """`last_observed` and the `cumulative_sales` then, for the stored ones among pairs of series id and date."""
    curve = tables.curves.c
    key = curve.series_id, curve.departure_date
    stored = bulk.read(
        conn, sa.select(*key, curve.last_observed, curve.sales).where(bulk.among(conn, departures, *key))
    )
    leads = (stored["departure_date"] - stored["last_observed"]).dt.total_days()
    sold = [np.frombuffer(cells, SOLD.cell)[lead] for cells, lead in zip(stored["sales"], leads, strict=True)]
    return stored.drop("sales").with_columns(cumulative_sales=np.array(sold, np.int64))


def _curves(
    ids: NDArray[Any], dates: NDArray[np.datetime64], from_log: NDArray[np.bool_], matrices: Mapping[str, Matrix]
) -> Curves:
    found = Curves(ids.astype(np.int32), dates, from_log, **matrices)
    return found if found.fare is None else replace(found, revenue=_revenue(found.sales, found.fare, found.revenue))


def _revenue(sales: Matrix, fare: Matrix, given: Matrix | None) -> Matrix:
    """Fill the gaps in the `given` revenue with each day's sales at its fare. No cell rests on a later day.

    A fare holds until the next. Sales made before the first fare are valued at it.
    """
    revenue = np.full(sales.shape, np.nan) if given is None else given
    price, sold, earned = np.full(len(sales), np.nan), np.zeros(len(sales)), np.zeros(len(sales))
    for lead in reversed(range(sales.shape[1])):
        price = np.where(np.isnan(fare[:, lead]), price, fare[:, lead])
        added = sales[:, lead] - sold
        estimate = np.maximum(earned + added * price, 0)
        revenue[:, lead] = np.where(np.isnan(revenue[:, lead]), estimate, revenue[:, lead])
        known = ~np.isnan(revenue[:, lead])
        sold, earned = np.where(known, sales[:, lead], sold), np.where(known, revenue[:, lead], earned)
    return revenue
