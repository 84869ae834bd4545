"""Every stored passenger, scored as of one day. Who is high value is settled here, and never by a posted batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from paxcast.data.trips import histories
from paxcast.loyalty.context import FeatureContext, active_model, resolve_day
from paxcast.platform import clock
from paxcast.platform.registry.schemas import ModelVersion
from paxcast.platform.store import derived, revisions
from paxcast.platform.store.memory import remember
from paxcast_models.passenger.columns import RFM
from paxcast_models.passenger.features import TRIP_COLUMNS, as_columns
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.model import PassengerModel, Scores

KEPT = "passenger scores"
_STANDARD_NEEDS = (*RFM, "days_since_first_trip")


@dataclass(frozen=True)
class Population:
    context: FeatureContext
    version: ModelVersion
    model: PassengerModel
    table: pl.DataFrame
    """A row per passenger in order of id: `passenger_id`, what a `ValueRule` needs, and the fields of `Scores`."""

    @cached_property
    def standard(self) -> ValueRule:
        return _standard(self.model, self.table)

    @cached_property
    def scores(self) -> Scores:
        return Scores(*(self.table[name].to_numpy() for name in Scores.__dataclass_fields__))

    @cached_property
    def ranking(self) -> NDArray[np.intp]:
        return self.scores.ranking()

    def find(self, passenger_ids: pl.Series) -> NDArray[np.intp]:
        """Each id's row, or -1."""
        stored = self.table["passenger_id"]
        if stored.is_empty():
            return np.full(len(passenger_ids), -1)
        rows = np.minimum(stored.search_sorted(passenger_ids).to_numpy().astype(np.intp), len(stored) - 1)
        return np.where((stored.gather(rows) == passenger_ids).to_numpy(), rows, -1)


def load(conn: Connection, as_of: date | None = None) -> Population:
    """From memory, else as the scoring job kept it, else worked out now.

    A process holds the usual day's population and one other, so that a look at the past does not displace it.
    """
    as_of = None if as_of and as_of == resolve_day(conn, None) else as_of
    name = f"{KEPT} of another day" if as_of else KEPT
    state = revisions.stamp(conn, "trips", "calendar", "models"), as_of, clock.today()
    return remember(conn, ("population", name), state, lambda: _assemble(conn, name, as_of))


def _assemble(conn: Connection, name: str, as_of: date | None) -> Population:
    (version, model), context = active_model(conn), FeatureContext.of(conn, as_of)

    def compute() -> pl.DataFrame:
        parts = list(feature_batches(conn, context))
        return tabulate(model, parts, lambda standard: [score_part(model, standard, part) for part in parts]).rechunk()

    return Population(
        context, version, model, derived.frame(conn, name, stamp(conn, context, version), compute).rechunk()
    )


def stamp(conn: Connection, context: FeatureContext, version: ModelVersion) -> str:
    return f"{revisions.stamp(conn, 'trips', 'calendar')} version={version.id} as_of={context.as_of}"


def feature_batches(
    conn: Connection, context: FeatureContext, shard: tuple[int, int] | None = None
) -> Iterator[pl.DataFrame]:
    """A feature row for each stored passenger in order of id, even for one whose trips are all still to come."""
    return map(context.features, histories.batches(conn, columns=list(TRIP_COLUMNS), shard=shard))


def score_part(model: PassengerModel, standard: ValueRule, features: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(vars(model.score(as_columns(features), standard)))


def tabulate(
    model: PassengerModel, parts: list[pl.DataFrame], score: Callable[[ValueRule], list[pl.DataFrame]]
) -> pl.DataFrame:
    """A population's table from its features. `score` gives `score_part` of each of the `parts`."""
    everyone = pl.concat(part.select("passenger_id", *_STANDARD_NEEDS) for part in parts)
    return everyone.hstack(pl.concat(score(_standard(model, everyone))))


def _standard(model: PassengerModel, everyone: pl.DataFrame) -> ValueRule:
    if not everyone["trips"].sum():
        return model.standard
    return ValueRule.fit(as_columns(everyone), model.settings.labels, model.settings.seed)
