"""Every page of the console."""

from fastapi import APIRouter, Response

from paxcast.entry.console import assets, sign_in
from paxcast.entry.console.pages import (
    accuracy,
    campaign,
    data,
    departure,
    departures,
    models,
    passengers,
    revenue,
    today,
    train,
)
from paxcast.entry.console.routing import console_router
from paxcast.platform.errors import NotFound

_others = console_router()


@_others.get("/console/{_:path}")
def no_such_page() -> Response:
    raise NotFound("There is no such page.")


_PARTS = sign_in, today, revenue, departures, departure, train, accuracy, passengers, campaign, data, models
GUARDED = [part.router for part in _PARTS]

router = APIRouter()
for part in (assets.router, sign_in.entrance, *GUARDED, _others):
    router.include_router(part)
