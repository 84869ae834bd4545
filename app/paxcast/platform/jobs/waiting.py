"""Running a job, or waiting for a worker to, from the command line."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from paxcast.platform.jobs import heartbeats, service
from paxcast.platform.jobs.context import Job, JobKind, Kinds, S
from paxcast.platform.jobs.running import run_job
from paxcast.platform.jobs.schemas import UNFINISHED, JobRecord, Status
from paxcast.platform.store.database import Database
from paxcast.platform.terminal import progress_bar


def run(db: Database, kind: JobKind[S], settings: S) -> JobRecord:
    with db.write() as conn:
        job = service.request(conn, settings)
    return follow(db, job, {kind.name: kind})


def follow(db: Database, job: JobRecord, kinds: Kinds) -> JobRecord:
    """Wait, with a progress bar, until the job succeeds; otherwise raise its reason. Ctrl-C cancels it."""
    try:
        job = _await_end(db, job.id, kinds)
    except KeyboardInterrupt:
        with db.write() as conn:
            service.cancel(conn, job.id)
        raise
    if job.status != Status.SUCCEEDED:
        raise job.failure()
    return job


def _await_end(db: Database, job_id: str, kinds: Kinds) -> JobRecord:
    """With no worker alive, this process runs the job. Should one start and run it too, only the first to end saves."""
    own = Job(job_id, db)
    attempt: Future[None] | None = None
    with progress_bar() as progress, ThreadPoolExecutor(1) as pool:
        try:
            while True:
                fault = attempt.exception() if attempt and attempt.done() else None
                with db.read() as conn:
                    job, live_workers = service.get(conn, job_id), heartbeats.count_live(conn)
                if job.status not in UNFINISHED:
                    return job
                if fault:
                    raise fault
                if not (live_workers or attempt):
                    attempt = pool.submit(run_job, own, kinds)
                progress(*((own.share, own.activity) if attempt else (job.progress, job.activity)))
                time.sleep(0.05)
        finally:
            own.stopped = True
