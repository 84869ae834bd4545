"""The record of issued forecasts over HTTP."""

from paxcast.issued import service
from paxcast.issued.schemas import Outcomes
from paxcast.web.routing import Db, api_router

router = api_router("forecasts")


@router.get("/v1/issued-forecasts")
def read_outcomes(db: Db) -> Outcomes:
    """How the forecasts that were served in the last 90 days turned out, by lead time and by day."""
    with db.read() as conn:
        return service.outcomes(conn)
