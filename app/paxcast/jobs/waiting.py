"""Seeing a job through from the command line."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from paxcast.jobs import presence, service
from paxcast.jobs.context import Job
from paxcast.jobs.schemas import UNFINISHED, JobRecord, JobSettings, Status
from paxcast.store.database import Database
from paxcast.terminal import progress_bar
from paxcast_models.errors import PaxcastError


def run(db: Database, settings: JobSettings) -> JobRecord:
    with db.write() as conn:
        job = service.request(conn, settings)
    return follow(db, job)


def follow(db: Database, job: JobRecord) -> JobRecord:
    """Wait, with a progress bar, until the job succeeds; otherwise raise its reason. Ctrl-C cancels it."""
    try:
        job = _await_end(db, job.id)
    except KeyboardInterrupt:
        with db.write() as conn:
            service.cancel(conn, job.id)
        raise
    if job.status != Status.SUCCEEDED:
        raise PaxcastError(job.reason or "The job was cancelled.")
    return job


def _await_end(db: Database, job_id: str) -> JobRecord:
    """With no worker alive, this process runs the job. Should one start and run it too, only the first to end saves."""
    own = Job(job_id, db)
    attempt: Future[None] | None = None
    with progress_bar() as progress, ThreadPoolExecutor(1) as pool:
        try:
            while True:
                fault = attempt.exception() if attempt and attempt.done() else None
                with db.read() as conn:
                    job, staffed = service.get(conn, job_id), presence.count_live(conn)
                if job.status not in UNFINISHED:
                    return job
                if fault:
                    raise fault
                if not (staffed or attempt):
                    from paxcast.jobs.running import run_job

                    attempt = pool.submit(run_job, own)
                progress(*((own.share, own.activity) if attempt else (job.progress, job.activity)))
                time.sleep(0.05)
        finally:
            own.stopped = True
