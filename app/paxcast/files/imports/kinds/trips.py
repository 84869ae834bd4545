"""Trips: a row for each ticket or coupon."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import time

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from paxcast.data.trips import packing, service
from paxcast.data.validation import TRIPS
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.fields import DISCOUNTS
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.kinds.currencies import Currencies
from paxcast.files.imports.kinds.importer import Importer
from paxcast.files.imports.schemas import Kind, Options
from paxcast.files.imports.spool import Spool
from paxcast.platform import clock
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress, silent

_FARE, _TOTAL, _REFUNDED, _UNFLOWN = pl.col("fare"), pl.col("ticket_total"), pl.col("refunded"), pl.col("unflown")
_IS_GUEST = pl.col("passenger_id").is_null()
_IS_NO_TRIP = _REFUNDED | _UNFLOWN | _IS_GUEST
_HAS_ONLY_TICKET = pl.col("ticket_number").is_not_null() & pl.col("trip_id").is_null()
_OF_TRIP = ["passenger_id", "departure_date", "departure_time", "service", "origin", "destination"]
_ROUNDING = 0.05  # of the fares of a ticket's coupons
_COLUMNS = [*packing.SCHEMA, "refunded", "unflown", "ticket_number", "ticket_total", "row"]


class Trips(Importer):
    kind = Kind.TRIPS

    def __init__(self, options: Options, findings: Findings) -> None:
        super().__init__(options, findings)
        self._id_hashes: list[NDArray[np.uint64]] = []
        self._currencies = Currencies()
        self._has_totals = self._has_refunded_tickets = False
        self._tally: Counter[str] = Counter()

    def _read(self, rows: Batch) -> pl.DataFrame:
        _read_identity(rows)
        _read_details(rows)
        _read_fare(rows)
        rows.validate(TRIPS, excused=_IS_NO_TRIP)
        rows.frame = rows.finish()
        self._currencies.read(rows, unless=_IS_NO_TRIP)
        frame = rows.frame
        self._has_refunded_tickets |= frame.select((_REFUNDED & _HAS_ONLY_TICKET).any()).item()
        self._has_totals |= rows.has("ticket_total")
        self._id_hashes.append(frame["trip_id"].drop_nulls().hash().to_numpy())
        self._count_ids(frame)
        return frame.select(*_COLUMNS, "coupon_number").cast(dict.fromkeys(packing.NAMED, pl.Categorical))

    def store(self, conn: Connection, source: str, progress: Progress) -> Counter[str]:
        writer = service.Writer(conn, source)
        if possible := self._currencies.possible():
            writer.require_currency(possible)
        for part in self._parts(progress):
            if self.preview:
                self._show(part.remove(_IS_NO_TRIP).select(*packing.SCHEMA))
            writer.write(part)
        self._findings.ignored += writer.ignored
        self._findings.notes += writer.notes
        return writer.counts

    def frame(self) -> pl.DataFrame:
        self._currencies.possible()
        schema = pl.Schema({**packing.SCHEMA, "refunded": pl.Boolean(), "row": pl.Int64()})
        parts = (part.with_columns(_REFUNDED | _UNFLOWN).select(*schema).cast(schema) for part in self._parts(silent))
        return pl.concat([schema.to_frame(), *parts]).drop_nulls("passenger_id").sort("row").drop("row")

    def _parts(self, progress: Progress) -> Iterator[pl.DataFrame]:
        """The trips and refunds, with each passenger's in one part, and each `trip_id` once."""
        self._check_ids()
        if self._has_repeated_ids():
            self._regroup("trip_id", self._with_ids_once)
        if self._has_refunded_tickets:
            self._regroup("ticket_number", self._without_refunded_sales)
        if self._has_totals:
            self._regroup(
                "ticket_number" if "ticket_number" in self._layout.fields else "passenger_id", self._with_totals_shared
            )
        self._findings.refuse_faults()
        for part in self._grouped(pl.col("passenger_id"), progress):
            is_guest = _IS_GUEST & ~_REFUNDED & ~_UNFLOWN
            refunds, unflown, guests = part.select(_REFUNDED.sum(), _UNFLOWN.sum(), is_guest.sum()).row(0)
            self._findings.ignore(refunds, "refunded or void")
            self._findings.ignore(unflown, "not travelled")
            self._findings.ignore(guests, "no passenger id")
            if part["passenger_id"].has_nulls():
                part = part.remove(is_guest | (_IS_GUEST & pl.col("trip_id").is_null()))
            yield part.select(_COLUMNS).with_columns(_rounded("fare"), _rounded("discount"))

    def _regroup(self, key: str, revise: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        spool, self._spool = self._spool, Spool()
        for part in spool.grouped(pl.col(key)):
            self._spool.add(revise(part))

    def _has_repeated_ids(self) -> bool:
        hashes, self._id_hashes = np.concatenate([np.empty(0, np.uint64), *self._id_hashes]), []
        hashes.sort()
        return bool((hashes[1:] == hashes[:-1]).any())

    def _with_ids_once(self, part: pl.DataFrame) -> pl.DataFrame:
        """Of the rows with one `trip_id`, a refund prevails, then a trip that was made. Others must agree."""
        trip_id = pl.col("trip_id")
        is_repeated = trip_id.is_duplicated() & trip_id.is_not_null()
        repeated = part.filter(is_repeated).sort("row")
        distinct = repeated.filter(_REFUNDED.any().over(trip_id) == _REFUNDED)
        distinct = distinct.filter(_UNFLOWN.all().over(trip_id) == _UNFLOWN)
        distinct = distinct.remove((_REFUNDED | _UNFLOWN) & ~trip_id.is_first_distinct())
        distinct = distinct.unique(part.drop("row").columns, keep="first", maintain_order=True)
        self._findings.ignore(repeated.height - distinct.height, "repeated or superseded rows")
        field = "trip_id" if "trip_id" in self._layout.fields else "ticket_number"
        reason = "stands for different trips in different rows"
        if distinct["trip_id"].is_duplicated().any():
            advice = "If that is not the id of one passenger's trip, leave it out"
            self._findings.advise(Remedy(advice, "map", f"{self._layout.column(field)}="))
        return pl.concat([part.remove(is_repeated), self._without(distinct, trip_id.is_duplicated(), field, reason)])

    def _without_refunded_sales(self, part: pl.DataFrame) -> pl.DataFrame:
        """A refund takes back the trips of its ticket that agree with all that it says."""
        rows = part.filter(_HAS_ONLY_TICKET).select("ticket_number", "row", _REFUNDED, *_OF_TRIP)
        # Anything but a long number may be a kind of ticket, or be used again, so it holds for one passenger only.
        is_serial = pl.col("ticket_number").str.contains(r"\d{6}")
        rows = rows.with_columns(holder=pl.when(is_serial).then(pl.lit("")).otherwise("passenger_id"))
        refunds = rows.filter(_REFUNDED).drop("row").unique()
        pairs = rows.remove(_REFUNDED).join(refunds, ["ticket_number", "holder"])
        sales = pairs.filter((pl.col(name) == pl.col(f"{name}_right")).fill_null(True) for name in _OF_TRIP)
        self._findings.ignore(sales["row"].n_unique(), "repeated or superseded rows")
        return part.join(sales, "row", "anti", maintain_order="left")

    def _with_totals_shared(self, part: pl.DataFrame) -> pl.DataFrame:
        """Coupons share their ticket's total equally, or in proportion to their own fares if those exceed it."""
        if "ticket_number" not in self._layout.fields and "coupon_number" in self._layout.fields:
            # A passenger's rows with one total are the coupons of as many tickets as there are first coupons.
            alike = ["passenger_id", "ticket_total", "booking_date"]
            tickets = (pl.col("coupon_number") == "1").sum().over(alike).clip(1)
            part = part.with_columns(fare=_FARE.fill_null(_TOTAL * tickets / pl.len().over(alike)))
        ticket = pl.coalesce("ticket_number", pl.format("\n{}", "row"))
        reason = "differs between the coupons of a ticket"
        differs = _TOTAL.filter(_TOTAL > 0).n_unique().over(ticket) > 1
        rows, part = (
            part.height,
            self._without(part, differs & _FARE.is_null().any().over(ticket), "ticket_total", reason),
        )
        if part.height < rows:
            column = self._layout.column("ticket_total")
            self._findings.advise(Remedy("If the total is each coupon's own, say so", "map", f"{column}=fare"))
        # Coupon 2 shows that there is a coupon 1, even in a file that lacks it.
        last_coupon = pl.col("coupon_number").cast(pl.Int64, strict=False).replace_strict({2: 2, 3: 3, 4: 4}, default=1)
        coupons = pl.max_horizontal(pl.len().over(ticket), last_coupon.max().over(ticket))
        total, priced = _TOTAL.max().over(ticket), _FARE.sum().over(ticket)
        # One fare on every coupon, adding up to more than the total, is the whole ticket's before its taxes.
        is_repeated = (_FARE.n_unique().over(ticket) == 1) & (priced > total + _ROUNDING) & (total >= _FARE)
        total = pl.when(is_repeated).then(_FARE).otherwise(total)
        share = (total - priced).clip(0) / (coupons - _FARE.count().over(ticket))
        scaled = (
            pl.when(~differs & (total > 0) & (priced > total + _ROUNDING)).then(_FARE * total / priced).otherwise(_FARE)
        )
        is_shared = scaled.ne_missing(_FARE) | _FARE.is_null()  # so the store shares it with other files' coupons too
        part = part.with_columns(fare=scaled.fill_null(share), ticket_total=pl.when(is_shared).then(total))
        return self._without(part, _FARE.is_null() & ~_IS_NO_TRIP, "ticket_total", "has no value on any coupon")

    def _without(self, part: pl.DataFrame, is_faulty: pl.Expr, field: str, reason: str) -> pl.DataFrame:
        column, value = pl.lit(self._layout.column(field)), pl.col(field).cast(pl.String)
        self._findings.reject(part.filter(is_faulty).with_columns(column=column, value=value, reason=pl.lit(reason)))
        return part.remove(is_faulty)

    def _count_ids(self, frame: pl.DataFrame) -> None:
        ids = pl.col("passenger_id")
        long_ids = ids.filter(ids.str.len_bytes() > 16)
        counts = frame.select(
            long_ids=long_ids.str.contains("^[0-9]+$").sum(),
            rounded_ids=long_ids.unique().str.contains("^[0-9]{15}0+$").sum(),
            rounded_rows=long_ids.str.contains("^[0-9]{15}0+$").sum(),
            with_id=(ids.is_not_null() | _REFUNDED | _UNFLOWN).sum(),
        )
        self._tally.update(counts.row(0, named=True))

    def _check_ids(self) -> None:
        tally = self._tally
        if self._spool.rows and not tally["with_id"]:
            raise Invalid(f"No row has a passenger id in column {self._layout.column('passenger_id')}.")
        if tally["rounded_ids"] > 1 and tally["rounded_rows"] == tally["long_ids"]:
            raise Invalid(
                f"Every long id in column {self._layout.column('passenger_id')} ends in zeros after 15 digits: a "
                "spreadsheet has rounded them, which would merge different people. Export the column again as text."
            )


def _rounded(name: str) -> pl.Expr:
    """To the nine decimals that come back from a workbook, so that an export imports again unchanged."""
    return pl.when(pl.col(name) < 1e6).then(pl.col(name).round(9)).otherwise(name)


def _read_identity(rows: Batch) -> None:
    rows.read_status()
    rows.read("no_show")
    for field in ("passenger_id", "trip_id", "coupon_number"):
        rows.read(field)
    if placeholders := rows.layout.placeholder_ids:
        rows.frame = rows.frame.with_columns(pl.col("passenger_id").replace(placeholders, None))
    is_needed = rows.has("coupon_number") or rows.has("ticket_total")
    rows.read("ticket_number", excused=None if is_needed else pl.lit(True))
    rows.frame = rows.frame.with_columns(
        trip_id=pl.col("trip_id").fill_null(pl.col("ticket_number") + "/" + pl.col("coupon_number"))
    )
    rows.read("departure_date", excused=_IS_GUEST)
    status, is_past = pl.col("status"), pl.col("departure_date") < clock.today()
    is_unflown = status.is_in(["unsold", "no-show"]) | pl.col("no_show") | ((status == "open") & is_past)
    rows.frame = rows.frame.with_columns(unflown=is_unflown.fill_null(False) & ~_REFUNDED)
    rows.require("departure_date", unless=_IS_NO_TRIP)
    if rows.has("departure_time"):
        rows.read("departure_time", excused=_IS_GUEST)
    else:
        rows.read("departure_time", "time_in_date", source="departure_date", excused=_IS_GUEST)
        # Spreadsheets and databases write a plain date as midnight.
        rows.frame = rows.frame.with_columns(pl.col("departure_time").replace(time(), None))
    rows.read("service")
    rows.read_route()


def _read_details(rows: Batch) -> None:
    rows.read("cabin", "trip_cabin")
    discount = next(filter(rows.has, DISCOUNTS), "discount")
    parser = "percentage" if discount == "discount_percent" and discount in rows.layout.constants else ""
    rows.read("discount", parser, source=discount, excused=_IS_NO_TRIP)
    if discount == "discount_off":
        rows.derive("discount", discount, 1 - pl.col("discount"))
    rows.read("booking_date", excused=_IS_NO_TRIP)
    rows.read("birth_year", excused=_IS_NO_TRIP)
    born, travelled = pl.col("birth_year"), pl.col("departure_date").dt.year()
    latest_possible = travelled - (travelled - born) % 100
    rows.frame = rows.frame.with_columns(
        birth_year=pl.when(born < 100).then(latest_possible).otherwise(born).cast(pl.Int16)
    )


def _read_fare(rows: Batch) -> None:
    for field in ("fare", "ticket_total", "currency"):
        rows.read(field, excused=_IS_NO_TRIP)
    if rows.has("refund_amount"):
        rows.read("refund_amount", excused=_IS_NO_TRIP)
        price, amount = (
            pl.col("fare" if rows.has("fare") else "ticket_total"),
            pl.col("refund_amount").abs().fill_null(0),
        )
        is_whole = ((amount > 0) & (amount >= price)).fill_null(False)
        rows.frame = rows.frame.with_columns(
            pl.when(is_whole).then(price).otherwise(price - amount), _REFUNDED | is_whole, _UNFLOWN & ~is_whole
        )
    if not rows.has("ticket_total"):
        rows.require("fare", unless=_IS_NO_TRIP)
