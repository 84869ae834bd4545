"""Changing stored trips.

Every writer first bumps the "trips" revision, which holds a lock until it commits, so writers take turns.
"""

from collections import Counter
from collections.abc import Collection

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories, packing, tables
from paxcast.data.trips.matching import reconcile
from paxcast.data.validation import TRIPS
from paxcast.platform import audit
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk, revisions


class Writer:
    """Stores trips a part at a time. It `counts` them as `new`, `changed` or `unchanged`, and refunds as `removed`."""

    def __init__(self, conn: sa.Connection) -> None:
        revisions.bump(conn, "trips")
        self._conn, self._is_first_load = conn, histories.span(conn) is None
        self.counts: Counter[str] = Counter()

    def require_currency(self, possible: Collection[str]) -> None:
        """Fares are added up, so the stored ones must be in a currency that the new ones may be in."""
        known = set(self._conn.scalars(tables.currencies.delete().returning(tables.currencies.c.code)))
        known = set() if self._is_first_load else known or self._stated_currencies()
        if not (shared := (known or set(possible)).intersection(possible)):
            raise Invalid(
                f"These fares are in {' or '.join(sorted(possible))}, but the stored ones are in "
                f"{' or '.join(sorted(known))}, and fares in more than one currency cannot be added up. Convert them, "
                "or delete the stored trips."
            )
        self._conn.execute(tables.currencies.insert(), [{"code": code} for code in shared])

    def _stated_currencies(self) -> set[str]:
        stored = histories.batches(self._conn, columns=["currency"])
        return {code for part in stored for code in part["currency"].drop_nulls().unique()}

    def write(self, trips: pl.DataFrame) -> None:
        """Take `passenger_id`, `departure_date`, `fare` and any other columns of `packing.SCHEMA`.

        Each `trip_id` comes once, and all of a passenger's rows are in one part. A null leaves the stored value.
        A row whose `refunded` is true removes its trip, and needs nothing but a `trip_id`.
        """
        conn, refunded = self._conn, pl.col("refunded").fill_null(False) if "refunded" in trips else pl.lit(False)
        trips = TRIPS.validate(trips.with_columns(refunded=refunded), required=[])
        TRIPS.validate(trips.remove("refunded").select(TRIPS.required))
        trips = trips.select(*packing.SCHEMA, "refunded").cast(dict.fromkeys(packing.NAMED, pl.Categorical))
        incoming = packing.encode(conn, trips)
        sought = incoming.clear() if self._is_first_load else incoming
        passengers = pl.concat([sought["passenger_id"].drop_nulls(), _owners(conn, sought["trip_id"].drop_nulls())])
        before = histories.coded_of(conn, passengers).select(histories.COLUMNS)
        outcome = reconcile(before, incoming)
        _rewrite(conn, before, outcome.dropped, outcome.added)
        self.counts.update(outcome.counts)


def merge(conn: sa.Connection, trips: pl.DataFrame) -> Counter[str]:
    """Store one frame like those that `Writer` takes."""
    writer = Writer(conn)
    writer.write(trips)
    return writer.counts


def delete(conn: sa.Connection, wanted: Departures) -> int:
    """Forget the trips on a series or in a range of departures. Returns their number."""
    wanted.require_some("trips")
    revisions.bump(conn, "trips")
    conn.execute(tables.currencies.delete())  # the trips that go may be the only ones that named it
    doomed, deleted = histories.is_among(conn, wanted), 0
    for before in histories.coded_batches(conn):
        dropped = before.select(doomed).to_series()
        _rewrite(conn, before, dropped, before.clear())
        deleted += int(dropped.sum())
    audit.record(conn, "trips deleted", **wanted.model_dump(exclude_none=True), trips=deleted)
    return deleted


def erase(conn: sa.Connection, passenger_id: str) -> int:
    """Remove a passenger from every table of trips. Returns the number of their trips."""
    if "\0" in passenger_id:
        return 0
    revisions.bump(conn, "trips")
    before = histories.coded_of(conn, pl.Series([passenger_id]))
    _rewrite(conn, before, before["passenger_id"].is_not_null(), before.clear())
    return before.height


def _owners(conn: sa.Connection, trip_ids: pl.Series) -> pl.Series:
    """The passengers who now hold `trip_ids`, who are not always those that a correction names."""
    owners = tables.owners.c
    if trip_ids.is_empty():
        return trip_ids.alias("passenger_id")
    wanted = bulk.among(conn, trip_ids.sort().to_frame(), owners.trip_id)
    return bulk.read(conn, sa.select(owners.passenger_id).where(wanted))["passenger_id"]


def _rewrite(conn: sa.Connection, before: pl.DataFrame, dropped: pl.Series, added: pl.DataFrame) -> None:
    """Take the `dropped` rows out of the whole histories `before`, and put the `added` trips in."""
    removed = before.filter(dropped)
    touched = pl.concat([removed["passenger_id"], added["passenger_id"]]).unique().implode()
    kept = before.filter(~dropped & before["passenger_id"].is_in(touched))
    rows = packing.pack(pl.concat([kept, added.select(kept.columns)]))
    stored = rows["passenger_id"].is_in(before["passenger_id"].implode())
    bulk.insert(conn, tables.histories, rows.filter(~stored))
    bulk.upsert(conn, tables.histories, rows.filter(stored))
    _delete(conn, tables.histories.c.passenger_id, removed.join(rows, on="passenger_id", how="anti")["passenger_id"])

    link = ["trip_id", "passenger_id"]
    old_links, new_links = removed.select(link).drop_nulls(), added.select(link).drop_nulls()
    _delete(conn, tables.owners.c.trip_id, old_links.join(new_links, on=link, how="anti")["trip_id"])
    bulk.insert(conn, tables.owners, new_links.join(old_links, on=link, how="anti").sort("trip_id"))
    _recount_days(conn, removed, added)


def _delete(conn: sa.Connection, key: sa.Column[str], values: pl.Series) -> None:
    if not values.is_empty():
        conn.execute(key.table.delete().where(bulk.among(conn, values.unique().to_frame(), key)))


def _recount_days(conn: sa.Connection, removed: pl.DataFrame, added: pl.DataFrame) -> None:
    days, day = tables.days, pl.col("departure_date").cast(pl.Date)
    steps = pl.concat([removed.select(day, trips=-1), added.select(day, trips=1)]).cast({"trips": pl.Int64})
    stored = bulk.read(conn, sa.select(days).where(bulk.among(conn, steps.select(day.unique()), days.c.departure_date)))
    bulk.upsert(conn, days, pl.concat([stored, steps]).group_by("departure_date").sum())
    conn.execute(days.delete().where(days.c.trips == 0))
