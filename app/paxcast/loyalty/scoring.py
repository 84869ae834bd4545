"""The job that scores every stored passenger, in shards, and keeps the result for every process."""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import Connection

from paxcast.data.trips import histories
from paxcast.loyalty import population
from paxcast.loyalty.context import FeatureContext, active_model
from paxcast.loyalty.schemas import Scoring
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import derived
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.model import PassengerModel
from paxcast_models.progress import stage

TRIPS_PER_SHARD = 500_000
_MOST_SHARDS = 8  # each of them passes over every passenger's key


@dataclass(frozen=True)
class Reading:
    context: FeatureContext
    shard: tuple[int, int]


@dataclass(frozen=True)
class Batch:
    version_id: int
    standard: ValueRule
    features: pl.DataFrame


def run(job: Job, _: Scoring) -> Save:
    """In two rounds, since the line between high and low depends on everyone's features."""
    with job.db.read() as conn:
        (version, model), context, started_from = active_model(conn), FeatureContext.of(conn, None), _stamp(conn)
        count = min(histories.count(conn) // TRIPS_PER_SHARD + 1, _MOST_SHARDS)
    readings = [Reading(context, (position, count)) for position in range(count)]
    parts = job.map(read_features, readings, "Working out features", stage(job.progress, 0, 0.6))

    def score(standard: ValueRule) -> list[pl.DataFrame]:
        batches = [Batch(version.id, standard, part.drop("passenger_id")) for part in parts]
        return job.map(score_batch, batches, "Scoring", stage(job.progress, 0.6, 1))

    table = population.tabulate(model, parts, score).sort("passenger_id")

    def save(conn: Connection) -> dict[str, object]:
        derived.discard(conn, population.KEPT)  # waits for an erasure, which the stamp then shows
        if kept := _stamp(conn) == started_from:
            derived.keep(conn, population.KEPT, started_from, table)
        return {"as_of": context.as_of, "model_version": version.id, "passengers": table.height, "kept": kept}

    return save


def read_features(job: Job, reading: Reading) -> pl.DataFrame:
    parts = []
    with job.db.read() as conn:
        for part in population.feature_batches(conn, reading.context, reading.shard):
            job.checkpoint()
            parts.append(part)
    return pl.concat(parts)


def score_batch(job: Job, batch: Batch) -> pl.DataFrame:
    with job.db.read() as conn:
        model = registry.load(conn, registry.get(conn, batch.version_id), PassengerModel)
    return population.score_part(model, batch.standard, batch.features)


def is_due(conn: Connection) -> bool:
    has_model = registry.active_id(conn, ModelKind.PASSENGERS) is not None
    return has_model and not derived.is_kept(conn, population.KEPT, _stamp(conn))


def _stamp(conn: Connection) -> str:
    return population.stamp(conn, FeatureContext.of(conn, None), active_model(conn)[0])


JOB = JobKind(Scoring, run, is_due)
