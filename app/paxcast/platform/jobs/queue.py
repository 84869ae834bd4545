"""The DBOS queues that share work among workers. Only ids pass through them, so their tables can be rebuilt."""

import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager

from dbos import DBOS, DBOSConfig, SetWorkflowID
from joblib import cpu_count
from sqlalchemy import Connection

from paxcast.platform.jobs import heartbeats
from paxcast.platform.store import postgres, sqlite
from paxcast.platform.store.database import Database, lock

JOBS, IN_ORDER, SHARDS = "jobs", "in order", "shards"
JOBS_AT_ONCE = 2  # on one worker, so that a refresh need not wait for a training run
POLL_SECONDS = 0.2


class Queues:
    """A process has one of these at most, since DBOS is a singleton."""

    def __init__(self, db: Database, worker_id: str, perform: Callable[[str, str, str], None]) -> None:
        """`perform(queue, job_id, task_id)` is called, in a thread, for each task that this worker takes."""
        self._worker_id = worker_id
        self._offered: set[str] = set()
        self._mislaid: set[str] = set()
        self._engine = None
        config: DBOSConfig = {
            "name": "paxcast",
            "application_version": "1",  # the same in every release, so that any worker takes over any job
            "executor_id": worker_id,
            "use_listen_notify": False,  # which needs a session, and a pooler gives none
            "log_level": "WARNING",
        }
        if db.is_sqlite:  # a file of its own, so that a long import does not lock the queue
            url = db.url.set(database=f"{db.url.database}-queue")
            sqlite.create_file(sqlite.path_of(url))
            config |= {"system_database_url": url.render_as_string(), "sys_db_pool_size": 5}
        else:
            self._engine = postgres.engine(db.url, "READ COMMITTED", pool_size=5, max_overflow=0)
            config |= {"system_database_engine": self._engine, "dbos_system_schema": db.schema}
        DBOS(config=config)

        @DBOS.workflow(name="task")
        def task(queue: str, job_id: str, task_id: str) -> None:
            perform(queue, job_id, task_id)

        self._task = task
        try:
            with _one_at_a_time(db):
                DBOS.launch()
        except BaseException:
            self.close()
            raise
        DBOS.register_queue(JOBS, worker_concurrency=JOBS_AT_ONCE, polling_interval_sec=POLL_SECONDS)
        DBOS.register_queue(IN_ORDER, global_concurrency=1, polling_interval_sec=POLL_SECONDS)
        DBOS.register_queue(SHARDS, worker_concurrency=cpu_count(), polling_interval_sec=POLL_SECONDS)

    def offer(self, tasks: Iterable[tuple[str, str, str]]) -> None:
        """Queue each unfinished (queue, job id, task id). DBOS ignores one that any worker has offered before."""
        offered = set()
        for queue, job_id, task_id in tasks:
            if task_id not in self._offered:
                with SetWorkflowID(task_id):
                    DBOS.enqueue_workflow(queue, self._task, queue, job_id, task_id)
            offered.add(task_id)
        self._offered = offered

    def forget_offers(self) -> None:
        """After a failure, which may have been a restore."""
        self._offered.clear()

    def requeue_orphans(self, conn: Connection, in_hand: Container[str]) -> None:
        """Put back the tasks of workers that are gone, and those that a restore says we have but we do not."""
        lock(conn, "orphans")  # or two workers could put one task back, and it would run twice
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        live = heartbeats.registered(conn)  # asked second, so that a worker that has just started is not missed
        ours = (task.workflow_id for task in taken if task.executor_id == self._worker_id)
        mislaid = {task_id for task_id in ours if task_id not in in_hand}
        for task in taken:  # mislaid twice running, since a task is taken a moment before it is in hand
            if task.executor_id not in live or task.workflow_id in mislaid & self._mislaid:
                DBOS.resume_workflow(task.workflow_id, queue_name=task.queue_name)
        self._mislaid = mislaid - self._mislaid

    def delete_finished(self) -> None:
        """Keep the queues short. A task that is somehow still unfinished, as after a restore, is offered again."""
        finished = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False)
        if task_ids := [workflow.workflow_id for workflow in finished]:
            DBOS.delete_workflows(task_ids)
            self._offered.difference_update(task_ids)

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
        if self._engine:
            self._engine.dispose()


@contextmanager
def _one_at_a_time(db: Database) -> Iterator[None]:
    """Workers take turns to make DBOS's tables. Its own lock belongs to a session, which fails behind a pooler.

    The lock is polled for, since DBOS builds indexes concurrently, which waits for any statement that is blocked.
    """
    if db.is_sqlite:
        yield
        return
    with db.write() as conn:
        while not conn.exec_driver_sql("SELECT pg_try_advisory_xact_lock(hashtext('paxcast queues'))").scalar():
            time.sleep(POLL_SECONDS)
        yield
