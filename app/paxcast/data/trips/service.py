"""Changing stored trips."""

from collections import Counter
from collections.abc import Callable, Collection

import polars as pl
import sqlalchemy as sa

from paxcast.data import erased
from paxcast.data.changes import Change, Step, read_rows
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories, packing, refunds, tables
from paxcast.data.trips.reconciling import reconcile
from paxcast.data.validation import TRIPS
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk
from paxcast_models.errors import Remedy

_COLUMNS = packing.CODED.names()
_EXTRAS = pl.Schema(
    {"refunded": pl.Boolean, "unflown": pl.Boolean, "ticket_number": pl.String, "ticket_total": pl.Float64}
)
_REFUNDED = pl.col("refunded")


class Writer:
    """Stores one import a part at a time. It `counts` trips as `new`, `changed`, `unchanged` or `removed`."""

    def __init__(self, conn: sa.Connection, source: str = "") -> None:
        self.change = Change(conn, "trips", "import", source)
        self.counts: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()  # rows, by reason
        self._is_first_load, self._second_trips = not histories.count(conn), 0

    @property
    def notes(self) -> list[str]:
        note = (
            f"{self._second_trips:,} new trips fall on the day of another stored trip of their passenger. If they were "
            "meant to correct those, undo this import, and delete the wrong trips first."
        )
        return [note] if self._second_trips else []

    def require_currency(self, possible: Collection[str]) -> None:
        """Fares are added up, so the stored ones must be in a currency that the new ones may be in."""
        known = _forget_currencies(self.change)
        known = set() if self._is_first_load else known or self._stated_currencies()
        if not (shared := (known or set(possible)).intersection(possible)):
            raise Invalid(
                f"These fares are in {' or '.join(sorted(possible))}, but the stored ones are in "
                f"{' or '.join(sorted(known))}, and fares in more than one currency cannot be added up.",
                Remedy("Convert them, or delete the stored trips"),
            )
        self.change.write(tables.currencies, pl.DataFrame({"code": sorted(shared)}))

    def _stated_currencies(self) -> set[str]:
        stored = histories.batches(self.change.conn, columns=["currency"])
        return {code for part in stored for code in part["currency"].drop_nulls().unique()}

    def write(self, trips: pl.DataFrame) -> None:
        """Take the fields of `validation.TRIPS`, with each `trip_id` once and all of a passenger's rows in one part.

        A null leaves the stored value. A row that is `refunded` removes its trip for good, and one that is `unflown`
        until it comes again; either needs nothing but a `trip_id`. A row whose fare is a share of a ticket's total
        comes with that `ticket_number` and `ticket_total`.
        """
        conn, trips = self.change.conn, _validated(trips)
        allowed = erased.without(conn, trips)
        incoming = packing.encode(self.change, allowed)
        passengers, trip_ids = incoming["passenger_id"].drop_nulls(), incoming["trip_id"].drop_nulls()
        sought = passengers.clear() if self._is_first_load else pl.concat([passengers, _owners(conn, trip_ids)])
        before, refunded = histories.coded_of(conn, sought, _COLUMNS), refunds.of(conn, passengers, trip_ids)
        stored = [part.select(_COLUMNS).with_columns(refunded=part is refunded) for part in (before, refunded)]
        outcome = reconcile(pl.concat(stored), incoming)

        _rewrite(self.change, before, outcome.dropped[: before.height], outcome.added.remove(_REFUNDED))
        refunds.remove(self.change, refunded.filter(outcome.dropped[before.height :]))
        refunds.add(self.change, outcome.added.filter(_REFUNDED))
        self.counts.update(outcome.counts)
        self.ignored += {
            "of erased passengers": trips.height - allowed.height,
            "refunded before": outcome.refunded_before,
        }
        self._second_trips += outcome.second_trips


def merge(conn: sa.Connection, trips: pl.DataFrame, source: str = "") -> Counter[str]:
    """Store one frame like those that `Writer` takes."""
    writer = Writer(conn, source)
    writer.write(trips)
    return writer.counts


def count_by_day(conn: sa.Connection, wanted: Departures) -> pl.DataFrame:
    """The number of trips that `delete` would remove on each departure date."""
    doomed, day = histories.is_among(conn, wanted), pl.col("departure_date").cast(pl.Date)
    batches = histories.coded_batches(conn, ["departure_date", *packing.NAMED], wanted=wanted)
    return pl.concat([batch.filter(doomed).group_by(day).len("rows") for batch in batches])


