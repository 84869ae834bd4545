"""`paxcast campaigns`."""

from pathlib import Path
from typing import Annotated

import typer

from paxcast.loyalty import options
from paxcast.platform.terminal import AsOf, print_table, reading, writing

campaigns = typer.Typer(help="Keep a list with a control group, and see what came of it.")


def create(
    context: typer.Context,
    name: str,
    out: Annotated[Path | None, typer.Option(help="Also write the members to this .csv or .xlsx file.")] = None,
    list: options.List = None,
    rank_by: options.Rank = "chance",
    control_share: options.ControlShare = 0.1,
    as_of: AsOf = None,
    threshold: options.Threshold = None,
    top: options.Top = None,
    min_trips: int | None = None,
    min_spend: float | None = None,
    max_days_since_last_trip: int | None = None,
    reason: options.Reason = None,
    service: options.Service = None,
    departure_date: options.DepartureDate = None,
) -> None:
    """Keep a list as it is now, with a control group to leave alone."""
    from paxcast.loyalty.campaigns.schemas import NewCampaign
    from paxcast.loyalty.campaigns.service import create as keep

    new = NewCampaign(**options.given(context, "out"))
    with options.scored_database(as_of) as db:
        kept = keep(db, new)
    typer.echo(f"Kept {kept.name} as of {kept.as_of}: {kept.contact:,} to contact and {kept.control:,} in control.")
    if out:
        members(kept.name, out)


@campaigns.command("list")
def list_campaigns() -> None:
    """List the campaigns, newest first."""
    from paxcast.loyalty.campaigns import service

    with reading() as conn:
        print_table(service.list_all(conn), "name", "list", "as_of", "contact", "control", "created_at", "created_by")


@campaigns.command()
def members(name: str, out: options.Out) -> None:
    """Write a campaign's list, less those who have opted out or been erased since."""
    from paxcast.files.exports import files
    from paxcast.loyalty.campaigns import service

    with reading() as conn:
        rows = files.write(service.frame(conn, name), out)
    typer.echo(f"Wrote {rows:,} members to {out}.")


@campaigns.command()
def report(name: str, as_json: Annotated[bool, typer.Option("--json", help="Print every figure.")] = False) -> None:
    """Compare predicted with actual, and contact with control."""
    from paxcast.loyalty.campaigns.report import report as work_out
    from paxcast.loyalty.campaigns.schemas import GroupResult

    with reading() as conn:
        found = work_out(conn, name)
    if as_json:
        typer.echo(found.model_dump_json(indent=2))
        return
    print_table(found.groups, *GroupResult.model_fields)
    typer.echo(f"\n{found.summary}")


@campaigns.command()
def delete(name: str) -> None:
    """Forget a campaign and its members."""
    from paxcast.loyalty.campaigns import service

    with writing() as conn:
        service.delete(conn, name)
    typer.echo(f"Deleted the campaign {name}.")
