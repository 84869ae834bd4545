"""The record of issued forecasts over HTTP."""

from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.forecasts.issued import service
from paxcast.revenue.forecasts.issued.schemas import Outcomes

router = api_router("forecasts")


@router.get("/v1/issued-forecasts")
def read_outcomes(db: Db) -> Outcomes:
    """How the forecasts that were served in the last 90 days turned out, by lead time and by day."""
    with db.read() as conn:
        return service.outcomes(conn)
