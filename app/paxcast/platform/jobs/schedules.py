"""Retraining by the calendar."""

from datetime import UTC, datetime

from cronsim import CronSim, CronSimError
from sqlalchemy import Connection, delete, insert, select, update

from paxcast.platform import audit, clock
from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.jobs.schemas import JobSettings, Schedule
from paxcast.platform.jobs.tables import schedules
from paxcast.platform.store.database import lock


def put(conn: Connection, cron: str, settings: JobSettings) -> Schedule:
    """Set or replace the schedule for this kind of job."""
    asked = settings.model_dump(mode="json")
    schedule = Schedule(kind=settings.kind, cron=cron, settings=asked, next_run=_next_run(cron))
    lock(conn, "schedules")
    conn.execute(delete(schedules).filter_by(kind=settings.kind))
    conn.execute(insert(schedules).values(schedule.model_dump()))
    audit.record(conn, "schedule set", cron=cron, settings=asked)
    return schedule


def remove(conn: Connection, kind: str) -> None:
    if not conn.execute(delete(schedules).filter_by(kind=kind)).rowcount:
        raise NotFound(f"There is no schedule for {kind}.")
    audit.record(conn, "schedule removed", kind=kind)


def list_schedules(conn: Connection) -> list[Schedule]:
    return [Schedule(**row) for row in conn.execute(select(schedules).order_by(schedules.c.kind)).mappings()]


def claim_due(conn: Connection) -> list[Schedule]:
    """The schedules whose time has come, each moved on so that one worker alone gets it. Missed runs count as one."""
    claimed = []
    for schedule in list_schedules(conn):
        this_run = update(schedules).filter_by(kind=schedule.kind, next_run=schedule.next_run)
        if (
            schedule.next_run <= clock.now()
            and conn.execute(this_run.values(next_run=_next_run(schedule.cron))).rowcount
        ):
            claimed.append(schedule)
    return claimed


def _next_run(cron: str) -> datetime:
    try:
        return next(CronSim(cron, clock.now())).astimezone(UTC)
    except (CronSimError, StopIteration, ValueError):
        raise Invalid('The schedule must be a cron expression in UTC, such as "30 2 * * 1" for Mondays.') from None
