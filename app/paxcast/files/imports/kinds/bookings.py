"""Booking logs: a row for each ticket or party, added up into curves."""

from collections.abc import Iterator
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves, logs
from paxcast.data.validation import BOOKINGS, LEAD_DAYS
from paxcast.files.imports import limits, preview
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.kinds.curves import CurveImporter
from paxcast.files.imports.kinds.series_numbers import read_names
from paxcast.files.imports.mapping import headers, hints
from paxcast.files.imports.schemas import Kind, Options
from paxcast.files.imports.wording import quoted
from paxcast.platform import clock
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_DEPARTS, _BOOKED, _CANCELLED = pl.col("departure_date"), pl.col("booking_date"), pl.col("cancelled_date")
_SEATS, _IS_RETURN = pl.col("seats"), pl.col("is_return")
_KEY = ["series_id", "departure_date"]
_TOO_LATE = "booked after the extract date"
_FEW_SEATS, _FEW_IN_ALL = 4, 0.01  # what corrections at the source may take out of a log
_REPLACE = Remedy("Export all bookings of these departures, or overwrite them", "replace")


class Bookings(CurveImporter):
    kind = Kind.BOOKINGS

    def __init__(self, options: Options, findings: Findings) -> None:
        super().__init__(options, findings)
        self._tally = logs.Tally()

    def _read(self, rows: Batch) -> pl.DataFrame:
        read_names(rows)
        self._check_currency(rows)
        for field in ("departure_date", "seats", "capacity"):
            rows.read(field)
        rows.read("fare", source="party_fare" if rows.has("party_fare") else "fare")
        rows.read("ticket_number", excused=pl.lit(True))
        for field in ("departure_date", *["seats"] * rows.has("seats")):
            rows.require(field)
        _read_booking_date(rows)
        _read_cancellation(rows)
        _read_returns(rows)
        rows.validate(BOOKINGS)
        if rows.has("party_fare"):
            rows.frame = rows.frame.with_columns(pl.col("fare") / _SEATS.fill_null(1).replace(0, None))
        rows.ignore(pl.col("status").eq_missing("unsold"), "waitlisted or suspended")
        frame = self._series.numbered(rows.finish())
        # With no date of cancellation, nothing says how long the seats were held. They are never counted.
        is_undated = pl.col("refunded") & _CANCELLED.is_null() & ~_IS_RETURN
        frame = frame.with_columns(_SEATS.fill_null(1), is_undated=is_undated)
        frame = frame.with_columns(cancelled_date=pl.when("is_undated").then(_BOOKED).otherwise(_CANCELLED))
        self._tally.add(frame)
        figures = ["seats", "fare", "capacity", "ticket_number", "is_undated", "is_return"]
        return frame.select("series", _DEPARTS, _BOOKED, _CANCELLED, *figures)

    def _observations(self, parts: Iterator[pl.DataFrame], conn: Connection | None) -> Iterator[pl.DataFrame]:
        extract = min(self._options.extract_date or self._tally.extract_date() or date.max, clock.today())
        lead, cells = self._tally.common_lead(), 0
        for part in parts:
            self._findings.formats["extract_date"] = str(extract)
            part = _with_returns_negative(part)
            self._findings.ignore(int(part["is_undated"].sum()), "cancelled on an unknown date")
            log = part.filter(extract >= _BOOKED)
            self._findings.ignore(part.height - log.height, _TOO_LATE)
            cells += log.n_unique(_KEY) * (lead + 1)
            limits.check(cells, limits.ROWS, "observations in the curves of a log")
            _refuse_unsold_returns(log)
            if conn and not self._options.replace:
                self._refuse_partial(conn, log, extract)
            yield from logs.observations(log, lead, extract)
        if self._findings.ignored[_TOO_LATE] and not self._options.extract_date:
            self._findings.notes.append(
                f"The log was taken to end on {extract}, since the few later dates look like strays. If they are "
                "right, import it again with its extract date."
            )

    def _refuse_partial(self, conn: Connection, log: pl.DataFrame, extract: date) -> None:
        """A whole log reaches as far as the stored curves, and has a booking for every seat that they last showed."""
        observed, sold, seats = pl.col("last_observed"), pl.col("cumulative_sales"), pl.col("seats").cast(pl.Int64)
        was_held = (observed <= _CANCELLED).fill_null(True) | pl.col("is_undated")
        compared = (
            log.join(curves.last_observations(conn, log.select(_KEY).unique()), on=_KEY)
            .group_by(*_KEY, observed, sold)
            .agg(
                pl.first("series"),
                booked=seats.clip(0).filter(observed >= _BOOKED).sum(),
                held=seats.filter(observed >= _BOOKED, was_held).sum(),
            )
            .sort(sold - pl.col("held"), _DEPARTS, descending=True)
        )
        stored, gone, short = compared.select(
            sold.sum(), *((sold - pl.col(name)).clip(0).sum().alias(name) for name in ("booked", "held"))
        ).row(0)
        # Seats that are only `short` are still in the log, with a cancellation that was entered late.
        if gone > min(_FEW_SEATS, _FEW_IN_ALL * stored) or short > max(_FEW_SEATS, _FEW_IN_ALL * stored):
            worst, names = compared.row(0, named=True), self._series.names()
            name = names[worst["series"]].select(preview.label(names.columns)).item()
            raise Invalid(
                f"The log looks partial, and would replace fuller curves: it lacks {short:,} of their {stored:,} "
                f"seats. {quoted(name)} on {worst['departure_date']} had sold {worst['cumulative_sales']:,} by "
                f"{worst['last_observed']}, but the log has {worst['held']:,} then.",
                _REPLACE,
            )
        if short:
            self._findings.notes.append(f"The log lacks {short:,} of the seats that the stored curves had.")
        if (last := compared.select(observed.max()).item()) and last > extract:
            raise Invalid(
                f"The log looks partial: it ends on {extract}, and the stored curves that it would replace "
                f"run to {last}.",
                Remedy("If it was extracted later, say when", "extract_date", "YYYY-MM-DD"),
                _REPLACE,
            )


