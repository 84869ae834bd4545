"""Model versions over HTTP."""

from typing import Annotated, Any

from fastapi import Query

from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.registry import service
from paxcast.platform.registry.schemas import ModelKind, ModelVersion, VersionQuery
from paxcast.platform.schemas import Results, RowId

router = api_router("models")


@router.get("/v1/models")
def list_versions(query: Annotated[VersionQuery, Query()], db: Db) -> Results[ModelVersion]:
    """Every saved version, newest first."""
    with db.read() as conn:
        return Results(results=service.list_versions(conn, query))


@router.get("/v1/models/{version_id}/report")
def read_report(version_id: RowId, db: Db) -> dict[str, Any]:
    """All that was measured when the version was trained."""
    with db.read() as conn:
        return service.report(conn, version_id)


@router.post("/v1/admin/models/{version_id}/activate")
def activate_version(version_id: RowId, db: Db) -> ModelVersion:
    """Every request that starts after this answers uses the version, in every process."""
    with db.write() as conn:
        return service.activate(conn, version_id)


@router.post("/v1/admin/models/{kind}/rollback")
def roll_back(kind: ModelKind, db: Db) -> ModelVersion:
    """Return to the version that served before the active one."""
    with db.write() as conn:
        return service.roll_back(conn, kind)
