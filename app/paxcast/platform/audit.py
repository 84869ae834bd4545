"""The record of admin actions and erasures, written in the transaction that carries them out."""

from contextvars import ContextVar

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, insert, select

from paxcast.platform import clock
from paxcast.platform.auth.schemas import AuditEntry
from paxcast.platform.auth.tables import audit_log
from paxcast.platform.schemas import Page

actor: ContextVar[str] = ContextVar("actor", default="command line")
"""On whose behalf the code is running: a request's key, or whoever asked for a job."""


def record(conn: Connection, action: str, **details: object) -> None:
    """`details` outlive an erasure, so they must not identify a passenger."""
    entry = {"at": clock.now(), "actor": actor.get(), "action": action, "details": to_jsonable_python(details)}
    conn.execute(insert(audit_log).values(entry))


def entries(conn: Connection, page: Page) -> list[AuditEntry]:
    """Newest first."""
    rows = conn.execute(select(audit_log).order_by(audit_log.c.id.desc()).limit(page.limit).offset(page.offset))
    return [AuditEntry(**row) for row in rows.mappings()]
