"""Keys and the audit log over HTTP."""

from typing import Annotated

from fastapi import Query

from paxcast.platform import audit
from paxcast.platform.auth import keys
from paxcast.platform.auth.schemas import AuditEntry, Key, KeyRequest, NewKey
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import Page, Results, RowId

router = api_router("access")


@router.post("/v1/admin/keys", status_code=201)
def create_key(request: KeyRequest, db: Db) -> NewKey:
    with db.write() as conn:
        return keys.create(conn, request)


@router.get("/v1/admin/keys")
def list_keys(db: Db) -> Results[Key]:
    with db.read() as conn:
        return Results(results=keys.list_keys(conn))


@router.delete("/v1/admin/keys/{key_id}")
def revoke_key(key_id: RowId, db: Db) -> Key:
    """Once this answers, no process accepts the key."""
    return keys.revoke(db, key_id)


@router.get("/v1/admin/audit-log")
def read_audit_log(page: Annotated[Page, Query()], db: Db) -> Results[AuditEntry]:
    """Admin actions and erasures, newest first."""
    with db.read() as conn:
        return Results(results=audit.entries(conn, page))
