"""The life of a job, with a kind made for the purpose. tests/trials does the same to real training runs."""

import threading
import time
from datetime import timedelta

import pytest
from sqlalchemy import update

from paxcast.entry.job_kinds import KINDS
from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, Invalid, TooMany
from paxcast.platform.jobs import heartbeats, running, schedules, service, tables, waiting
from paxcast.platform.jobs.context import Job, Stopped
from paxcast.platform.jobs.upkeep import Upkeep
from paxcast.platform.jobs.worker import working
from paxcast.platform.store import revisions
from paxcast_models.errors import PaxcastError, Remedy, UnfitData
from tests.app.platform.jobs.conftest import Chore, await_job, look, saved_sizes, submit
from tests.conftest import run_job, run_queued


def test_a_repeated_request_joins_the_unfinished_job(db, define):
    define()
    first = submit(db)
    assert submit(db) == first != submit(db, size=2)
    assert [job.result for job in run_queued(db)] == [{"saves": 1}, {"saves": 2}]
    assert submit(db) != first


def test_the_queue_is_bounded(db, monkeypatch):
    monkeypatch.setattr(service, "MAX_UNFINISHED", 1)
    assert submit(db) == submit(db)
    with pytest.raises(TooMany):
        submit(db, size=2)


def test_a_job_that_ran_twice_saves_once(db, define):
    overlap = iter([lambda: running.run_job(Job(job_id, db), KINDS), lambda: None])
    define(lambda job: next(overlap)())
    job_id = submit(db)
    with pytest.raises(Stopped):
        running.run_job(Job(job_id, db), KINDS)
    job, saves = look(db, job_id)
    assert (job.status, job.attempts, saves) == ("succeeded", 2, 1)
    with db.write() as conn, pytest.raises(Conflict, match="already succeeded"):
        service.cancel(conn, job_id)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(UnfitData("needs 730 days"), "needs 730 days"), (KeyError("a passenger"), "Paxcast failed with KeyError")],
)
def test_a_failure_has_a_readable_reason(db, define, error, reason):
    def fail(job):
        raise error

    define(fail)
    job = run_job(db, Chore())
    assert job.status == "failed"
    assert job.reason.startswith(reason)
    assert "passenger" not in job.reason


def refuse(job: Job, shard: int) -> int:
    raise UnfitData("Too few days.", Remedy("Shorten the window", option="window_days", value="90"))


def test_a_shards_failure_keeps_its_remedies(db, define, monkeypatch):
    monkeypatch.setattr(refuse, "__module__", "paxcast.platform.jobs")
    monkeypatch.setattr("paxcast.platform.jobs.refuse", refuse, raising=False)
    define(lambda job: job.map(refuse, [1, 2], "Refusing"))
    with db.write() as conn:
        heartbeats.Heartbeat("a second worker").beat(conn)
    job_id = submit(db)
    with working(db, KINDS):
        job = await_job(db, job_id, lambda job: job.finished_at)
    assert (job.reason, [remedy.option for remedy in job.remedies]) == ("Too few days.", ["window_days"])


def test_retries_are_bounded(db, define):
    def die(job):
        raise Stopped

    define(die)
    submit(db)
    for _ in range(running.MAX_ATTEMPTS):
        with pytest.raises(Stopped):
            run_queued(db)
    assert "Gave up after 3 attempts" in run_queued(db)[0].reason


def test_a_worker_reports_progress_obeys_cancel_and_hands_back(db, define):
    stopped = threading.Semaphore(0)

    def endless(job):
        try:
            while True:
                job.progress(0.5, "Halfway")
                time.sleep(0.01)
        finally:
            stopped.release()

    define(endless)
    cancelled, interrupted = submit(db), submit(db, size=2)
    with working(db, KINDS):
        for job_id in (cancelled, interrupted):
            await_job(db, job_id, lambda job: (job.progress, job.activity) == (0.5, "Halfway"))
        with db.write() as conn:
            service.cancel(conn, cancelled)
        assert stopped.acquire(timeout=60)
    define()
    with working(db, KINDS):
        finished = await_job(db, interrupted, lambda job: job.finished_at)
    assert (finished.status, finished.attempts, finished.result) == ("succeeded", 1, {"saves": 1})
    assert look(db, cancelled)[0].status == "cancelled"


