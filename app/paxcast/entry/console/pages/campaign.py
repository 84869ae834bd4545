"""A campaign: freezing a list, its members, and whether contacting them made a difference."""

from typing import Annotated

from fastapi import Form, Request, Response

from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import last_page, page, see
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.files.exports.downloads import download
from paxcast.files.exports.files import Format
from paxcast.loyalty import prospects
from paxcast.loyalty.campaigns import report
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.campaigns.schemas import NewCampaign
from paxcast.loyalty.schemas import ProspectPage
from paxcast.platform.errors import Conflict
from paxcast.platform.http.routing import Db
from paxcast.platform.schemas import Name, Page, RowId

router = console_router()


@router.post("/console/campaigns")
def create(
    wanted: Annotated[NewCampaign, filled(NewCampaign, list="grow")], expected: Annotated[RowId, Form()], db: Db
) -> Response:
    """`expected` is the number of passengers that the page listed."""
    with db.read() as conn:
        listed = prospects.page(conn, ProspectPage(**wanted.model_dump(exclude={"name"}), limit=1))
    if listed.total != expected:
        raise Conflict(f"The list has changed, and now has {listed.total:,} passengers. No campaign was started.")
    return see("/console/campaign", name=campaigns.create(db, wanted).name)


@router.get("/console/campaign")
def show_campaign(request: Request, name: Name, paging: Annotated[Page, filled(Page, limit=15)], db: Db) -> Response:
    with db.read() as conn:
        results, members = report.report(conn, name), campaigns.members(conn, name, paging)
    if paging.offset and not members.results:
        return last_page(request, members.total, paging.limit)
    return page(request, "campaign.html", report=results, members=members, paging=paging)


@router.get("/console/campaign/export", responses=EXPORT)
def export(name: Name, db: Db, format: Format = "csv") -> Response:
    with db.read() as conn:
        return download(campaigns.frame(conn, name), "campaign", format)
