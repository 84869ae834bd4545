"""A kind of job made for the purpose."""

from typing import Literal

import pytest

from paxcast.entry.job_kinds import KINDS
from paxcast.platform import audit
from paxcast.platform.jobs import service
from paxcast.platform.jobs.context import JobKind
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Page
from tests.conftest import until


class Chore(JobSettings):
    kind: Literal["chore"] = "chore"
    size: int = 1


def saved_sizes(conn):
    return [entry.details["size"] for entry in reversed(audit.entries(conn, Page())) if entry.action == "saved"]


@pytest.fixture
def define(monkeypatch):
    def define(work=lambda job: None, is_due=None):
        def run(job, settings):
            def save(conn):
                audit.record(conn, "saved", size=settings.size)
                return {"saves": len(saved_sizes(conn))}

            work(job)
            return save

        monkeypatch.setitem(KINDS, "chore", JobKind(Chore, run, is_due))
        return KINDS["chore"]

    return define


def submit(db, in_order=False, **settings):
    with db.write() as conn:
        return service.submit(conn, Chore(**settings), in_order=in_order).id


def look(db, job_id):
    """The job, and how many jobs have saved."""
    with db.read() as conn:
        return service.get(conn, job_id), len(saved_sizes(conn))


def await_job(db, job_id, condition):
    return until(lambda: condition(job := look(db, job_id)[0]) and job)
