"""The DBOS queues that share work among workers. Only ids pass through them, so their tables can be rebuilt."""

from collections.abc import Callable, Iterable
from pathlib import Path

from dbos import DBOS, SetWorkflowID
from joblib import cpu_count
from sqlalchemy import Connection

from paxcast.platform.jobs import heartbeats
from paxcast.platform.store.database import Database, create_sqlite_file, lock

JOBS, SHARDS = "jobs", "shards"
JOBS_AT_ONCE = 2  # on one worker, so that an import need not wait for a training run
POLL_SECONDS = 0.2


class Queues:
    """A process has one of these at most, since DBOS is a singleton."""

    def __init__(self, db: Database, worker_id: str, perform: Callable[[str, str, str], None]) -> None:
        """`perform(queue, job_id, task_id)` is called, in a thread, for each task that this worker takes."""
        url = db.url
        if db.is_sqlite:  # a file of its own, so that a long import does not lock the queue
            url = url.set(database=f"{url.database}-queue")
            create_sqlite_file(Path(str(url.database)))
        DBOS(
            config={
                "name": "paxcast",
                "application_version": "1",  # the same in every release, so that any worker takes over any job
                "executor_id": worker_id,
                "system_database_url": url.render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name="task")
        def task(queue: str, job_id: str, task_id: str) -> None:
            perform(queue, job_id, task_id)

        DBOS.launch()
        DBOS.register_queue(JOBS, worker_concurrency=JOBS_AT_ONCE, polling_interval_sec=POLL_SECONDS)
        DBOS.register_queue(SHARDS, worker_concurrency=cpu_count(), polling_interval_sec=POLL_SECONDS)
        self._task = task
        self._offered: set[str] = set()

    def offer(self, tasks: Iterable[tuple[str, str, str]]) -> None:
        """Queue each unfinished (queue, job id, task id). DBOS ignores one that any worker has offered before."""
        offered = set()
        for queue, job_id, task_id in tasks:
            if task_id not in self._offered:
                with SetWorkflowID(task_id):
                    DBOS.enqueue_workflow(queue, self._task, queue, job_id, task_id)
            offered.add(task_id)
        self._offered = offered

    def requeue_orphans(self, conn: Connection) -> None:
        """Put back the tasks of workers that are gone."""
        lock(conn, "orphans")  # or two workers could put one task back, and it would run twice
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        live = heartbeats.registered(conn)  # asked second, so that a worker that has just started is not missed
        for workflow in taken:
            if workflow.executor_id not in live:
                DBOS.resume_workflow(workflow.workflow_id, queue_name=workflow.queue_name)

    def delete_finished(self) -> None:
        """Keep the queues short. A task that is somehow still unfinished, as after a restore, is offered again."""
        finished = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False)
        if task_ids := [workflow.workflow_id for workflow in finished]:
            DBOS.delete_workflows(task_ids)
            self._offered.difference_update(task_ids)

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
