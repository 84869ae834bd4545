"""Cumulative sales: long by days before or by snapshot date, or wide with a column for each day."""

import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import observations, series
from paxcast.data.validation import SALES
from paxcast.files.imports import limits
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.kinds.curves import CurveImporter, curve_number
from paxcast.files.imports.kinds.series_numbers import ignore_subtotals, read_names
from paxcast.files.imports.mapping import headers
from paxcast.files.imports.mapping.mapper import fitting_kinds
from paxcast.files.imports.schemas import Kind, Options
from paxcast.platform import clock
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_LEAD, _SOLD = pl.col("days_before"), pl.col("cumulative_sales")
_OBSERVED = (pl.col("departure_date").cast(pl.Int32) - _LEAD).cast(pl.Date)
_CURVE = curve_number(pl.col("series_id"))
_ORDER = _CURVE * 2**11 - _LEAD  # sorts observations by series, departure and time
_KEY = ["series", "departure_date", "days_before"]
_FIGURES = ["cumulative_sales", "capacity", "fare", "cumulative_revenue", "closed"]
_OF_DEPARTURE = ["departure_date", "capacity", "fare"]  # in a wide table, they hold on each of a row's days
_TELLING_CHANGES = 30  # each day's own sales would not rise so often without falling
_NO_FIGURE, _FUTURE = "no sales figure", "dated after today"


class Sales(CurveImporter):
    kind = Kind.SALES

    def __init__(self, options: Options, findings: Findings) -> None:
        super().__init__(options, findings)
        self._last_sale = date.min  # the last day on which anything is shown as sold
        self._steps: Counter[str] = Counter()
        self._days_with_falls: set[date] = set()

    def _read(self, rows: Batch) -> pl.DataFrame:
        read_names(rows)
        self._check_currency(rows)
        for field in _OF_DEPARTURE:
            rows.read(field)
        rows.require("departure_date")
        if rows.layout.days:
            rows.unpivot([*series.NAMES, *_OF_DEPARTURE])
        for field in ("cumulative_sales", "seats_left", "cumulative_revenue", "closed"):
            rows.read(field)
        _read_lead(rows)
        rows.frame = rows.frame.with_columns(pl.col("capacity").fill_null(pl.col("seats_left") + _SOLD))
        rows.validate(SALES)
        ignore_subtotals(rows)
        rows.ignore(_SOLD.is_null(), _NO_FIGURE)
        rows.ignore(clock.today() + timedelta(1) < _OBSERVED, _FUTURE)  # it is already tomorrow in the east
        frame = self._series.numbered(rows.finish())
        self._last_sale = max(self._last_sale, frame.select(_OBSERVED.filter(_SOLD > 0).max()).item() or date.min)
        limits.check(self._spool.rows + frame.height, limits.ROWS, "observations")
        return frame.select(*_KEY, *_FIGURES, "row")

    def _observations(self, parts: Iterator[pl.DataFrame], conn: Connection | None) -> Iterator[pl.DataFrame]:
        if self._findings.ignored[_FUTURE] and not self._spool.rows:
            raise Invalid("Every sales figure is dated after today. Check the departure dates and the days before.")
        if self._findings.ignored[_NO_FIGURE] and not self._spool.rows:
            raise Invalid(f"No row has a value in column {self._layout.column('cumulative_sales')}.")
        for part in parts:
            part = part.sort(_ORDER)
            if part.select((_ORDER.diff() == 0).any()).item():  # repeats, or the booking letters of one cabin
                part = self._deduplicated(part, _KEY, _FIGURES, "series, departure and day")
                part = observations.added_up(part).sort(_ORDER)
            part = self._without_fillers(part)
            self._count_steps(part)
            yield part
        if "snapshot_date" in self._layout.positions and Kind.BOOKINGS in fitting_kinds(self._layout.header):
            self._findings.advise(
                Remedy("If each row is a booking, import the file as a log", command="import bookings")
            )
        self._findings.refuse_faults()
        self._refuse_daily_sales()

    def _without_fillers(self, part: pl.DataFrame) -> pl.DataFrame:
        """Pivot tables fill the days still to come with 0, which would read as every seat being returned."""
        if not self._layout.days:
            return part
        kept = part.remove((self._last_sale < _OBSERVED) & (_SOLD.max().over(_CURVE) > 0))
        self._findings.ignore(part.height - kept.height, "zeros for days after the file's last sale")
        return kept

    def _count_steps(self, part: pl.DataFrame) -> None:
        """How the figures move from one observation to the next. Flat days say nothing either way."""
        change = pl.col("change")
        steps = part.lazy().with_columns(change=_SOLD.cast(pl.Int64).diff()).filter(_CURVE.diff() == 0, change != 0)
        counts = steps.select(
            changes=pl.len(),
            falls=(change < 0).sum(),
            risen=change.clip(0).sum(),
            fallen=-change.clip(upper_bound=0).sum(),
            before_falls=(_SOLD - change).filter(change < 0).sum(),
            restarts=((change == _SOLD) & (change.shift() < -2) & (_CURVE.diff() == 0)).sum(),  # after a fall to 0
            days=_OBSERVED.filter(change < 0).unique().head(2).implode(),
        )
        tally = counts.collect().row(0, named=True)
        self._days_with_falls.update(tally.pop("days"))
        self._steps.update(tally)

    def _refuse_daily_sales(self) -> None:
        """Cancellations take little off a running total. A day's own sales fall nearly as much as they rise."""
        steps, layout = self._steps, self._layout
        is_uneven = (
            # One doubled snapshot makes every curve fall, but on one day.
            (len(self._days_with_falls) > 1 or steps["restarts"])
            and steps["falls"] >= 0.2 * steps["changes"]
            and steps["fallen"] >= 0.25 * steps["risen"]
            and steps["fallen"] > 0.08 * steps["before_falls"]
        )
        is_by_sale_date = layout.is_guess("snapshot_date") and "booking_date" in headers.candidates(
            Kind.BOOKINGS, {0: layout.column("snapshot_date")}
        )
        if is_uneven:
            doubt = "The sales rise and fall like each day's own sales, not like running totals."
        elif is_by_sale_date and 0 < steps["changes"] < _TELLING_CHANGES:
            doubt = "The sales go by the date of sale, so they may be each day's own sales, not running totals."
        else:
            return
        at = layout.positions.get("cumulative_sales", min(layout.days, default=0))
        named = headers.candidates(self.kind, {at: layout.header[at]}).get("cumulative_sales")
        says_so = named[0].vagueness == 0 if named else headers.says(layout.header[at], "cum|累计")
        if says_so or "cumulative_sales" in layout.mapped:
            self._findings.notes += [doubt] * bool(is_uneven)
            return
        command = f"import bookings FILE --map {shlex.quote(f'{layout.name(at)}=seats')}"
        as_log = Remedy("If they are each day's own, import them as a log, with that column as seats", command=command)
        raise Invalid(
            doubt,
            Remedy("If they are each day's own, add them up day by day") if layout.days else as_log,
            layout.remedy("If they are running totals, say so", at, "cumulative_sales"),
        )


def _read_lead(rows: Batch) -> None:
    field = "days_before" if rows.has("days_before") else "snapshot_date"
    rows.read(field)
    rows.require(field)
    if field == "snapshot_date":
        rows.derive("days_before", field, (pl.col("departure_date") - pl.col(field)).dt.total_days().cast(pl.Int32))
        rows.ignore(_LEAD < 0, "snapshots after departure")
