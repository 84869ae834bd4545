"""Changing stored sales.

Every writer first bumps the "sales" revision, which holds a lock until it commits. Writers therefore take turns:
none overwrites a curve that another has just read, and none can deadlock.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from paxcast.data.sales import series, tables
from paxcast.data.sales.curves import CELL, UNKNOWN, departing, unpack
from paxcast.data.sales.schemas import Departures
from paxcast.data.validation import SALES
from paxcast.platform import audit
from paxcast.platform.store import bulk, revisions

_CURVES_PER_STEP = 10_000
_KEY = ["series_id", "departure_date"]


class Writer:
    """Stores observations a part at a time, and counts them as `new`, `changed` or `unchanged`.

    Unless it is to `keep_other_days`, the other days of their departures are forgotten, and counted as `removed`.
    """

    def __init__(self, conn: sa.Connection, *, keep_other_days: bool = True) -> None:
        self._conn, self._keep_other_days = conn, keep_other_days
        self._revision = revisions.bump(conn, "sales")
        self._counts: Counter[str] = Counter()
        self._touched: set[int] = set()

    def write(self, observations: pl.DataFrame) -> None:
        """Take `series_id`, `departure_date`, `days_before`, `cumulative_sales` and perhaps `capacity`.

        Each observation comes once, and a departure's are next to each other. A null capacity leaves the stored one.
        """
        for departures, cells in _steps(SALES.validate(observations)):
            rows = _revise(self._conn, departures, cells, self._keep_other_days, self._counts)
            bulk.insert(self._conn, tables.curves, rows.filter(~pl.col("stored")).drop("stored"))
            bulk.upsert(self._conn, tables.curves, rows.filter("stored").drop("stored"))
            self._touched.update(rows["series_id"].unique())

    def finish(self) -> Counter[str]:
        touched = series.has_id(self._conn, tables.series.c.id, self._touched)
        self._conn.execute(tables.series.update().where(touched).values(revision=self._revision))
        self._conn.execute(tables.series.delete().where(tables.series.c.revision == 0))  # registered, but never written
        return self._counts


def merge(conn: sa.Connection, observations: pl.DataFrame) -> Counter[str]:
    """Store a frame like those that `Writer` takes, but in any order and with series' names in place of ids."""
    writer = Writer(conn)
    named = SALES.validate(observations).with_columns(pl.col(series.NAMES).cast(pl.String).fill_null(""))
    names = named.select(series.NAMES).unique()
    writer.write(named.join(names.with_columns(series_id=series.register(conn, names)), on=series.NAMES).sort(_KEY))
    return writer.finish()


def delete(conn: sa.Connection, wanted: Departures) -> int:
    """Forget the departures' curves, and any series left without one. Returns the number of departures."""
    wanted.require_some("sales")
    revision = revisions.bump(conn, "sales")
    curves = tables.curves
    doomed = departing(wanted.departure_from, wanted.departure_to)
    has_curves = sa.exists().where(curves.c.series_id == tables.series.c.id)
    conn.execute(
        tables.series.update().where(series.matches(wanted), has_curves.where(doomed)).values(revision=revision)
    )
    touched = tables.series.c.revision == revision
    deleted = conn.execute(
        curves.delete().where(doomed, curves.c.series_id.in_(sa.select(tables.series.c.id).where(touched)))
    )
    conn.execute(tables.series.delete().where(touched, ~has_curves))
    audit.record(conn, "sales deleted", **wanted.model_dump(exclude_none=True), departures=deleted.rowcount)
    return deleted.rowcount


def _steps(observations: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Some departures at a time, with their observations, whose `curve` is a position among those departures."""
    is_first = pl.any_horizontal(pl.col(_KEY).ne_missing(pl.col(_KEY).shift()))
    cells = observations.with_columns(curve=is_first.cum_sum() - 1)
    starts = cells.select(is_first.arg_true()).to_series()
    for start, end in pairwise([*starts.gather_every(_CURVES_PER_STEP), cells.height]):
        step = cells[start:end].with_columns(pl.col("curve") - pl.col("curve").first())
        yield step.filter(is_first).select(_KEY), step


def _revise(
    conn: sa.Connection, departures: pl.DataFrame, cells: pl.DataFrame, keep_other_days: bool, counts: Counter[str]
) -> pl.DataFrame:
    """The rows of `curves` that `cells` change, and whether each is `stored` already."""
    curves = tables.curves
    select = sa.select(curves.c.series_id, curves.c.departure_date, curves.c.sales, curves.c.capacity)
    stored = bulk.read(conn, select.where(bulk.among(conn, departures, curves.c.series_id, curves.c.departure_date)))
    stored = departures.join(stored, on=_KEY, how="left", maintain_order="left")
    curve, lead = cells["curve"].to_numpy(), cells["days_before"].to_numpy()
    longest = stored["sales"].bin.size().fill_null(0).to_numpy().max() // CELL.itemsize
    leads = int(max(longest, lead.max() + 1))
    old_sales, old_capacity = unpack(stored["sales"].to_list(), leads), unpack(stored["capacity"].to_list(), leads)

    sales = old_sales.copy() if keep_other_days else np.full_like(old_sales, UNKNOWN)
    sales[curve, lead] = cells["cumulative_sales"].to_numpy()
    known = sales != UNKNOWN
    capacity = np.where(known, old_capacity, UNKNOWN).astype(CELL, copy=False)
    given = cells["capacity"].is_not_null().to_numpy()
    capacity[curve[given], lead[given]] = cells["capacity"].drop_nulls().to_numpy()

    differs = (sales != old_sales) | (capacity != old_capacity)
    new, changed = int((old_sales[curve, lead] == UNKNOWN).sum()), int(differs[curve, lead].sum())
    counts.update(new=new, changed=changed - new, unchanged=len(lead) - changed, removed=int(differs.sum()) - changed)

    revised = differs.any(axis=1)
    known, capacity = known[revised], capacity[revised]
    lengths = leads - known[:, ::-1].argmax(axis=1)
    return stored.filter(revised).select(
        *_KEY,
        last_observed=(pl.col("departure_date").cast(pl.Int32) - pl.Series(known.argmax(axis=1))).cast(pl.Date),
        sales=_pack(sales[revised], lengths),
        capacity=_pack(capacity, lengths * (capacity != UNKNOWN).any(axis=1)),
        stored=pl.col("sales").is_not_null(),
    )


def _pack(cells: NDArray[np.int32], lengths: NDArray[np.int64]) -> pl.Series:
    packed = [row[:length].tobytes() or None for row, length in zip(cells, lengths.tolist(), strict=True)]
    return pl.Series(packed, dtype=pl.Binary)
