"""Every page of the console."""

from fastapi import APIRouter, Response

from paxcast.console import assets, sign_in
from paxcast.console.pages import accuracy, data, departure, departures, models, passengers, today
from paxcast.console.routing import console_router
from paxcast.errors import NotFound

_others = console_router()


@_others.get("/console/{_:path}")
def no_such_page() -> Response:
    raise NotFound("There is no such page.")


router = APIRouter()
for part in (assets, sign_in, today, departures, departure, accuracy, passengers, data, models):
    router.include_router(part.router)
router.include_router(sign_in.entrance)
router.include_router(_others)
