"""Trips: a row for each ticket or coupon."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from paxcast.data.trips import packing, service
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.layout import Layout
from paxcast.files.imports.schemas import Options
from paxcast.files.imports.spool import Spool
from paxcast.files.imports.values import words
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress

_FARE, _TOTAL, _REFUNDED = pl.col("fare"), pl.col("ticket_total"), pl.col("refunded")
_IS_GUEST = pl.col("passenger_id").is_null()
_IS_NO_TRIP = _REFUNDED | _IS_GUEST
_COLUMNS = [*packing.SCHEMA, "refunded", "row"]
_TICKET = ["ticket_number", "coupon_number", "ticket_total"]


class Trips:
    def __init__(self, _: Options, findings: Findings) -> None:
        self._findings, self._spool, self._layout = findings, Spool(), Layout(())
        self._id_hashes: list[NDArray[np.uint64]] = []
        self._currencies: set[str] = set()
        self._has_totals = self._has_times = False
        self._tally: Counter[str] = Counter()

    def add(self, rows: Batch) -> None:
        self._layout = rows.layout
        _read_identity(rows)
        _read_details(rows)
        _read_fare(rows)
        frame = rows.finish()
        trips = frame.lazy().remove(_IS_NO_TRIP)
        self._currencies.update(
            trips.select(pl.col("currency").append(pl.col("sign")).drop_nulls().unique()).collect().to_series()
        )
        self._has_totals |= rows.has("ticket_total")
        # Spreadsheets and databases write a plain date as midnight.
        self._has_times |= rows.has("departure_time") or (frame["departure_time"].cast(pl.Int64) > 0).any()
        self._id_hashes.append(frame["trip_id"].drop_nulls().hash().to_numpy())
        self._count_anomalies(frame)
        self._spool.add(frame.select(*_COLUMNS, *_TICKET).cast(dict.fromkeys(packing.NAMED, pl.Categorical)))

    def store(self, conn: Connection, progress: Progress) -> Counter[str]:
        writer, done = service.Writer(conn), 0
        if possible := self._possible_currencies():
            writer.require_currency(possible)
        for part in self.parts():
            progress(done / self._spool.rows, "Storing")
            writer.write(part)
            done += part.height
        return writer.counts

    def parts(self) -> Iterator[pl.DataFrame]:
        """The trips and refunds, with each passenger's in one part, and each `trip_id` once."""
        self._possible_currencies()
        self._check_anomalies()
        if self._has_repeated_ids():
            self._regroup("trip_id", self._deduplicated)
        if self._has_totals:
            self._regroup("ticket_number", self._with_totals_shared)
        self._findings.refuse_faults()
        for part in self._spool.grouped(pl.col("passenger_id")):
            refunds, guests = part.select(_REFUNDED.sum(), (_IS_GUEST & ~_REFUNDED).sum()).row(0)
            self._findings.ignore(refunds, "refunded or void")
            self._findings.ignore(guests, "no passenger id")
            part = part.remove(_IS_GUEST & (~_REFUNDED | pl.col("trip_id").is_null())) if refunds or guests else part
            clock = pl.when(self._has_times).then("departure_time").alias("departure_time")
            yield part.select(_COLUMNS).with_columns(clock, _rounded("fare"), _rounded("discount"))

    def _regroup(self, key: str, revise: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        spool, self._spool = self._spool, Spool()
        for part in spool.grouped(pl.col(key)):
            self._spool.add(revise(part))

    def _has_repeated_ids(self) -> bool:
        hashes, self._id_hashes = np.concatenate([np.empty(0, np.uint64), *self._id_hashes]), []
        hashes.sort()
        return bool((hashes[1:] == hashes[:-1]).any())

    def _deduplicated(self, part: pl.DataFrame) -> pl.DataFrame:
        """Of the rows with one `trip_id`, a refund prevails. Otherwise they must agree."""
        trip_id = pl.col("trip_id")
        is_repeated = trip_id.is_duplicated() & trip_id.is_not_null()
        repeated = part.filter(is_repeated).sort("row")
        distinct = repeated.filter(_REFUNDED.any().over(trip_id) == _REFUNDED)
        distinct = distinct.remove(_REFUNDED & ~trip_id.is_first_distinct())
        distinct = distinct.unique(part.drop("row").columns, keep="first", maintain_order=True)
        self._findings.ignore(repeated.height - distinct.height, "repeated or superseded rows")
        field = "trip_id" if "trip_id" in self._layout.fields else "ticket_number"
        reason = "stands for different trips in different rows"
        if distinct["trip_id"].is_duplicated().any():
            advice = "If that is not the id of one passenger's trip, leave it out"
            self._findings.advise(Remedy(advice, "map", f"{self._layout.column(field)}="))
        return pl.concat([part.remove(is_repeated), self._without(distinct, trip_id.is_duplicated(), field, reason)])

    def _with_totals_shared(self, part: pl.DataFrame) -> pl.DataFrame:
        """Coupons share their ticket's total equally, or in proportion to their own fares if those exceed it."""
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
        share = (total - priced).clip(0) / (coupons - _FARE.count().over(ticket))
        scaled = pl.when(~differs & (total > 0) & (priced > total + 0.05)).then(_FARE * total / priced).otherwise(_FARE)
        part = part.with_columns(fare=scaled.fill_null(share))
        return self._without(part, _FARE.is_null() & ~_IS_NO_TRIP, "ticket_total", "has no value on any coupon")

    def _without(self, part: pl.DataFrame, is_faulty: pl.Expr, field: str, reason: str) -> pl.DataFrame:
        column, value = pl.lit(self._layout.column(field)), pl.col(field).cast(pl.String)
        self._findings.reject(part.filter(is_faulty).with_columns(column=column, value=value, reason=pl.lit(reason)))
        return part.remove(is_faulty)

    def _possible_currencies(self) -> set[str]:
        """What all of the file's codes and signs can stand for. Empty if it has none."""
        meanings = [words.currencies_named(sign) or {sign} for sign in self._currencies]
        if meanings and not set.intersection(*meanings):
            raise Invalid(
                f"The fares are in more than one currency ({', '.join(sorted(self._currencies)[:10])}), and cannot be "
                "added up. Convert them to one currency."
            )
        return set.intersection(*meanings) if meanings else set()

    def _count_anomalies(self, frame: pl.DataFrame) -> None:
        ids = pl.col("passenger_id")
        long_ids = ids.filter(ids.str.len_bytes() > 16)
        counts = frame.select(
            long_ids=long_ids.str.contains("^[0-9]+$").sum(),
            rounded_ids=long_ids.unique().str.contains("^[0-9]{15}0+$").sum(),
            rounded_rows=long_ids.str.contains("^[0-9]{15}0+$").sum(),
            with_id=(ids.is_not_null() | _REFUNDED).sum(),
            discounts=pl.col("discount").count(),
            zero_discounts=(pl.col("discount") == 0).sum(),
        )
        self._tally.update(counts.row(0, named=True))

    def _check_anomalies(self) -> None:
        tally = self._tally
        if self._spool.rows and not tally["with_id"]:
            raise Invalid(f"No row has a passenger id in column {self._layout.column('passenger_id')}.")
        if tally["rounded_ids"] > 1 and tally["rounded_rows"] == tally["long_ids"]:
            raise Invalid(
                f"Every long id in column {self._layout.column('passenger_id')} ends in zeros after 15 digits: a "
                "spreadsheet has rounded them, which would merge different people. Export the column again as text."
            )
        if tally["zero_discounts"] > tally["discounts"] / 5:
            self._findings.notes.append(
                "Many discounts are 0. A discount is read as the share of the full fare paid, so 0 is a free trip."
            )


def _rounded(name: str) -> pl.Expr:
    """To the nine decimals that come back from a workbook, so that an export imports again unchanged."""
    return pl.when(pl.col(name) < 1e6).then(pl.col(name).round(9)).otherwise(name)


def _read_identity(rows: Batch) -> None:
    rows.read_refunds(["refunded", "no-show"])
    for field in ("passenger_id", "trip_id", "coupon_number"):
        rows.read(field)
    is_needed = rows.has("coupon_number") or rows.has("ticket_total")
    rows.read("ticket_number", excused=None if is_needed else pl.lit(True))
    rows.frame = rows.frame.with_columns(
        trip_id=pl.col("trip_id").fill_null(pl.col("ticket_number") + "/" + pl.col("coupon_number"))
    )
    rows.read("departure_date", excused=_IS_GUEST)
    rows.require("departure_date", unless=_IS_NO_TRIP)
    if rows.has("departure_time"):
        rows.read("departure_time", excused=_IS_GUEST)
    else:
        rows.read("departure_time", "time_in_date", source="departure_date", excused=_IS_GUEST)
    rows.read("service")
    rows.read_route()


def _read_details(rows: Batch) -> None:
    rows.read("cabin", "trip_cabin")
    discount = "discount_percent" if rows.has("discount_percent") else "discount"
    rows.read("discount", discount, source=discount, excused=_IS_NO_TRIP)
    rows.read("booking_date", excused=_IS_NO_TRIP)
    rows.read("birth_year", excused=_IS_NO_TRIP)
    born, travelled = pl.col("birth_year"), pl.col("departure_date").dt.year()
    latest_possible = travelled - (travelled - born) % 100
    rows.frame = rows.frame.with_columns(
        birth_year=pl.when(born < 100).then(latest_possible).otherwise(born).cast(pl.Int16)
    )
    rows.reject((born > travelled) & ~_IS_NO_TRIP, "birth_year", "is after the trip")


def _read_fare(rows: Batch) -> None:
    for field in ("fare", "ticket_total", "currency"):
        rows.read(field, excused=_IS_NO_TRIP)
    rows.read("sign", source="fare" if rows.has("fare") else "ticket_total", excused=pl.lit(True))
    if not rows.has("ticket_total"):
        rows.require("fare", unless=_IS_NO_TRIP)
