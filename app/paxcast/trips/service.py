"""Changing stored trips.

Every writer first bumps the "trips" revision, which holds a lock until it commits, so writers take turns.
"""

from collections import Counter
from datetime import date

import polars as pl
import sqlalchemy as sa

from paxcast.errors import Invalid
from paxcast.sales.series import fold
from paxcast.store import bulk, revisions
from paxcast.trips import histories, packing, tables
from paxcast.trips.matching import reconcile


def merge(conn: sa.Connection, trips: pl.DataFrame) -> Counter[str]:
    """Store `trips`, counting them as `new`, `changed` or `unchanged`, and the stored ones that they have `removed`.

    The frame has `passenger_id`, `departure_date`, `fare` and any other columns of `packing.SCHEMA`, and holds each
    `trip_id` once. A row whose `refunded` is true removes its trip, and needs nothing but a `trip_id`. A null leaves
    the stored value. A file that is merged in several parts keeps each passenger in one of them.
    """
    revisions.bump(conn, "trips")
    schema = {**packing.SCHEMA, "refunded": pl.Boolean()}
    trips = trips.select(
        (pl.col(name) if name in trips else pl.lit(None)).cast(dtype).alias(name) for name, dtype in schema.items()
    )
    _require_one_currency(conn, trips["currency"])
    incoming = packing.encode(conn, trips.with_columns(pl.col("refunded").fill_null(False)))
    passengers = pl.concat([incoming["passenger_id"].drop_nulls(), _owners(conn, incoming["trip_id"].drop_nulls())])
    before = histories.coded_of(conn, passengers).select(histories.COLUMNS)
    outcome = reconcile(before, incoming)
    _rewrite(conn, before, outcome.dropped, outcome.added)
    return outcome.counts


def delete(conn: sa.Connection, first: date | None, last: date | None) -> int:
    """Forget the trips that depart from `first` to `last`. Returns their number."""
    if first is None and last is None:
        raise Invalid("Say which trips to delete: give the first or last departure date.")
    revisions.bump(conn, "trips")
    doomed = pl.col("departure_date").cast(pl.Date).is_between(first or date.min, last or date.max)
    deleted = 0
    for before in histories.coded_batches(conn):
        dropped = before.select(doomed).to_series()
        _rewrite(conn, before, dropped, before.clear())
        deleted += int(dropped.sum())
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


def _require_one_currency(conn: sa.Connection, currencies: pl.Series) -> None:
    """Fares are added up, so new trips must be in the currency of the stored ones."""
    names = tables.names.c
    for currency in currencies.drop_nulls().unique():
        others = sa.select(names.id).where(names.key.like("currency:%"), names.key != f"currency:{fold(currency)}")
        if conn.scalar(others.limit(1)) is None:
            continue
        # A name outlives its trips, so look for one that is still stored.
        for stored in histories.batches(conn, columns=["currency"]):
            if other := next(
                (name for name in stored["currency"].drop_nulls().unique() if fold(name) != fold(currency)), None
            ):
                raise Invalid(
                    f"These fares are in {currency}, but the stored ones are in {other}, and fares in two currencies "
                    f"cannot be added up. Convert them to {other}, or delete the stored trips first."
                )
