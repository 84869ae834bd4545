"""Cumulative sales: long by days before or by snapshot date, or wide with a column for each day."""

from collections import Counter

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import series
from paxcast.data.sales.service import Writer
from paxcast.files.imports import limits
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import MOST_LISTED, Findings
from paxcast.files.imports.kinds.series_numbers import CURVE, SeriesNumbers, read_names
from paxcast.files.imports.layout import Layout
from paxcast.files.imports.schemas import Options, translations
from paxcast.files.imports.spool import Spool
from paxcast.platform import clock
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress

_LEAD, _SOLD = pl.col("days_before"), pl.col("cumulative_sales")
_OBSERVED = (pl.col("departure_date").cast(pl.Int32) - _LEAD).cast(pl.Date)
_KEY = ["series", "departure_date", "days_before"]
_NO_FIGURE = "no sales figure"

_ORDER = CURVE * 2**11 - _LEAD  # sorts observations by series, departure and time


class Sales:
    def __init__(self, options: Options, findings: Findings) -> None:
        self._findings, self._spool = findings, Spool()
        self._series = SeriesNumbers(translations(options.cabin))
        self._layout = Layout(())
        self._last_sale = -(2**31)  # the last day, since 1970, on which anything is shown as sold
        self._tally: Counter[str] = Counter()

    def add(self, rows: Batch) -> None:
        self._layout = rows.layout
        read_names(rows)
        rows.read("departure_date")
        rows.require("departure_date")
        rows.read("capacity")
        if rows.layout.days:
            rows.unpivot([*series.TRIP_NAMES, "departure_date", "capacity"])
        rows.read("cumulative_sales")
        _read_lead(rows)
        rows.ignore(_SOLD.is_null(), _NO_FIGURE)
        frame = self._series.numbered(rows.finish())
        self._last_sale = max(self._last_sale, frame.select(_OBSERVED.filter(_SOLD > 0).max().cast(int)).item() or 0)
        self._spool.add(frame.select(*_KEY, "letter", "cumulative_sales", "capacity", "row"))
        limits.check(self._spool.rows, limits.ROWS, "observations")

    def store(self, conn: Connection, progress: Progress) -> Counter[str]:
        if self._findings.ignored[_NO_FIGURE] and not self._spool.rows:
            raise Invalid(f"No row has a value in column {self._layout.column('cumulative_sales')}.")
        writer, done = Writer(conn), 0
        ids = writer.register(self._series.names().with_columns(fare_class=pl.lit("")))
        for part in self._spool.grouped(CURVE):
            progress(done / self._spool.rows, "Storing")
            done += part.height
            part = self._without_fillers(self._deduplicated(part.sort(_ORDER)))
            self._count_anomalies(part)
            writer.write(part.with_columns(series_id=ids.gather(part["series"])))
        self._findings.refuse_faults()
        self._check_anomalies()
        return writer.finish()

    def _deduplicated(self, part: pl.DataFrame) -> pl.DataFrame:
        """Drop repeated rows, fault those that disagree, and add up the booking letters of a cabin."""
        if not part.select((_ORDER.diff() == 0).any()).item():
            return part
        key = [*_KEY, "letter"]
        part = part.sort("row").with_columns(pl.col("capacity").fill_null(pl.col("capacity").max().over(key)))
        distinct = part.unique([*key, "cumulative_sales", "capacity"], keep="first", maintain_order=True)
        self._findings.ignore(part.height - distinct.height, "repeated rows")
        is_disputed = pl.len().over(key) > 1
        self._reject_disputed(distinct.filter(is_disputed), key)
        sound = distinct.remove(is_disputed)
        return sound.group_by(_KEY).agg(_SOLD.sum(), pl.col("capacity").max()).sort(_ORDER)

    def _reject_disputed(self, disputed: pl.DataFrame, key: list[str]) -> None:
        row = pl.col("row")
        disputed = disputed.with_columns(
            other=pl.when(row == row.min().over(key)).then(row.max().over(key)).otherwise(row.min().over(key)),
            in_sales=_SOLD.n_unique().over(key) > 1,
        )
        places = {other: self._findings.place(other) for other in disputed["other"].head(MOST_LISTED)}
        hint = "; if another column tells them apart, map it to the series" * bool(self._layout.unused)
        sales, capacity = map(self._layout.column, ["cumulative_sales", "capacity"])
        faults = disputed.select(
            "row",
            column=pl.when("in_sales").then(pl.lit(sales)).otherwise(pl.lit(capacity)),
            value=pl.when("in_sales").then(_SOLD).otherwise("capacity").cast(pl.String),
            reason=pl.format(
                f"conflicts with {{}}, which gives another value for the same series, departure and day{hint}",
                pl.col("other").replace_strict(places, default="another row", return_dtype=pl.String),
            ),
        )
        self._findings.reject(faults)

    def _without_fillers(self, part: pl.DataFrame) -> pl.DataFrame:
        """Pivot tables fill the days still to come with 0, which would read as every seat being returned."""
        if not self._layout.days:
            return part
        is_late = _OBSERVED.cast(int) > self._last_sale
        kept = part.remove(is_late & (_SOLD.max().over(CURVE) > 0))
        self._findings.ignore(part.height - kept.height, "zeros for days after the file's last sale")
        return kept

    def _count_anomalies(self, part: pl.DataFrame) -> None:
        change = _SOLD.cast(pl.Int64).diff().filter(CURVE.diff() == 0)
        counts = part.lazy().select(
            steps=change.len(),
            falls=(change < 0).sum(),
            fallen=-change.clip(upper_bound=0).sum(),
            sold=_SOLD.cast(pl.Int64).sum(),
            future=(clock.today() < _OBSERVED).sum(),
        )
        self._tally.update(counts.collect().row(0, named=True))

    def _check_anomalies(self) -> None:
        tally = self._tally
        if tally["future"]:
            self._findings.notes.append(f"{tally['future']:,} observations are dated after today.")
        # Cancellations take a percent or so off a running total. A day's own sales swing by tens of percent.
        if tally["falls"] >= max(5, 0.2 * tally["steps"]) and tally["fallen"] > 0.08 * tally["sold"]:
            doubt = "The sales rise and fall like each day's own sales, not like running totals."
            if not self._layout.says_cumulative:
                column = self._layout.column("cumulative_sales")
                raise Invalid(
                    doubt,
                    Remedy("Import daily sales by date of sale as bookings", "map", f"{column}=seats"),
                    Remedy("If they are running totals, say so", "map", f"{column}=cumulative_sales"),
                )
            self._findings.notes.append(doubt)


def _read_lead(rows: Batch) -> None:
    field = "days_before" if rows.has("days_before") else "snapshot_date"
    rows.read(field)
    rows.require(field)
    if field == "snapshot_date":
        lead = (pl.col("departure_date") - pl.col(field)).dt.total_days().cast(pl.Int32)
        rows.frame = rows.frame.with_columns(days_before=lead)
        if rows.layout.days:  # every departure has a cell under every date
            rows.ignore(_LEAD < 0, "snapshots after departure")
        rows.reject(_LEAD < 0, field, "is after the departure")
        rows.reject(_LEAD > limits.LEAD_DAYS, field, limits.TOO_EARLY)
