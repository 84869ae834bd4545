"""What a feature's job is given, and what it must give back."""

import math
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

from joblib import Parallel, delayed
from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select

from paxcast.platform.jobs import heartbeats
from paxcast.platform.jobs.schemas import UNFINISHED, JobSettings
from paxcast.platform.jobs.tables import job_shards, jobs
from paxcast.platform.store import bulk
from paxcast.platform.store.database import Database
from paxcast_models import codec
from paxcast_models.errors import PaxcastError, Remedy
from paxcast_models.progress import Progress, silent

S = TypeVar("S", bound=JobSettings)
In = TypeVar("In")
Out = TypeVar("Out")

BUNDLES_PER_WORKER = 8
"""Shards travel in bundles: few enough to outweigh the wait in the queue, and enough to even out the workers' loads."""

_POLL_SECONDS = 0.1

Save = Callable[[Connection], Mapping[str, object]]
"""Stores what a job worked out and returns its result, in the one transaction that marks the job as succeeded.

So a job that was cancelled saves nothing, and one that ran twice saves once.
"""


class Stopped(BaseException):
    """The job has ended elsewhere, as by being cancelled, or this worker is shutting down."""


@dataclass(frozen=True)
class JobKind(Generic[S]):
    settings: type[S]
    run: Callable[["Job", S], Save]
    is_due: Callable[[Connection], bool] | None = None
    """If given, workers ask it whenever data, models or the date change, and queue the job with default settings."""

    @property
    def name(self) -> str:
        return str(self.settings.model_fields["kind"].default)


Kinds = Mapping[str, JobKind[Any]]
"""The kinds of job that a process can run, by name."""


@dataclass
class Job:
    """A job, or one of its shards, as it runs. The worker copies its progress to the database."""

    id: str
    db: Database
    share: float = 0.0
    activity: str = "Starting"
    stopped: bool = False
    attempt: str | None = None  # its id, once the job has started

    def is_current(self) -> ColumnElement[bool]:
        """The job's row, if it has neither ended nor been started again elsewhere."""
        return and_(jobs.c.id == self.id, jobs.c.attempt == self.attempt, jobs.c.status.in_(UNFINISHED))

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits only while this attempt `is_current`, and otherwise raises `Stopped`.

        A shard may run twice, so what it writes must replace what it wrote before.
        """
        with self.db.write() as conn:
            yield conn
            if not conn.scalar(select(jobs.c.id).where(self.is_current()).with_for_update(read=True)):
                raise Stopped

    def progress(self, share: float, activity: str) -> None:
        self.checkpoint()
        self.share, self.activity = share, activity

    def checkpoint(self, *_: object) -> None:
        """Raise if the job must stop. Shards use this as their `Progress`."""
        if self.stopped:
            raise Stopped

    def map(
        self, function: Callable[["Job", In], Out], shards: Sequence[In], activity: str, progress: Progress = silent
    ) -> list[Out]:
        """`function(job, shard)` for each shard, in order: on every worker if there are several, else on every core.

        `function` is a module-level function of Paxcast's, whose annotated types `codec` can carry.
        """
        with self.db.read() as conn:
            workers = heartbeats.count_live(conn)

        def report(share: float) -> None:
            self.checkpoint()
            progress(share, activity)

        report(0)
        if len(shards) < 2 or workers < 2:
            return self._map_here(function, shards, report)
        size = math.ceil(len(shards) / (workers * BUNDLES_PER_WORKER))
        return self._map_everywhere(function, [shards[at : at + size] for at in range(0, len(shards), size)], report)

    def _map_here(
        self, function: Callable[["Job", In], Out], shards: Sequence[In], report: Callable[[float], None]
    ) -> list[Out]:
        parallel = Parallel(n_jobs=-1 if len(shards) > 1 else 1, prefer="threads", return_as="generator", batch_size=1)
        outputs = []
        for output in parallel(delayed(function)(self, shard) for shard in shards):
            outputs.append(output)
            report(len(outputs) / len(shards))
        return outputs

    def _map_everywhere(
        self, function: Callable[["Job", In], Out], bundles: Sequence[Sequence[In]], report: Callable[[float], None]
    ) -> list[Out]:
        batch = uuid.uuid4().hex
        ours = job_shards.c.id.startswith(batch)
        common = {"job_id": self.id, "function": f"{function.__module__}:{function.__name__}", "attempts": 0}
        with self.write() as conn:
            for position, bundle in enumerate(bundles):
                row = {"id": f"{batch}-{position}", "position": position, "input": codec.encode(bundle)}
                conn.execute(insert(job_shards).values(common | row))

        done, count_done = 0, select(func.count(job_shards.c.output)).where(ours)
        failures = select(job_shards.c.reason, job_shards.c.remedies).where(ours, job_shards.c.reason.is_not(None))
        while done < len(bundles):
            time.sleep(_POLL_SECONDS)
            with self.db.read() as conn:
                if not conn.scalar(select(jobs.c.id).where(self.is_current())):
                    raise Stopped
                done, failed = conn.execute(count_done).scalar_one(), conn.execute(failures).first()
            if failed:
                raise PaxcastError(failed.reason, *(Remedy(**remedy) for remedy in failed.remedies))
            report(done / len(bundles))

        with self.db.write() as conn:
            (outputs,) = bulk.read_lists(conn, select(job_shards.c.output).where(ours).order_by(job_shards.c.position))
            conn.execute(delete(job_shards).where(ours))
        if len(outputs) < len(bundles):  # ending a job removes its shards
            raise Stopped
        kind: Any = get_type_hints(function)["return"]
        return [output for bundle in outputs for output in codec.decode(bundle, list[kind])]