def test_a_job_that_a_restore_brought_back_runs_again(db, define):
    define()
    job_id = submit(db)
    for _ in range(2):
        with working(db, KINDS):
            await_job(db, job_id, lambda job: job.status == "succeeded")
        with db.write() as conn:
            conn.execute(update(tables.jobs).values(status="running"))
    assert look(db, job_id)[1] == 2


def test_a_command_runs_its_own_job_and_obeys_a_cancel_from_elsewhere(db, define):
    def cancelled_midway(job):
        with db.write() as conn:
            service.cancel(conn, job.id)
        while True:
            job.checkpoint()

    define()
    assert waiting.run(db, KINDS["chore"], Chore()).result == {"saves": 1}
    define(cancelled_midway)
    with pytest.raises(PaxcastError, match="cancelled"):
        waiting.run(db, KINDS["chore"], Chore())


def test_a_command_refreshes_what_is_due_and_nothing_else(db, define):
    kind = define(is_due=lambda conn: not saved_sizes(conn))
    for _ in range(2):
        waiting.refresh(db, kind)
        with db.read() as conn:
            assert saved_sizes(conn) == [1]


def test_a_job_writes_nothing_once_it_has_ended(db, define):
    def write_twice(job):
        with job.write() as conn:
            audit.record(conn, "saved", size=1)
        with db.write() as conn:
            service.cancel(conn, job.id)
        with job.write() as conn:
            audit.record(conn, "saved", size=2)

    define(write_twice)
    with pytest.raises(Stopped):
        run_job(db, Chore())
    with db.read() as conn:
        assert saved_sizes(conn) == [1]


def test_a_worker_that_cannot_reach_its_queues_is_not_live(db, monkeypatch):
    def refuse():
        raise PermissionError

    monkeypatch.setattr("dbos.DBOS.launch", refuse)
    with pytest.raises(PermissionError), working(db, KINDS):
        pass
    with db.read() as conn:
        assert heartbeats.count_live(conn) == 0


def test_only_a_silent_worker_is_given_up(db):
    watcher, healthy, silent = (heartbeats.Heartbeat(name) for name in ("watcher", "healthy", "silent"))
    with db.write() as conn:
        silent.beat(conn)
        for _ in range(heartbeats.MISSED_BEATS + 1):
            assert "silent" in heartbeats.registered(conn)
            healthy.beat(conn), watcher.beat(conn)
        assert heartbeats.registered(conn) == {"watcher", "healthy"}


def test_a_schedule_fires_once_however_many_workers_look(db, define):
    define()
    with db.write() as conn:
        plan = schedules.put(conn, "30 2 * * 1", Chore(size=3))
        with pytest.raises(Invalid, match="cron"):
            schedules.put(conn, "Mondays", Chore())
    assert (plan.next_run.weekday(), plan.next_run.hour, plan.next_run.minute) == (0, 2, 30)
    with db.write() as conn:
        conn.execute(update(tables.schedules).values(next_run=clock.now() - timedelta(30)))
    ran = [(Upkeep(KINDS).queue_due(db), run_queued(db))[1] for _ in range(2)]
    assert [[job.settings["size"] for job in jobs] for jobs in ran] == [[3], []]


def test_upkeep_runs_once_the_data_has_settled(db, define):
    define(is_due=lambda conn: revisions.current(conn)["sales"] and not saved_sizes(conn))
    upkeep = Upkeep(KINDS)
    with db.write() as conn:
        revisions.bump(conn, "sales")
    assert [(upkeep.queue_due(db), len(run_queued(db)))[1] for _ in range(5)] == [0, 1, 0, 0, 0]
