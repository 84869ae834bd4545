"""A worker: takes tasks from the queues, reports on them, and watches over its peers."""

import itertools
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, select, update

from paxcast.platform import logs
from paxcast.platform.jobs import heartbeats, running, service
from paxcast.platform.jobs.context import Job, Kinds, Stopped
from paxcast.platform.jobs.queue import IN_ORDER, JOBS, SHARDS, Queues
from paxcast.platform.jobs.tables import job_shards, jobs
from paxcast.platform.jobs.upkeep import Upkeep
from paxcast.platform.store.database import OUTAGES, Database

TICK_SECONDS = 0.2
TICKS_PER_BEAT = 5


@contextmanager
def working(db: Database, kinds: Kinds) -> Iterator[None]:
    """Work in the background for the length of the block, then hand unfinished tasks back."""
    worker = _Worker(db, kinds)
    supervisor = threading.Thread(target=worker.supervise, name="supervisor")
    supervisor.start()
    try:
        yield
    finally:
        worker.closing.set()
        supervisor.join()
        worker.drain()


class _Worker:
    def __init__(self, db: Database, kinds: Kinds) -> None:
        self.db, self.kinds = db, kinds
        self.closing = threading.Event()
        self.tasks: dict[str, Job] = {}
        self.idle = threading.Condition()
        self.upkeep = Upkeep(kinds)
        self.heartbeat = heartbeats.Heartbeat(uuid.uuid4().hex)
        with db.write() as conn:
            self.heartbeat.announce(conn)
        self.queues = Queues(db, self.heartbeat.worker_id, self.perform)
        with db.write() as conn:
            self.heartbeat.beat(conn)
        logs.event("worker started", worker_id=self.heartbeat.worker_id)

    def perform(self, queue: str, job_id: str, task_id: str) -> None:
        """Returning finishes the task. `Stopped` passes through DBOS, which leaves the task for another worker."""
        job = Job(job_id, self.db)
        with self.idle:
            if self.closing.is_set():
                raise Stopped
            self.tasks[task_id] = job
        try:
            self._run_with_retries(job, task_id)
        except Stopped:
            if self.closing.is_set():
                with suppress(*OUTAGES), self.db.write() as conn:
                    running.hand_back(conn, job_shards if queue == SHARDS else jobs, task_id)
                raise
        finally:
            with self.idle:
                self.tasks.pop(task_id, None)
                self.idle.notify_all()

    def _run_with_retries(self, job: Job, task_id: str) -> None:
        while True:
            try:
                if task_id == job.id:
                    running.run_job(job, self.kinds)
                else:
                    running.run_shard(job, task_id)
                return
            except OUTAGES as error:
                logs.event("job lost the database", error, job_id=job.id)
                if self.closing.wait(2):
                    raise Stopped from None

    def supervise(self) -> None:
        for tick in itertools.count():
            try:
                self._dispatch()
                if tick % TICKS_PER_BEAT == 0:
                    self._beat()
            except Exception as error:
                logs.event("supervision failed", error)
                self.queues.forget_offers()
                self.closing.wait(1)
            if self.closing.wait(TICK_SECONDS):
                return

    def _dispatch(self) -> None:
        """Offer unfinished work to the queues, and stop work that is no longer wanted."""
        in_hand = dict(self.tasks)
        with self.db.read() as conn:
            # The store holds the order, and not the queue, since only the store is backed up and copied.
            ordered = service.ordered_ids(conn)
            wanted = [(IN_ORDER, job_id, job_id) for job_id in ordered[:1]]
            wanted += [(JOBS, job.id, job.id) for job in service.unfinished(conn) if job.id not in ordered]
            shards = select(job_shards.c.job_id, job_shards.c.id).filter_by(output=None, reason=None)
            wanted += [(SHARDS, *shard) for shard in conn.execute(shards.order_by(job_shards.c.position))]
        for task_id in in_hand.keys() - {task_id for _, _, task_id in wanted}:
            in_hand[task_id].stopped = True
        self.queues.offer(wanted)

    def _beat(self) -> None:
        self.queues.delete_finished()  # first, so that a worker that cannot reach the queues stops counting as live
        with self.db.write() as conn:
            self.heartbeat.beat(conn)
            self._report_progress(conn)
        with self.db.write() as conn:
            self.queues.requeue_orphans(conn, self.tasks)
        self.upkeep.queue_due(self.db)

    def _report_progress(self, conn: Connection) -> None:
        for task_id, job in dict(self.tasks).items():
            if task_id == job.id and job.attempt:
                conn.execute(update(jobs).where(job.is_current()).values(progress=job.share, activity=job.activity))

    def drain(self) -> None:
        with self.idle:
            for job in self.tasks.values():
                job.stopped = True
            self.idle.wait_for(lambda: not self.tasks)
        self.queues.close()
        with suppress(*OUTAGES), self.db.write() as conn:
            self.heartbeat.stop(conn)
        logs.event("worker stopped", worker_id=self.heartbeat.worker_id)
