"""Saving, loading and switching model versions."""

from collections.abc import Mapping
from datetime import date
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Row, delete, insert, select, update

from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, NotFound
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.registry.schemas import ModelKind, ModelVersion, VersionQuery
from paxcast.platform.registry.tables import activations, model_versions
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast_models.errors import Remedy

T = TypeVar("T")

FORMAT_VERSION = 2

_SUMMARY = select(*(column for column in model_versions.c if column.name not in ("report", "model")))


def save(
    conn: Connection,
    model: object,
    settings: JobSettings,
    *,
    seed: int,
    span: tuple[date, date],
    quality: Mapping[str, object],
    report: object,
    held_back: str | None = None,
) -> ModelVersion:
    """Store a version, and activate it unless there is a reason to hold it back."""
    from paxcast_models import codec  # not at the top, so that listing versions loads no numerical library

    saved = insert(model_versions).values(
        kind=settings.kind,
        created_at=clock.now(),
        settings=settings.model_dump(mode="json"),
        seed=seed,
        first_day=span[0],
        last_day=span[1],
        quality=to_jsonable_python(quality, inf_nan_mode="null"),
        held_back=held_back,
        format_version=FORMAT_VERSION,
        report=to_jsonable_python(report, inf_nan_mode="null"),
        model=codec.encode(model),
    )
    version_id = conn.execute(saved.returning(model_versions.c.id)).scalar_one()
    return get(conn, version_id) if held_back else activate(conn, version_id)


def get(conn: Connection, version_id: int) -> ModelVersion:
    row = conn.execute(_SUMMARY.filter_by(id=version_id)).first()
    if row is None:
        raise NotFound(f"There is no model version {version_id}.")
    return _version(conn, row)


def report(conn: Connection, version_id: int) -> dict[str, Any]:
    get(conn, version_id)
    found: dict[str, Any] = conn.execute(select(model_versions.c.report).filter_by(id=version_id)).scalar_one()
    return found


def list_versions(conn: Connection, query: VersionQuery) -> list[ModelVersion]:
    """Newest first."""
    chosen = _SUMMARY.filter_by(kind=query.kind) if query.kind else _SUMMARY
    rows = conn.execute(chosen.order_by(model_versions.c.id.desc()).limit(query.limit).offset(query.offset)).all()
    return [_version(conn, row) for row in rows]


def active_id(conn: Connection, kind: ModelKind) -> int | None:
    def latest() -> int | None:
        return next((row.version_id for row in _latest_activations(conn, kind)), None)

    return remember(conn, ("active version", kind), revisions.stamp(conn, "models"), latest)


def active(conn: Connection, kind: ModelKind) -> ModelVersion | None:
    version_id = active_id(conn, kind)
    if version_id is None:
        return None
    return remember(conn, ("active summary", kind), revisions.stamp(conn, "models"), lambda: get(conn, version_id))


def load(conn: Connection, version: ModelVersion, model_type: type[T]) -> T:
    """The fitted model. Each process keeps the last one of each kind that it loaded."""
    if version.format_version > FORMAT_VERSION:
        raise Conflict(f"Model version {version.id} was saved by a newer Paxcast. Upgrade Paxcast, or roll back.")
    if version.format_version < FORMAT_VERSION:
        refit = Remedy("Refit it from its own settings", command="migrate")
        raise Conflict(f"Model version {version.id} was saved by an earlier Paxcast.", refit)

    def read() -> T:
        from paxcast_models import codec

        stored = conn.execute(select(model_versions.c.model).filter_by(id=version.id)).scalar_one()
        return codec.decode(stored, model_type)

    return remember(conn, ("model", version.kind), (version.id, version.created_at), read)


def activate(conn: Connection, version_id: int, expected: int | None = None) -> ModelVersion:
    version = get(conn, version_id)
    if _begin_switch(conn, version.kind, expected) != version_id:
        conn.execute(insert(activations).values(kind=version.kind, version_id=version_id))
        conn.execute(update(model_versions).filter_by(id=version_id).values(held_back=None))
        audit.record(conn, "model activated", kind=version.kind, version=version_id)
    return get(conn, version_id)


def previous(conn: Connection, kind: ModelKind) -> int | None:
    """The version that a rollback returns to."""
    return next((row.version_id for row in _latest_activations(conn, kind)[1:]), None)


def roll_back(conn: Connection, kind: ModelKind, expected: int | None = None) -> ModelVersion:
    _begin_switch(conn, kind, expected)
    latest = _latest_activations(conn, kind)
    if len(latest) < 2:
        raise Conflict(f"No earlier {kind} model has been active.")
    conn.execute(delete(activations).filter_by(id=latest[0].id))
    audit.record(conn, "model rolled back", kind=kind, version=latest[1].version_id)
    return get(conn, latest[1].version_id)


def replace(conn: Connection, old_id: int, refit_id: int) -> ModelVersion:
    """Give a refit the old version's place, whether that is to serve now, after a rollback, or not at all."""
    revisions.bump(conn, "models")
    conn.execute(delete(activations).filter_by(version_id=refit_id))
    conn.execute(update(activations).filter_by(version_id=old_id).values(version_id=refit_id))
    conn.execute(update(model_versions).filter_by(id=refit_id).values(refit_of=old_id, held_back=None))
    audit.record(conn, "model refitted", version=refit_id, refit_of=old_id)
    return get(conn, refit_id)


def latest_refit(conn: Connection, version_id: int) -> ModelVersion:
    """The version itself, if it has none."""
    refit_id = conn.scalar(select(model_versions.c.id).filter_by(refit_of=version_id))
    return get(conn, version_id) if refit_id is None else latest_refit(conn, refit_id)


def retire(conn: Connection, version_id: int, reason: str) -> None:
    """Stop a version from serving, now or after a rollback."""
    revisions.bump(conn, "models")
    conn.execute(delete(activations).filter_by(version_id=version_id))
    conn.execute(update(model_versions).filter_by(id=version_id).values(held_back=reason))
    audit.record(conn, "model retired", version=version_id)


def _begin_switch(conn: Connection, kind: ModelKind, expected: int | None) -> int | None:
    """Wait for other switches, and return the active version, which must be the `expected` one if that is given."""
    revisions.bump(conn, "models")
    serving = active_id(conn, kind)
    if expected not in (None, serving or 0):
        now = f"Version {serving}" if serving else "No version"
        raise Conflict(f"{now} serves {kind} now, not version {expected}. Nothing was changed.")
    return serving


def _latest_activations(conn: Connection, kind: ModelKind) -> list[Row[Any]]:
    return list(conn.execute(select(activations).filter_by(kind=kind).order_by(activations.c.id.desc()).limit(2)))


def _version(conn: Connection, row: Row[Any]) -> ModelVersion:
    return ModelVersion(**row._asdict(), active=row.id == active_id(conn, ModelKind(row.kind)))
