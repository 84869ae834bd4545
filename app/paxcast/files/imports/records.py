"""The record of imports. It outlives any erasure, so it holds no cell of any file."""

from sqlalchemy import Connection, insert, select

from paxcast.files.imports.schemas import Report
from paxcast.files.imports.tables import imports
from paxcast.platform.schemas import Page


def add(conn: Connection, report: Report) -> int:
    stored = insert(imports).values(report=impersonal(report).model_dump(mode="json", exclude={"id", "preview"}))
    number: int = conn.execute(stored.returning(imports.c.id)).scalar_one()
    return number


def list_imports(conn: Connection, page: Page) -> list[Report]:
    """Newest first."""
    rows = conn.execute(select(imports).order_by(imports.c.id.desc()).limit(page.limit).offset(page.offset))
    return [Report(id=row.id, **row.report) for row in rows]


def impersonal(report: Report) -> Report:
    faults = [fault.model_copy(update={"value": None}) for fault in report.skipped]
    return report.model_copy(update={"skipped": faults, "preview": None})
