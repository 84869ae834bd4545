"""The job that scores every stored passenger. Each shard's worker writes its own rows."""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from paxcast.data.features import rows as stored_rows
from paxcast.data.trips import histories
from paxcast.loyalty import scorer, scores, tables
from paxcast.loyalty.context import FeatureContext, Shard
from paxcast.loyalty.schemas import Scoring
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.jobs.schemas import Status
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import bulk, revisions
from paxcast_models import codec
from paxcast_models.passenger.columns import RFM
from paxcast_models.passenger.labels import ValueRules
from paxcast_models.passenger.model import PassengerModel
from paxcast_models.progress import stage

ROWS_PER_SHARD = 500_000  # trips or feature rows
_MOST_SHARDS = 16  # each of them passes over every passenger's key


@dataclass(frozen=True)
class Part:
    context: FeatureContext
    shard: Shard
    run_id: int = 0


def run(job: Job, _: Scoring) -> Save:
    """In two rounds, since the line between high and low depends on everyone."""
    with job.db.read() as conn:
        version, context, stamp = scorer.active_version(conn), FeatureContext.of(conn, None), scorer.stamp(conn)
        model = registry.load(conn, version, PassengerModel)
        count = min((histories.count(conn) + sum(stored_rows.days(conn).values())) // ROWS_PER_SHARD + 1, _MOST_SHARDS)
    shards = [(position, count) for position in range(count)]
    parts = [Part(context, shard) for shard in shards]
    everyone = job.map(read_rfm, parts, "Working out who is high value", stage(job.progress, 0, 0.2))
    rules = codec.encode(scorer.fit_rules(model, pl.concat(everyone, how="vertical_relaxed")))

    with job.write() as conn:
        _delete_runs(conn, ~tables.runs.c.is_current)
        started = {"stamp": stamp, "as_of": context.as_of, "model_version": version.id, "rules": rules, "totals": []}
        run_id = conn.execute(
            insert(tables.runs).values(is_current=False, **started).returning(tables.runs.c.id)
        ).scalar_one()
    parts = [Part(context, shard, run_id) for shard in shards]
    totals = pl.concat(job.map(write_scores, parts, "Scoring", stage(job.progress, 0.2, 1))).group_by("segment").sum()
    with job.write() as conn:
        if conn.dialect.name == "postgresql":  # whose planner would take the new run for a handful of rows
            conn.exec_driver_sql(f"ANALYZE {tables.scores.name} (run_id, high, chance, at_stake, list, flagged)")

    def save(conn: Connection) -> dict[str, object]:
        revisions.bump(conn, scorer.TOPIC)
        is_ours = tables.runs.c.id == run_id
        if kept := scorer.stamp(conn) == stamp:  # or else the shards may have seen different data
            conn.execute(update(tables.runs).where(is_ours).values(is_current=True, totals=totals.to_dicts()))
        _delete_runs(conn, ~is_ours if kept else is_ours)
        passengers = int(totals["passengers"].sum())
        return {"as_of": context.as_of, "model_version": version.id, "passengers": passengers, "kept": kept}

    return save


def read_rfm(job: Job, part: Part) -> pl.DataFrame:
    with job.db.read() as conn:
        return part.context.rfm(conn, part.shard)


def write_scores(job: Job, part: Part) -> pl.DataFrame:
    """Returns the shard's `segment_totals`."""
    totals = []
    with job.db.read() as conn:
        run = conn.execute(select(tables.runs).filter_by(id=part.run_id)).one()
        model = registry.load(conn, registry.get(conn, run.model_version), PassengerModel)
        using = scorer.Scorer(part.context, run.model_version, model, codec.decode(run.rules, ValueRules))
        for features in part.context.batches(conn, part.shard):
            scored = scores.score(using, features)
            with job.write() as writing:
                bulk.upsert(writing, tables.scores, scored.with_columns(run_id=part.run_id))
            totals.append(scores.segment_totals(scored))
    return pl.concat(totals)


def is_due(conn: Connection) -> bool:
    if registry.active_id(conn, ModelKind.PASSENGERS) is None:
        return False
    return conn.scalar(select(tables.runs.c.id).filter_by(is_current=True, stamp=scorer.stamp(conn))) is None


def forget(conn: Connection, passenger_id: str, stamp_before: str, stamp_after: str) -> None:
    """Take an erased passenger out of the kept scores. If those were up to date before the erasure, they still are."""
    revisions.bump(conn, scorer.TOPIC)  # first, as a job that is saving does
    for job in jobs.unfinished(conn):
        if job.kind == JOB.name:  # it may yet write their scores; the workers will ask for another
            jobs.finish(conn, job.id, Status.CANCELLED)
    for run in conn.execute(select(*tables.runs.c["id", "totals"])).all():
        theirs = {"run_id": run.id, "passenger_id": passenger_id}
        gone = scores.segment_totals(bulk.read(conn, select(*tables.scores.c["segment", *RFM]).filter_by(**theirs)))
        conn.execute(delete(tables.scores).filter_by(**theirs))
        changes = [pl.DataFrame(run.totals, scores.TOTALS), gone.with_columns(-pl.col(pl.Float64))]
        totals = pl.concat(changes).group_by("segment").sum().filter(pl.col("passengers") > 0).to_dicts()
        restamped = func.replace(tables.runs.c.stamp, f"{stamp_before} ", f"{stamp_after} ")
        conn.execute(update(tables.runs).filter_by(id=run.id).values(totals=totals, stamp=restamped))


def _delete_runs(conn: Connection, condition: ColumnElement[bool]) -> None:
    for run_id in conn.scalars(delete(tables.runs).where(condition).returning(tables.runs.c.id)).all():
        conn.execute(delete(tables.scores).filter_by(run_id=run_id))


JOB = JobKind(Scoring, run, is_due)
