"""Overrides over HTTP."""

from typing import Annotated

from fastapi import Query

from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import RowId
from paxcast.revenue.forecasts.overrides import record, service
from paxcast.revenue.forecasts.overrides.schemas import NewOverride, Override, OverrideList, OverrideQuery

router = api_router("overrides")


@router.post("/v1/overrides", status_code=201)
def create_override(request: NewOverride, db: Db) -> Override:
    """`GET /v1/forecasts` then gives it as `override`, beside the model's `forecast`. It replaces any earlier one."""
    return service.create(db, request)


@router.get("/v1/overrides")
def list_overrides(query: Annotated[OverrideQuery, Query()], db: Db) -> OverrideList:
    """Every override on record; once its departure has left, with its own error and the model's."""
    with db.read() as conn:
        return record.list_overrides(conn, query)


@router.delete("/v1/overrides/{override_id}")
def withdraw_override(override_id: RowId, db: Db) -> Override:
    with db.write() as conn:
        return service.withdraw(conn, override_id)
