"""Seeing a job through from the command line."""

import time
from contextlib import ExitStack

from paxcast.jobs import presence, service
from paxcast.jobs.schemas import UNFINISHED, JobRecord, JobSettings, Status
from paxcast.store.database import Database
from paxcast.terminal import progress_bar
from paxcast_models.errors import PaxcastError


def run(db: Database, settings: JobSettings) -> JobRecord:
    with db.write() as conn:
        job = service.request(conn, settings)
    return follow(db, job)


def follow(db: Database, job: JobRecord) -> JobRecord:
    """Wait, with a progress bar, until the job succeeds; otherwise raise its reason. Ctrl-C cancels it.

    If no worker is running, this process does the work.
    """
    with ExitStack() as stack:
        progress, helping = stack.enter_context(progress_bar()), False
        try:
            while job.status in UNFINISHED:
                with db.read() as conn:
                    job, unstaffed = service.get(conn, job.id), not presence.count_live(conn, resident_only=True)
                if unstaffed and not helping:
                    from paxcast.jobs.worker import working

                    stack.enter_context(working(db, resident=False))
                    helping = True
                progress(job.progress, job.activity)
                time.sleep(0.05)
        except KeyboardInterrupt:
            with db.write() as conn:
                service.cancel(conn, job.id)
            raise
    if job.status != Status.SUCCEEDED:
        raise PaxcastError(job.reason or "The job was cancelled.")
    return job