def delete(change: Change, wanted: Departures) -> None:
    """Forget the trips on a series or in a range of departures, and the refunds among them."""
    _forget_currencies(change)  # the trips that go may be the only ones that named it
    doomed = histories.is_among(change.conn, wanted)
    for before in histories.coded_batches(change.conn, _COLUMNS, wanted=wanted):
        _rewrite(change, before, before.select(doomed).to_series(), before.clear())
    refunds.delete(change, doomed)


def revert(conn: sa.Connection, step: Step, _: int) -> None:
    """Undo a step on the table of histories."""
    before = histories.coded_of(conn, step.values("passenger_id"))
    step.revert(conn)
    # A trip that had moved between passengers may not have been taken from the second yet.
    _reindex(conn, before, histories.coded_of(conn, step.values("passenger_id")), bulk.upsert)


def erase(conn: sa.Connection, passenger_id: str) -> int:
    """Remove a passenger from every table of trips, beyond undoing. Returns the number of their trips."""
    before = histories.coded_of(conn, pl.Series([passenger_id]))
    for table in (tables.histories, tables.refunds):
        conn.execute(table.delete().filter_by(passenger_id=passenger_id))
    _reindex(conn, before, before.clear())
    return before.height


def _validated(trips: pl.DataFrame) -> pl.DataFrame:
    trips = trips.with_columns(pl.lit(None).alias(name) for name in _EXTRAS if name not in trips).cast(_EXTRAS)
    trips = TRIPS.validate(trips.with_columns(pl.col("refunded", "unflown").fill_null(False)), required=[])
    TRIPS.validate(trips.remove(_REFUNDED | pl.col("unflown")).select(TRIPS.required))
    return trips.select(*TRIPS.schema, *_EXTRAS).cast(dict.fromkeys(packing.NAMED, pl.Categorical))


def _forget_currencies(change: Change) -> set[str]:
    known = bulk.read(change.conn, sa.select(tables.currencies))
    change.remove(tables.currencies, known)
    return set(known["code"])


def _owners(conn: sa.Connection, trip_ids: pl.Series) -> pl.Series:
    """The passengers who now hold `trip_ids`, who are not always those that a correction names."""
    return read_rows(conn, tables.owners, trip_ids.sort().to_frame())["passenger_id"]


def _rewrite(change: Change, before: pl.DataFrame, dropped: pl.Series, added: pl.DataFrame) -> None:
    """Take the `dropped` rows out of the whole histories `before`, and put the `added` trips in."""
    removed = before.filter(dropped)
    is_touched = before["passenger_id"].is_in(
        pl.concat([removed["passenger_id"], added["passenger_id"]]).unique().implode()
    )
    rows = packing.pack(pl.concat([before.filter(is_touched & ~dropped), added.select(before.columns)]))
    stored = read_rows(change.conn, tables.histories, before.filter(is_touched).select("passenger_id").unique())
    change.write(tables.histories, rows, stored)
    change.remove(tables.histories, stored.join(rows, on="passenger_id", how="anti"))
    _reindex(change.conn, removed, added)


def _reindex(
    conn: sa.Connection,
    removed: pl.DataFrame,
    added: pl.DataFrame,
    write: Callable[[sa.Connection, sa.Table, pl.DataFrame], None] = bulk.insert,
) -> None:
    """Bring the owners of trip ids, and the number of trips on each day, into line with the histories."""
    owners, link = tables.owners, ["trip_id", "passenger_id"]
    old_links, new_links = removed.select(link).drop_nulls(), added.select(link).drop_nulls()
    conn.execute(owners.delete().where(bulk.among(conn, old_links.join(new_links, on=link, how="anti"), *owners.c)))
    write(conn, owners, new_links.join(old_links, on=link, how="anti").sort("trip_id"))

    days, day = tables.days, pl.col("departure_date").cast(pl.Date)
    steps = pl.concat([removed.select(day, trips=-1), added.select(day, trips=1)]).cast({"trips": pl.Int64})
    stored = read_rows(conn, days, steps.select(day.unique()))
    bulk.upsert(conn, days, pl.concat([stored, steps]).group_by("departure_date").sum())
    conn.execute(days.delete().where(days.c.trips == 0))
