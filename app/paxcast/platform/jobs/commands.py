"""`paxcast jobs`."""

import typer

from paxcast.platform.terminal import print_table, reading, writing

jobs = typer.Typer(help="List and cancel background jobs.")


@jobs.command("list")
def list_jobs(limit: int = 20) -> None:
    """List the jobs, newest first."""
    from paxcast.platform.jobs import service
    from paxcast.platform.schemas import Page

    with reading() as conn:
        found = service.list_jobs(conn, Page(limit=limit))
    print_table(found, "id", "kind", "status", "progress", "created_at", "reason")


@jobs.command()
def cancel(job_id: str) -> None:
    """Cancel a job. It saves nothing."""
    from paxcast.platform.jobs import service

    with writing() as conn:
        service.cancel(conn, job_id)