def _read_booking_date(rows: Batch) -> None:
    field = "booking_date" if rows.has("booking_date") else "days_before"
    rows.read(field)
    rows.require(field)
    if field == "days_before":
        lead = pl.col(field).clip(-1, LEAD_DAYS + 1)  # still a fault, and a date
        rows.derive("booking_date", field, (_DEPARTS.cast(pl.Int32) - lead).cast(pl.Date))


def _read_cancellation(rows: Batch) -> None:
    rows.read("cancelled_date")
    rows.read_status(excused=None if rows.layout.has_status_dates else _CANCELLED.is_not_null())
    if rows.layout.has_status_dates:
        rows.frame = rows.frame.with_columns(pl.when("refunded").then(_CANCELLED))
    is_live = pl.col("status").is_in(["travelled", "open"]) & ~pl.col("refunded")
    rows.reject(is_live & (_CANCELLED <= _DEPARTS), "cancelled_date", "is a cancellation, but the row's status is not")


def _read_returns(rows: Batch) -> None:
    """Add `is_return`: the row books nothing, and gives back seats that another row booked."""
    is_ledger = any(headers.says(rows.layout.column(field), hints.TRANSACTION) for field in ("status", "refunded"))
    is_return = ((_SEATS < 0) | (pl.col("refunded") & is_ledger)).fill_null(False)
    rows.frame = rows.frame.with_columns(is_return=is_return)
    is_refund = _IS_RETURN | (pl.col("refunded") & pl.col("ticket_number").is_not_null())
    rows.frame = rows.frame.with_columns(_SEATS.abs(), pl.when(is_refund).then(pl.col("fare").abs()).otherwise("fare"))
    rows.ignore((is_refund & (_BOOKED > _DEPARTS)).fill_null(False), "refunds after departure")


def _with_returns_negative(part: pl.DataFrame) -> pl.DataFrame:
    """A cancelled row is a return too if a live row sold its ticket. Each becomes negative seats on its own day."""
    is_cancelled = _CANCELLED.is_not_null()
    if part.select((is_cancelled & pl.col("ticket_number").is_not_null()).any()).item():
        ticket, is_live = [*_KEY, "ticket_number"], ~is_cancelled & ~_IS_RETURN
        sold_on = _BOOKED.filter(is_live).min()
        # Several live rows of one day are a party, and a cancelled one among them is a traveller of its own.
        follows_sale = (sold_on < _BOOKED) | ((sold_on == _BOOKED) & (is_live.sum() == 1))
        is_covered = (_SEATS * (is_cancelled & follows_sale)).cum_sum() <= _SEATS.filter(is_live).sum()
        is_refund = (is_cancelled & follows_sale & is_covered).over(ticket) & pl.col("ticket_number").is_not_null()
        part = part.with_columns(_IS_RETURN | is_refund.fill_null(False))
    if not part["is_return"].any():
        return part
    return part.with_columns(
        pl.col("is_undated") & ~_IS_RETURN,
        seats=pl.when(_IS_RETURN).then(-_SEATS).otherwise(_SEATS),
        booking_date=pl.when(_IS_RETURN).then(pl.coalesce(_CANCELLED, _BOOKED)).otherwise(_BOOKED),
        cancelled_date=pl.when(~_IS_RETURN).then(_CANCELLED),
    ).filter(_BOOKED <= _DEPARTS)


def _refuse_unsold_returns(log: pl.DataFrame) -> None:
    if not log["is_return"].any():
        return
    changes = pl.concat(
        [log.select(*_KEY, _SEATS, day=_BOOKED), log.select(*_KEY, -_SEATS, day=_CANCELLED).drop_nulls("day")]
    )
    days = changes.group_by(*_KEY, "day").agg(_SEATS.cast(pl.Int64).sum()).sort("day")
    if (short := days.filter(_SEATS.cum_sum().over(_KEY) < 0)).height:
        raise Invalid(
            f"By {short['day'][0]} the log has refunded more seats than it sold for a departure on "
            f"{short['departure_date'][0]}. Export the sales of those tickets too."
        )
