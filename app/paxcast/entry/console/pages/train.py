"""One train or flight: its legs' loads along the line, and its booking limits."""

from datetime import timedelta
from typing import Annotated

from fastapi import Request, Response

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import page
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.files.exports.downloads import download
from paxcast.files.exports.files import Format
from paxcast.platform.http.routing import Db
from paxcast.platform.schemas import Day, Strict
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.legs import service as legs
from paxcast.revenue.legs.schemas import LegFilter
from paxcast.revenue.limits import service as limits
from paxcast.revenue.limits.schemas import LimitFilter, LimitTable

router = console_router()


class Train(SeriesFilter, Strict):
    """It goes by its service or, where sales name none, by its series."""

    departure_date: Day
    as_of: Day | None = None


@router.get("/console/train")
def show_train(request: Request, train: Annotated[Train, filled(Train)], db: Db) -> Response:
    with db.read() as conn:
        train.as_of = in_force.past_day(conn, train.as_of)
        loads = legs.find(conn, LegFilter(**train.model_dump()))
        products = limits.find(conn, LimitFilter(**train.model_dump()))
        serving = context.of(conn, train.as_of)
    return page(
        request,
        "train.html",
        train=train,
        serving=serving,
        legs=loads.to_dicts(),
        limits=products.to_dicts(),
        one_day=timedelta(1),
    )


@router.get("/console/train/{table}", responses=EXPORT)
def export(table: LimitTable, train: Annotated[Train, filled(Train)], db: Db, format: Format = "csv") -> Response:
    with db.read() as conn:
        return download(limits.table(conn, LimitFilter(**train.model_dump()), table), f"limits-{table}", format)
