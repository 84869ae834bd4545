"""Model versions over HTTP."""

from typing import Annotated, Any

from fastapi import Query

from paxcast.entry.model_versions import service
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion, VersionQuery
from paxcast.platform.schemas import Results, RowId

router = api_router("models")

Expected = Annotated[RowId | None, Query(description="Refuse unless this version is the one that serves now.")]


@router.get("/v1/models")
def list_versions(query: Annotated[VersionQuery, Query()], db: Db) -> Results[ModelVersion]:
    """Every saved version, newest first."""
    with db.read() as conn:
        return Results(results=registry.list_versions(conn, query))


@router.get("/v1/models/{version_id}/report")
def read_report(version_id: RowId, db: Db) -> dict[str, Any]:
    """All that was measured when the version was trained."""
    with db.read() as conn:
        return registry.report(conn, version_id)


@router.post("/v1/admin/models/{version_id}/activate")
def activate_version(version_id: RowId, db: Db, expected: Expected = None) -> ModelVersion:
    """Every request that starts after this answers uses the version, in every process."""
    return service.activate(db, version_id, expected)


@router.post("/v1/admin/models/{kind}/rollback")
def roll_back(kind: ModelKind, db: Db, expected: Expected = None) -> ModelVersion:
    """Return to the version that served before the active one."""
    return service.roll_back(db, kind, expected)
