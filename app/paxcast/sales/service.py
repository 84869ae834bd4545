"""Changing stored sales.

Every writer first bumps the "sales" revision, which holds a lock until it commits. Writers therefore take turns:
none overwrites a curve that another has just read, and none can deadlock.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from paxcast.errors import Invalid
from paxcast.sales import series, tables
from paxcast.sales.curves import CELL, UNKNOWN, departing, unpack
from paxcast.sales.schemas import Departures
from paxcast.store import bulk, revisions

_CURVES_PER_STEP = 10_000
_KEY = ["series_id", "departure_date"]


def merge(conn: sa.Connection, observations: pl.DataFrame) -> Counter[str]:
    """Store `observations` over what is known of their departures. Counts them as `new`, `changed` or `unchanged`.

    The frame has the four names, `departure_date`, `days_before`, `cumulative_sales` and perhaps `capacity`, and holds
    each observation once. A null capacity leaves the stored one.
    """
    return _write(conn, observations, keep_other_days=True)


def replace(conn: sa.Connection, observations: pl.DataFrame) -> Counter[str]:
    """Like `merge`, but the departures' other days are forgotten, and counted as `removed`."""
    return _write(conn, observations, keep_other_days=False)


def delete(conn: sa.Connection, wanted: Departures) -> int:
    """Forget the departures' curves, and any series left without one. Returns the number of departures."""
    if not wanted.model_dump(include=set(Departures.model_fields), exclude_none=True):
        raise Invalid("Say which sales to delete: name a series, or give the first or last departure date.")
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
    return deleted.rowcount


def _write(conn: sa.Connection, observations: pl.DataFrame, keep_other_days: bool) -> Counter[str]:
    revision = revisions.bump(conn, "sales")
    counts: Counter[str] = Counter()
    touched: set[int] = set()
    for departures, cells in _steps(conn, observations):
        rows = _revise(conn, departures, cells, keep_other_days, counts)
        bulk.insert(conn, tables.curves, rows.filter(~pl.col("stored")).drop("stored"))
        bulk.upsert(conn, tables.curves, rows.filter("stored").drop("stored"))
        touched.update(rows["series_id"].unique())
    conn.execute(
        tables.series.update().where(series.has_id(conn, tables.series.c.id, touched)).values(revision=revision)
    )
    return counts


def _steps(conn: sa.Connection, observations: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Some departures at a time, with their observations, whose `curve` is a position among those departures."""
    absent = {name: "" for name in series.NAMES if name not in observations}
    observations = observations.with_columns(**{name: pl.lit(empty) for name, empty in absent.items()})
    if "capacity" not in observations:
        observations = observations.with_columns(capacity=pl.lit(None, pl.Int32))
    observations = observations.with_columns(pl.col(series.NAMES).cast(pl.String).fill_null(""))
    names = observations.select(series.NAMES).unique()
    cells = (
        observations.join(names.with_columns(series_id=series.register(conn, names)), on=series.NAMES)
        .drop(series.NAMES)
        .sort(_KEY)
        .with_columns(curve=pl.struct(_KEY).rle_id())
    )
    departures = cells.filter(pl.col("curve").is_first_distinct()).select(_KEY)
    for start in range(0, departures.height, _CURVES_PER_STEP):
        step = cells.filter(pl.col("curve").is_between(start, start + _CURVES_PER_STEP, closed="left"))
        yield departures.slice(start, _CURVES_PER_STEP), step.with_columns(pl.col("curve") - start)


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
