"""Running one job or one shard to its end, whatever goes wrong on the way."""

import pkgutil
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import Any, get_type_hints

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Table, delete, or_, select, update

from paxcast.platform import audit, clock, logs
from paxcast.platform.jobs import service
from paxcast.platform.jobs.context import Job, Kinds, Stopped
from paxcast.platform.jobs.schemas import UNFINISHED, Status
from paxcast.platform.jobs.tables import job_shards, jobs
from paxcast.platform.store import bulk, faults
from paxcast_models import codec
from paxcast_models.errors import PaxcastError

MAX_ATTEMPTS = 3


def run_job(job: Job, kinds: Kinds, lease_until: datetime | None = None) -> bool:
    """Run the job to its end and return True, unless it has ended already or a command holds its lease.

    Raises `Stopped` if interrupted, and one of `OUTAGES` if the database is lost; both leave the job unfinished.
    """
    with job.db.write() as conn:
        is_free = or_(jobs.c.leased_until.is_(None), jobs.c.leased_until < clock.now())
        started = (
            update(jobs)
            .where(jobs.c.id == job.id, jobs.c.status.in_(UNFINISHED), is_free)
            .values(status=Status.RUNNING, activity=job.activity, attempts=jobs.c.attempts + 1)
            .values(attempt=uuid.uuid4().hex, leased_until=lease_until)
        )
        if (row := conn.execute(started.returning(jobs)).first()) is None:
            return False
        conn.execute(delete(job_shards).filter_by(job_id=job.id))  # an earlier attempt's
    job.attempt = row.attempt
    audit.actor.set(row.requested_by)
    logs.event("job started", job_id=job.id, kind=row.kind, attempt=row.attempts)

    def finish(conn: Connection, status: Status, **outcome: object) -> None:
        if not conn.scalar(select(jobs.c.id).where(job.is_current()).with_for_update(key_share=True)):
            raise Stopped
        service.finish(conn, job.id, status, **outcome)

    def work() -> None:
        kind = kinds[row.kind]
        save = kind.run(job, kind.settings.model_validate(row.settings))
        with job.db.write() as conn:
            result = to_jsonable_python(save(conn), inf_nan_mode="null")
            finish(conn, Status.SUCCEEDED, progress=1.0, result=result)
        logs.event("job succeeded", job_id=job.id)

    def fail(conn: Connection, error: PaxcastError) -> None:
        finish(conn, Status.FAILED, **_failure(error))
        logs.event("job failed", job_id=job.id)

    _attempt(job, row.attempts, work, fail)
    return True


def run_shard(job: Job, shard_id: str) -> None:
    shard = update(job_shards).filter_by(id=shard_id, output=None, reason=None)
    with job.db.write() as conn:
        taken = shard.values(attempts=job_shards.c.attempts + 1).returning(*job_shards.c["function", "attempts"])
        if (row := conn.execute(taken).first()) is None:
            return
        ((bundle,),) = bulk.read_lists(conn, select(job_shards.c.input).filter_by(id=shard_id))
        job.attempt = conn.scalar(select(jobs.c.attempt).filter_by(id=job.id))

    def work() -> None:
        if not row.function.startswith("paxcast."):
            raise PaxcastError("A shard names a function that is not Paxcast's.")
        function = pkgutil.resolve_name(row.function)
        kind: Any = list(get_type_hints(function).values())[1]
        output = codec.encode([function(job, given) for given in codec.decode(bundle, list[kind])])
        with job.db.write() as conn:
            conn.execute(shard.values(output=output))
        logs.event("shard done", job_id=job.id)

    _attempt(job, row.attempts, work, lambda conn, error: conn.execute(shard.values(_failure(error))))


def hand_back(conn: Connection, table: Table, row_id: str) -> None:
    """Forget an attempt that a shutdown cut short: it says nothing against the job."""
    conn.execute(update(table).filter_by(id=row_id).values(attempts=table.c.attempts - 1))


def _failure(error: PaxcastError) -> dict[str, Any]:
    return {"reason": error.message, "remedies": to_jsonable_python(error.remedies)}


def _attempt(
    job: Job, number: int, work: Callable[[], None], fail: Callable[[Connection, PaxcastError], object]
) -> None:
    try:
        if number > MAX_ATTEMPTS:
            raise PaxcastError(
                f"Gave up after {MAX_ATTEMPTS} attempts, each of which lost its worker or the database. "
                "Check that the workers have enough memory."
            )
        work()
        return
    except Exception as error:
        if known := faults.explain(error):
            logs.event("storage failed", error, job_id=job.id, cause=known.message)
            failure: PaxcastError = known
        elif isinstance(error, faults.OUTAGES):
            raise
        elif isinstance(error, PaxcastError):
            failure = error
        else:
            logs.event("job crashed", error, job_id=job.id)
            failure = PaxcastError(f"Paxcast failed with {type(error).__name__}. The worker's log has the details.")
    with job.db.write() as conn:
        fail(conn, failure)
