"""Changing stored sales."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import Change, Step, read_rows
from paxcast.data.sales import observations, registration, series, tables
from paxcast.data.sales.doubles import Doubles
from paxcast.data.sales.packing import FARE, MEASURES, REVENUE, SOLD, UNKNOWN, Cells, Measure
from paxcast.data.sales.schemas import Departures
from paxcast.data.validation import SALES
from paxcast.platform.store import bulk

_CURVES_PER_STEP = 10_000
_KEY = ["series_id", "departure_date"]


class Writer:
    """Stores one import a part at a time, and counts its observations as `new`, `changed` or `unchanged`.

    A booking log does not `keep_other_days`: the other days of its departures are forgotten, and counted as `removed`.
    """

    def __init__(self, conn: sa.Connection, source: str = "", *, keep_other_days: bool = True) -> None:
        self.change, self._is_log = Change(conn, "sales", "import", source), not keep_other_days
        self.notes: list[str] = []
        self._counts: Counter[str] = Counter()
        self._touched: set[int] = set()
        self._doubles: Doubles | None = None

    def register(self, names: pl.DataFrame) -> pl.Series:
        """The id of each row of `series.NAMES`. Rows that share an id are to be added up."""
        names, notes = registration.as_stored(self.change.conn, names)
        self.notes += notes
        ids = registration.register(self.change, names)
        self._doubles = Doubles(self.change.conn, ids)
        return ids

    def write(self, observed: pl.DataFrame) -> None:
        """Take `series_id` and the other fields of `validation.SALES`. A null figure leaves the stored one.

        Each observation comes once, and a departure's are next to each other.
        """
        observed = SALES.validate(observed)
        if self._doubles:
            self._doubles.refuse(observed)
        for departures, rows in _steps(observed):
            stored = read_rows(self.change.conn, tables.curves, departures)
            revised = self._revised(departures.join(stored, on=_KEY, how="left", maintain_order="left"), rows)
            self.change.write(tables.curves, revised, stored)
            self._touched.update(revised["series_id"].unique())

    def finish(self) -> Counter[str]:
        series.touch(self.change.conn, self._touched, self.change.revision)
        return self._counts

    def _revised(self, curves: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of `curves` that the observations `rows` change, as they become. A new curve comes with nulls."""
        curve, lead = rows["curve"].to_numpy(), rows["days_before"].to_numpy()
        leads = max(SOLD.leads(curves["sales"].to_list()), int(lead.max()) + 1)
        old: dict[Measure, Cells] = {}
        new: dict[Measure, Cells] = {}
        for measure in (each for each in MEASURES if rows[each.field].count() or curves[each.column].count()):
            old[measure] = measure.unpack(curves[measure.column].to_list(), leads)
            is_replaced = self._is_log and measure in (SOLD, FARE, REVENUE)
            new[measure] = cells = np.full_like(old[measure], UNKNOWN) if is_replaced else old[measure].copy()
            given = rows[measure.field].is_not_null().to_numpy()
            cells[curve[given], lead[given]] = measure.cells(rows[measure.field].drop_nulls())
            cells[new[SOLD] == UNKNOWN] = UNKNOWN

        differs = np.logical_or.reduce([new[measure] != old[measure] for measure in new])
        added, written = int((old[SOLD][curve, lead] == UNKNOWN).sum()), int(differs[curve, lead].sum())
        removed = int(differs.sum()) - written
        self._counts.update(new=added, changed=written - added, unchanged=len(lead) - written, removed=removed)

        revised = differs.any(axis=1)
        last_lead = pl.Series((new[SOLD][revised] != UNKNOWN).argmax(axis=1))
        return curves.filter(revised).with_columns(
            *(measure.pack(cells[revised]) for measure, cells in new.items()),
            last_observed=(pl.col("departure_date").cast(pl.Int32) - last_lead).cast(pl.Date),
            from_log=pl.col("from_log").fill_null(False) | self._is_log,
        )


def merge(conn: sa.Connection, frame: pl.DataFrame, source: str = "") -> Counter[str]:
    """Store a frame with the fields of `validation.SALES`, in any order."""
    names, rows = observations.numbered(frame)
    writer = Writer(conn, source)
    ids = writer.register(names)
    rows = rows.with_columns(series_id=ids.gather(rows["series_id"]))
    writer.write(observations.added_up(rows) if ids.is_duplicated().any() else rows)
    return writer.finish()


def count_by_day(conn: sa.Connection, wanted: Departures) -> pl.DataFrame:
    """The number of curves that `delete` would remove on each departure date."""
    day = tables.curves.c.departure_date
    return bulk.read(conn, sa.select(day, sa.func.count().label("rows")).where(_matches(wanted)).group_by(day))


def delete(change: Change, wanted: Departures) -> None:
    conn, select = change.conn, sa.select(*tables.curves.primary_key.columns).where(_matches(wanted))
    doomed = bulk.read(conn, select)
    for departures in doomed.iter_slices(_CURVES_PER_STEP):
        change.remove(tables.curves, read_rows(conn, tables.curves, departures))
    series.touch(conn, doomed["series_id"].unique(), change.revision)


def revert(conn: sa.Connection, step: Step, revision: int) -> None:
    """Undo a step on the table of curves."""
    step.revert(conn)
    series.touch(conn, step.values("series_id"), revision)


def _matches(wanted: Departures) -> sa.ColumnElement[bool]:
    curve, ids = tables.curves.c, sa.select(tables.series.c.id).where(series.matches(wanted))
    return curve.series_id.in_(ids) & curve.departure_date.between(*wanted.dates)


def _steps(observed: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Some departures at a time, with their observations, whose `curve` is a position among those departures."""
    is_first = pl.any_horizontal(pl.col(_KEY).ne_missing(pl.col(_KEY).shift()))
    rows = observed.with_columns(curve=is_first.cum_sum() - 1)
    starts = rows.select(is_first.arg_true()).to_series()
    for start, end in pairwise([*starts.gather_every(_CURVES_PER_STEP), rows.height]):
        step = rows[start:end].with_columns(pl.col("curve") - pl.col("curve").first())
        yield step.filter(is_first).select(_KEY), step
