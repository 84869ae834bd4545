"""Waiting for a job, and running it in this process if no worker is alive."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import update

from paxcast.platform import clock
from paxcast.platform.jobs import heartbeats, service
from paxcast.platform.jobs.context import Job, JobKind, Kinds, S, Stopped
from paxcast.platform.jobs.running import run_job
from paxcast.platform.jobs.schemas import UNFINISHED, JobRecord, Status
from paxcast.platform.jobs.tables import jobs
from paxcast.platform.store.database import OUTAGES, Database
from paxcast.platform.terminal import progress_bar
from paxcast_models.progress import Progress, silent

POLL_SECONDS = 0.05
LEASE = timedelta(seconds=15)  # for which others leave a job to the command that runs it; renewed as it works


def run(db: Database, kind: JobKind[S], settings: S) -> JobRecord:
    with db.write() as conn:
        job = service.request(conn, settings)
    return follow(db, job, {kind.name: kind})


def refresh(db: Database, *kinds: JobKind[Any]) -> None:
    """Run those of `kinds` that are due, in turn, as workers do unasked. Hold no connection meanwhile."""
    for kind in kinds:
        for _ in range(2):  # the first may join a run that began before the latest change
            with db.read() as conn:
                if not (kind.is_due and kind.is_due(conn)):
                    break
            with db.write() as conn:
                job = service.submit(conn, kind.settings())
            follow(db, job, {kind.name: kind})


def follow(db: Database, job: JobRecord, kinds: Kinds) -> JobRecord:
    """Wait, with a progress bar, until the job succeeds; otherwise raise its reason. Ctrl-C cancels it."""
    try:
        with progress_bar() as progress:
            job = await_end(db, job.id, kinds, progress)
    except KeyboardInterrupt:
        with db.write() as conn:
            service.cancel(conn, job.id)
        raise
    if job.status != Status.SUCCEEDED:
        raise job.failure()
    return job


def await_end(db: Database, job_id: str, kinds: Kinds, progress: Progress = silent) -> JobRecord:
    """The job once it has ended, however it did."""
    while True:
        with db.read() as conn:
            job, live_workers = service.get(conn, job_id), heartbeats.count_live(conn)
        if job.status not in UNFINISHED:
            return job
        progress(job.progress, job.activity)
        if live_workers or not _run_here(Job(job_id, db), kinds, progress):
            time.sleep(POLL_SECONDS)


def _run_here(job: Job, kinds: Kinds, progress: Progress) -> bool:
    """Whether this process ended the job. It does not if another holds the lease, or cancels the job."""
    renewed = clock.now()
    with ThreadPoolExecutor(1) as pool:
        attempt: Future[bool] = pool.submit(run_job, job, kinds, renewed + LEASE)
        try:
            while True:
                with suppress(TimeoutError):
                    return not isinstance(attempt.exception(POLL_SECONDS), Stopped) and attempt.result()
                progress(job.share, job.activity)
                if job.attempt and clock.now() > renewed + LEASE / 10:
                    renewed = clock.now()
                    with suppress(*OUTAGES), job.db.write() as conn:
                        state = {"leased_until": renewed + LEASE, "progress": job.share, "activity": job.activity}
                        job.stopped = not conn.execute(update(jobs).where(job.is_current()).values(state)).rowcount
        finally:
            job.stopped = True
