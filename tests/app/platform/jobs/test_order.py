"""Jobs that must apply in the order in which they were accepted."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from paxcast.entry.job_kinds import KINDS
from paxcast.platform import clock
from paxcast.platform.errors import Conflict
from paxcast.platform.jobs import service, turns
from paxcast.platform.jobs.schemas import Status
from paxcast.platform.jobs.worker import working
from paxcast_models.errors import UnfitData
from tests.app.platform.jobs.conftest import look, saved_sizes, submit
from tests.conftest import POSTGRES


def saved(db):
    with db.read() as conn:
        return saved_sizes(conn)


def test_a_quick_job_waits_for_a_slow_one_and_a_repeat_joins_only_the_last(db, define):
    pauses = iter([1, 0, 0])
    define(lambda job: time.sleep(next(pauses)))
    for size in (1, 2, 1, 1):
        submit(db, in_order=True, size=size)
    with working(db, KINDS):
        turns.wait(db)
        assert saved(db) == [1, 2, 1]


def test_the_order_holds_when_a_machines_clock_is_behind(db, define, monkeypatch):
    submit(db, in_order=True, size=1)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda now=clock.now: now() - timedelta(hours=1))
        submit(db, in_order=True, size=2)
    turns.wait(db, define())
    assert saved(db) == [1, 2]


def test_with_no_worker_those_who_wait_run_each_job_once(db, define):
    kind = define(lambda job: time.sleep(0.2))
    queued = [submit(db, in_order=True, size=size) for size in (1, 2)]
    with pytest.raises(Conflict, match="no worker is running"):
        turns.wait(db)
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda _: (turns.wait(db, kind), saved(db))[1], range(5))) == [[1, 2]] * 5
    assert [look(db, job_id)[0].attempts for job_id in queued] == [1, 1]


@pytest.mark.skipif(bool(POSTGRES), reason="its writers do not take turns")
def test_a_long_write_that_silences_the_worker_is_waited_out(db, monkeypatch):
    monkeypatch.setattr(turns, "GRACE_SECONDS", 0.1)
    job_id = submit(db, in_order=True)
    with ThreadPoolExecutor(1) as pool, db.write() as conn:
        service.finish(conn, job_id, Status.SUCCEEDED)
        waited = pool.submit(turns.wait, db)
        time.sleep(0.5)
    assert waited.exception() is None


def test_a_job_that_fails_holds_up_nobody(db, define):
    def refuse(job):
        raise UnfitData("No rows.")

    job_id = submit(db, in_order=True)
    turns.wait(db, define(refuse))
    assert look(db, job_id)[0].status == "failed"
