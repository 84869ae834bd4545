"""Asking for jobs, following them and cancelling them."""

import uuid
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, delete, func, insert, select, true, update

from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, NotFound, TooMany
from paxcast.platform.jobs.schemas import UNFINISHED, JobRecord, JobSettings, Status
from paxcast.platform.jobs.tables import job_shards, jobs, uploads
from paxcast.platform.schemas import Page
from paxcast.platform.store.database import lock, scrub

MAX_UNFINISHED = 100


def submit(conn: Connection, settings: JobSettings, *, in_order: bool = False) -> JobRecord:
    """Queue a job, or join the unfinished one that has the same settings.

    Jobs that are `in_order` run one at a time, in the order of their commits, and join only the last of them.
    """
    lock(conn, "jobs")
    asked, waiting = settings.model_dump(mode="json"), unfinished(conn)
    joinable = ordered_ids(conn)[-1:] if in_order else [job.id for job in waiting]
    for job in waiting:
        if job.settings == asked and job.id in joinable:
            return job
    if len(waiting) >= MAX_UNFINISHED:
        raise TooMany(f"{MAX_UNFINISHED} jobs are waiting already. Try again when some have finished.")
    job_id = str(uuid.uuid4())
    after_the_last = [job.created_at + timedelta.resolution for job in waiting[-1:]]  # even if our clock is behind
    conn.execute(
        insert(jobs).values(
            id=job_id,
            kind=settings.kind,
            settings=asked,
            requested_by=audit.actor.get(),
            status=Status.QUEUED,
            attempts=0,
            progress=0.0,
            activity="Waiting for a worker",
            created_at=max([clock.now(), *after_the_last]),
            in_order=in_order,
        )
    )
    return get(conn, job_id)


def request(conn: Connection, settings: JobSettings) -> JobRecord:
    """`submit` as an admin's action."""
    job = submit(conn, settings)
    audit.record(conn, "job requested", job_id=job.id, settings=job.settings)
    return job


def get(conn: Connection, job_id: str) -> JobRecord:
    row = conn.execute(select(jobs).filter_by(id=job_id)).mappings().first()
    if row is None:
        raise NotFound("There is no such job.")
    return JobRecord(**row)


def list_jobs(conn: Connection, page: Page, kinds: Sequence[str] = ()) -> list[JobRecord]:
    """Newest first; of every kind unless some are named."""
    query = select(jobs).where(jobs.c.kind.in_(kinds) if kinds else true()).order_by(jobs.c.created_at.desc())
    return [JobRecord(**row) for row in conn.execute(query.limit(page.limit).offset(page.offset)).mappings()]


def unfinished(conn: Connection) -> list[JobRecord]:
    """Oldest first."""
    query = select(jobs).where(jobs.c.status.in_(UNFINISHED)).order_by(jobs.c.created_at)
    return [JobRecord(**row) for row in conn.execute(query).mappings()]


def ordered_ids(conn: Connection) -> list[str]:
    """The unfinished jobs that are `in_order`, oldest first."""
    query = select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED), jobs.c.in_order).order_by(jobs.c.created_at)
    return list(conn.scalars(query))


def count_by_status(conn: Connection) -> list[tuple[str, str, int]]:
    query = select(jobs.c.kind, jobs.c.status, func.count()).group_by(jobs.c.kind, jobs.c.status)
    return [(kind, status, count) for kind, status, count in conn.execute(query)]


def cancel(conn: Connection, job_id: str) -> JobRecord:
    if finish(conn, job_id, Status.CANCELLED):
        audit.record(conn, "job cancelled", job_id=job_id)
    job = get(conn, job_id)
    if job.status != Status.CANCELLED:
        raise Conflict(f"The job has already {job.status}.")
    return job


def finish(conn: Connection, job_id: str, status: Status, **outcome: object) -> bool:
    """End a job. False if it had ended already: whoever ends it first decides its outcome."""
    values = {"status": status, "activity": status.capitalize(), "finished_at": clock.now(), **outcome}
    ended = conn.execute(update(jobs).filter_by(id=job_id).where(jobs.c.status.in_(UNFINISHED)).values(values))
    conn.execute(delete(job_shards).filter_by(job_id=job_id))
    if conn.execute(delete(uploads).filter_by(job_id=job_id)).rowcount:
        scrub(conn)  # a file holds columns that are never imported, such as names
    return ended.rowcount == 1
