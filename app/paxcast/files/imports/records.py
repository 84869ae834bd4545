"""The record of imports. It outlives any erasure, so it holds no cell of any file."""

from sqlalchemy import Connection, func, insert, select

from paxcast.data.tables import changes
from paxcast.files.imports.schemas import Kind, Report
from paxcast.files.imports.tables import imports
from paxcast.platform.schemas import Page


def add(conn: Connection, report: Report) -> int:
    """Record the import that this transaction has just made, which is the latest change to its data."""
    data = "sales" if report.kind == Kind.BOOKINGS else report.kind.value
    change_id = conn.scalar(select(func.max(changes.c.id)).where(changes.c.data == data))
    kept = impersonal(report).model_dump(mode="json", exclude={"id", "preview", "undone_at"})
    stored = insert(imports).values(report=kept | {"change_id": change_id})
    number: int = conn.execute(stored.returning(imports.c.id)).scalar_one()
    return number


def list_imports(conn: Connection, page: Page) -> list[Report]:
    """Newest first."""
    undone_at = select(changes.c.undone_at).where(changes.c.id == imports.c.report["change_id"].as_integer())
    newest = select(imports, undone_at.label("undone_at")).order_by(imports.c.id.desc())
    rows = conn.execute(newest.limit(page.limit).offset(page.offset))
    return [Report(id=row.id, undone_at=row.undone_at, **row.report) for row in rows]


def impersonal(report: Report) -> Report:
    faults = [fault.model_copy(update={"value": None}) for fault in report.skipped]
    return report.model_copy(update={"skipped": faults, "preview": None})
