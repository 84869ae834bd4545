"""`paxcast jobs` and `paxcast worker`."""

import logging
import os
import signal
import sys
import threading
from typing import Annotated

import typer

from paxcast.terminal import print_table, reading, writing

jobs = typer.Typer(help="List and cancel background jobs.")


@jobs.command("list")
def list_jobs(limit: int = 20) -> None:
    """List the jobs, newest first."""
    from paxcast.jobs import service
    from paxcast.schemas import Page

    with reading() as conn:
        found = service.list_jobs(conn, Page(limit=limit))
    print_table(found, "id", "kind", "status", "progress", "created_at", "reason")


@jobs.command()
def cancel(job_id: str) -> None:
    """Cancel a job. It saves nothing."""
    from paxcast.jobs import service

    with writing() as conn:
        service.cancel(conn, job_id)


def worker(
    attached: Annotated[bool, typer.Option(hidden=True, help="Stop when standard input closes.")] = False,
    log_level: Annotated[int, typer.Option(hidden=True)] = logging.INFO,
) -> None:
    """Run background jobs. Start as many as you like, on any machine that reaches the database."""
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    if attached:
        threading.Thread(target=stop_with_parent, daemon=True).start()

    from paxcast import logs
    from paxcast.jobs.worker import working
    from paxcast.store.database import open_database

    logs.configure(log_level)
    with open_database() as db, working(db):
        while not stop.wait(1):  # Windows delivers Ctrl-C only between waits
            pass
