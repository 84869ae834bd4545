"""Classifying stored passengers, trips that are sent along, and feature rows. All three give the same scores."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.loyalty import population
from paxcast.loyalty.classifications import UNKNOWN, Classifications, least_probability
from paxcast.loyalty.context import FeatureContext
from paxcast.loyalty.population import Population
from paxcast.loyalty.schemas import Flagging
from paxcast.platform import clock
from paxcast_models.passenger.features import Columns, as_columns
from paxcast_models.passenger.model import Scores


def everyone(conn: Connection, flagging: Flagging) -> Classifications:
    """Every stored passenger, in order of id."""
    stored = population.load(conn, flagging.as_of)
    return Classifications(stored, flagging, stored.context.as_of, stored.table["passenger_id"], stored.scores)


def by_id(conn: Connection, passenger_ids: list[str] | pl.Series, flagging: Flagging) -> Classifications:
    stored = population.load(conn, flagging.as_of)
    rows = stored.find(pl.Series(passenger_ids, dtype=pl.String))
    scores, known = Scores.blank(np.full(len(rows), UNKNOWN, np.int8)), np.flatnonzero(rows >= 0)
    for name, values in vars(stored.scores.take(rows[known])).items():
        getattr(scores, name)[known] = values
    return Classifications(stored, flagging, stored.context.as_of, passenger_ids, scores)


def by_trips(conn: Connection, trips: pl.DataFrame, flagging: Flagging) -> Classifications:
    """One classification per passenger, in order of first appearance. The trips are taken as their whole history.

    If they are newer than the stored ones, `as_of` moves on to the latest of them that is not in the future.
    """
    stored, day = population.load(conn, flagging.as_of), pl.col("departure_date")
    latest: date | None = trips.select(day.filter(day <= clock.today()).max()).item()
    as_of = stored.context.as_of if flagging.as_of else max(stored.context.as_of, latest or date.min)
    passengers = trips.select(pl.col("passenger_id").drop_nulls().unique(maintain_order=True))
    travelled = trips.remove("refunded")
    features = replace(stored.context, as_of=as_of).features(travelled)
    features = passengers.join(features, on="passenger_id", how="left", maintain_order="left")
    return _classify(stored, flagging, as_of, passengers.to_series(), as_columns(features))


def by_features(
    conn: Connection, passenger_ids: list[str] | pl.Series, rows: Columns, flagging: Flagging
) -> Classifications:
    """`rows` has all of the `FEATURES`, with NaN for what is unknown."""
    stored = population.load(conn, flagging.as_of)
    return _classify(stored, flagging, stored.context.as_of, passenger_ids, rows)


def feature_rows(conn: Connection, context: FeatureContext) -> Iterator[pl.DataFrame]:
    """What `by_features` takes, for everyone who had travelled by `context.as_of`."""
    return (part.filter(pl.col("lifetime_trips") > 0) for part in population.feature_batches(conn, context))


def _classify(
    stored: Population, flagging: Flagging, as_of: date, passenger_ids: list[str] | pl.Series, features: Columns
) -> Classifications:
    scores = stored.model.score(features, stored.standard, least_probability(stored, flagging))
    notes = tuple(
        f"{name} is unknown for {count:,} of those scored, and counts neither for nor against them."
        for name, count in stored.model.unknown_attributes(features, scores).items()
    )
    return Classifications(stored, flagging, as_of, passenger_ids, scores, notes)
