"""Campaigns over HTTP."""

from typing import Annotated, Literal

from fastapi import Path, Query, Response

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.loyalty.campaigns import service
from paxcast.loyalty.campaigns.report import report
from paxcast.loyalty.campaigns.schemas import Campaign, CampaignReport, NewCampaign
from paxcast.loyalty.schemas import ProspectList
from paxcast.platform.auth.schemas import Role
from paxcast.platform.http.routing import Db, api_router, guard
from paxcast.platform.schemas import PRINTABLE, Page, Results

router = api_router("campaigns")

CampaignName = Annotated[str, Path(min_length=1, max_length=200, pattern=PRINTABLE, examples=["spring"])]


@router.post("/v1/campaigns", status_code=201)
def create_campaign(new: NewCampaign, db: Db) -> Campaign:
    """Keep a list as it is now, with a control group of exactly `control_share`, balanced by score."""
    return service.create(db, new)


@router.get("/v1/campaigns")
def list_campaigns(db: Db) -> Results[Campaign]:
    """Newest first."""
    with db.read() as conn:
        return Results(results=service.list_all(conn))


@router.get("/v1/campaigns/{name:path}/members")
def list_campaign_members(name: CampaignName, page: Annotated[Page, Query()], db: Db) -> ProspectList:
    """The list as it was kept, less those who have opted out or been erased since."""
    with db.read() as conn:
        return service.members(conn, name, page)


@router.get("/v1/campaigns/{name:path}/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_campaign(name: CampaignName, db: Db, format: Literal["csv", "xlsx"] = "csv") -> Response:
    """All the members as a file."""
    with db.read() as conn:
        return download(service.frame(conn, name), "campaign", format)


@router.get("/v1/campaigns/{name:path}/report")
def read_campaign_report(name: CampaignName, db: Db) -> CampaignReport:
    """Predicted against actual, and contact against control, over the window after the campaign's `as_of`."""
    with db.read() as conn:
        return report(conn, name)


@router.delete("/v1/campaigns/{name:path}", status_code=204, openapi_extra=guard(Role.ADMIN))
def delete_campaign(name: CampaignName, db: Db) -> None:
    """Forget a campaign and its members."""
    with db.write() as conn:
        service.delete(conn, name)
