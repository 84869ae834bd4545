"""Booking logs: a row for each ticket or party, added up into curves."""

from collections import Counter
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves
from paxcast.data.sales.service import Writer
from paxcast.files.imports import limits
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.kinds.series_numbers import CURVE, SeriesNumbers, read_names
from paxcast.files.imports.schemas import Options, translations
from paxcast.files.imports.spool import Spool
from paxcast.files.imports.wording import quoted
from paxcast.platform import clock
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress

_DEPARTS, _BOOKED, _CANCELLED = pl.col("departure_date"), pl.col("booking_date"), pl.col("cancelled_date")
_LEAD = (_DEPARTS - _BOOKED).dt.total_days()
_KEY = ["series_id", "departure_date"]
_CELLS_PER_STEP = 1_000_000


class Bookings:
    def __init__(self, options: Options, findings: Findings) -> None:
        self._options, self._findings, self._spool = options, findings, Spool()
        self._series = SeriesNumbers(translations(options.cabin))
        self._cutoff = min(options.extract_date or date.max, clock.today())
        self._latest, self._longest_lead = date.min, 0

    def add(self, rows: Batch) -> None:
        read_names(rows)
        for field in ("departure_date", "booking_date", "cancelled_date", "seats"):
            rows.read(field)
        rows.read_refunds(["refunded"], excused=_CANCELLED.is_not_null())
        for field in ("departure_date", "booking_date", *["seats"] * rows.has("seats")):
            rows.require(field)
        rows.reject(_LEAD < 0, "booking_date", "is after the departure")
        rows.reject(_LEAD > limits.LEAD_DAYS, "booking_date", limits.TOO_EARLY)
        rows.reject(_CANCELLED < _BOOKED, "cancelled_date", "is before the booking")
        self._latest = max(self._latest, rows.frame.select(_BOOKED.max()).item() or date.min)
        rows.ignore(self._cutoff < _BOOKED, "booked after the extract date")
        frame = self._series.numbered(rows.finish())
        # With no date of cancellation, nothing says how long the seats were held. They are never counted.
        is_undated = pl.col("refunded") & _CANCELLED.is_null()
        self._findings.ignore(frame.filter(is_undated).height, "cancelled on an unknown date")
        frame = frame.with_columns(
            pl.col("seats").fill_null(1), cancelled_date=pl.when(is_undated).then(_BOOKED).otherwise(_CANCELLED)
        )
        if frame.height:
            cancelled, lead = frame.select(_CANCELLED.max(), _LEAD.max()).row(0)
            self._latest, self._longest_lead = max(self._latest, cancelled or date.min), max(self._longest_lead, lead)
            self._spool.add(frame.select("series", _DEPARTS, _BOOKED, _CANCELLED, "seats"))

    def store(self, conn: Connection, progress: Progress) -> Counter[str]:
        extract = self._cutoff if self._options.extract_date else min(self._latest, self._cutoff)
        if self._spool.rows:
            self._findings.formats["extract_date"] = str(extract)
        writer, leads, done, cells = Writer(conn, keep_other_days=False), self._longest_lead + 1, 0, 0
        ids = writer.register(self._series.names().with_columns(fare_class=pl.lit("")))
        for part in self._spool.grouped(CURVE):
            log = part.with_columns(series_id=ids.gather(part["series"])).sort(CURVE)
            log = log.with_columns(curve=CURVE.rle_id())
            cells += (log["curve"][-1] + 1) * leads
            limits.check(cells, limits.ROWS, "observations in the curves of a log")
            if not self._options.replace:
                self._refuse_partial(conn, log, extract)
            for step in log.with_columns(step=pl.col("curve") // (_CELLS_PER_STEP // leads)).partition_by("step"):
                progress(done / self._spool.rows, "Storing")
                writer.write(_observations(step, leads, extract))
                done += step.height
        return writer.finish()

    def _refuse_partial(self, conn: Connection, log: pl.DataFrame, extract: date) -> None:
        """A whole log reaches as far as the stored curves, and has a booking for nearly every seat that they show."""
        sold, missing = pl.col("cumulative_sales"), pl.col("cumulative_sales") - pl.col("booked")
        compared = (
            log.join(curves.last_observations(conn, log.select(_KEY).unique()), on=_KEY)
            .group_by("series", "departure_date", "last_observed", sold)
            .agg(booked=pl.col("seats").cast(pl.Int64).filter(pl.col("last_observed") >= _BOOKED).sum())
            .sort(missing, "departure_date", descending=True)
        )
        lost, stored = compared.select(lost=missing.clip(0).sum(), stored=sold.sum()).row(0)
        is_short = (missing > sold / 4) & ((missing > 1) | (missing >= sold / 2))
        advice = Remedy("Export all bookings of these departures, or overwrite them", "replace")
        if lost > max(4, stored / 10) or compared.select(is_short.any()).item():
            number, day, observed, seats, booked = compared.row(0)
            name = " ".join(filter(None, self._series.names().row(number)))
            raise Invalid(
                f"The log looks partial, and would replace fuller curves: {quoted(name)} "
                f"on {day} had sold {seats:,} by {observed}, but the log has {booked:,} booked by then.",
                advice,
            )
        if (observed := compared.select(pl.col("last_observed").max()).item()) and observed > extract:
            raise Invalid(
                f"The log looks partial: it ends on {extract}, and the stored curves that it would replace run to "
                f"{observed}.",
                Remedy("If it was extracted later, say when", "extract_date", "YYYY-MM-DD"),
                advice,
            )


def _observations(log: pl.DataFrame, leads: int, extract: date) -> pl.DataFrame:
    """Net seats at the end of each of `leads` days, up to `extract`. The log is sorted by `curve`."""
    departures = log.filter(pl.col("curve").is_first_distinct()).select(_KEY)
    start = (pl.col("curve") - pl.col("curve").first()).cast(pl.Int64) * leads
    returned = log.with_columns(at=start + (_DEPARTS - _CANCELLED).dt.total_days()).filter(_CANCELLED <= _DEPARTS)
    size = departures.height * leads
    changes = np.bincount(log.select(start + _LEAD).to_series(), log["seats"], size)
    changes -= np.bincount(returned["at"].to_numpy(), returned["seats"].to_numpy(), size)
    net = changes.reshape(-1, leads)[:, ::-1].cumsum(axis=1)[:, ::-1]
    limits.check(int(net.max()), limits.SEATS, "seats on one departure", "Is another column taken for the seats?")
    days_left = departures.select((_DEPARTS - extract).dt.total_days()).to_numpy()
    curve, lead = np.nonzero(np.arange(leads) >= days_left)
    return departures[curve].with_columns(days_before=lead, cumulative_sales=net[curve, lead].astype(np.int32))
