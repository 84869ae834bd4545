"""Classifying stored passengers, and trips or feature rows that are sent along. All three give the same scores."""

from dataclasses import replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data import dating
from paxcast.loyalty import scorer as scorers
from paxcast.loyalty import scores
from paxcast.loyalty.classifications import Classifications
from paxcast.loyalty.schemas import Flagging
from paxcast.loyalty.scorer import Scorer
from paxcast_models.passenger.features import Columns, as_columns
from paxcast_models.passenger.model import Scores

_SCORES = list(Scores.__dataclass_fields__)


def everyone(conn: Connection, flagging: Flagging) -> Classifications:
    """Every stored passenger, in order of id."""
    scorer = scorers.load(conn, flagging.as_of)
    return _stored(scorer, flagging, scores.everyone(conn, scorer, _SCORES))


def by_id(conn: Connection, passenger_ids: list[str] | pl.Series, flagging: Flagging) -> Classifications:
    scorer = scorers.load(conn, flagging.as_of)
    return _stored(scorer, flagging, scores.of(conn, scorer, pl.Series(passenger_ids, dtype=pl.String), _SCORES))


def by_trips(conn: Connection, trips: pl.DataFrame, flagging: Flagging) -> Classifications:
    """One classification per passenger, in order of first appearance. The trips are taken as their whole history.

    If they are newer than the stored ones, `as_of` moves on to their last day, booked trips and strays aside.
    """
    scorer = scorers.load(conn, flagging.as_of)
    if not flagging.as_of:
        _, latest = dating.span(trips["departure_date"]) or (date.min, date.min)
        scorer = replace(scorer, context=replace(scorer.context, as_of=max(scorer.context.as_of, latest)))
    passengers = trips.select(pl.col("passenger_id").drop_nulls().unique(maintain_order=True))
    features = scorer.context.from_trips(trips.remove("refunded"))
    features = passengers.join(features, on="passenger_id", how="left", maintain_order="left")
    return with_scorer(scorer, passengers.to_series(), as_columns(features), flagging)


def by_features(
    conn: Connection, passenger_ids: list[str] | pl.Series, features: Columns, flagging: Flagging
) -> Classifications:
    """`features` has all of the `FEATURES`, with NaN for what is unknown."""
    return with_scorer(scorers.load(conn, flagging.as_of), passenger_ids, features, flagging)


def by_table(conn: Connection, table: pl.DataFrame, flagging: Flagging) -> Classifications:
    """What `sent_tables.read_file` gave: ids, trips or feature rows."""
    if table.width == 1:
        return by_id(conn, table.to_series(), flagging)
    if "departure_date" in table:
        return by_trips(conn, table, flagging)
    return by_features(conn, table["passenger_id"], as_columns(table), flagging)


def with_scorer(
    scorer: Scorer, passenger_ids: list[str] | pl.Series, features: Columns, flagging: Flagging
) -> Classifications:
    found = scorer.model.score(features, scorer.rules, scorer.least_probability(flagging))
    notes = tuple(
        f"{name} is unknown for {count:,} of those scored, and counts neither for nor against them."
        for name, count in scorer.model.unknown_attributes(features, found).items()
    )
    return Classifications(scorer, flagging, passenger_ids, found, notes)


def _stored(scorer: Scorer, flagging: Flagging, rows: pl.DataFrame) -> Classifications:
    unflagged = rows.with_columns(pl.col("segment").replace("potential_high", "low"))
    return Classifications(scorer, flagging, rows["passenger_id"], Scores.from_frame(unflagged))
