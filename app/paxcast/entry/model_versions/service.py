"""Making a version serve. One of an earlier format cannot, so it is refitted first; its own record stays as it is."""

from collections.abc import Iterator

from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast.platform.store.database import Database
from paxcast_models.errors import PaxcastError


def activate(db: Database, version_id: int, expected: int | None = None) -> ModelVersion:
    """Serve this version, or its refit. Refused unless the version that serves now is the `expected` one, if given."""
    usable = _usable(db, version_id)
    with db.write() as conn:
        return registry.activate(conn, usable.id, expected)


def roll_back(db: Database, kind: ModelKind, expected: int | None = None) -> ModelVersion:
    """Return to the version that served before the active one, which must be the `expected` one, if given."""
    with db.read() as conn:
        previous = registry.previous(conn, kind)
    if previous is not None:
        _usable(db, previous)
    with db.write() as conn:
        return registry.roll_back(conn, kind, expected)


def upgrade(db: Database) -> Iterator[str]:
    """Refit the active versions that an earlier release saved, and say what is being done."""
    for kind in ModelKind:
        while old := _outdated(db, kind):
            yield f"Refitting {kind} model {old.id}, which an earlier release saved, from its own settings."
            try:
                yield f"Version {_usable(db, old.id).id} now serves in its place. Version {old.id} stays on record."
            except PaxcastError as error:
                reason = f"It could not be refitted for this release: {error.message}"
                with db.write() as conn:
                    registry.retire(conn, old.id, reason)
                yield f"Version {old.id} no longer serves. {reason}"


def _outdated(db: Database, kind: ModelKind) -> ModelVersion | None:
    with db.read() as conn:
        active = registry.active(conn, kind)
    return active if active and active.format_version < registry.FORMAT_VERSION else None


def _usable(db: Database, version_id: int) -> ModelVersion:
    with db.read() as conn:
        version = registry.latest_refit(conn, version_id)
    if version.format_version >= registry.FORMAT_VERSION:
        return version

    from paxcast.entry.model_versions import refit  # it loads both models
    from paxcast.platform.jobs import waiting

    return ModelVersion.model_validate(waiting.run(db, refit.JOB, refit.Refit(version=version.id)).model)
