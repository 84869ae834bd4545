"""`paxcast overrides`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from paxcast.platform.terminal import day_option, print_table, reading, writing

if TYPE_CHECKING:
    from paxcast.revenue.forecasts.overrides.schemas import Override

overrides = typer.Typer(help="Your own figures for departures, served beside the model's.")

Name = Annotated[str | None, typer.Option(help="One of the series' names.")]


@overrides.command("list")
def list_(
    service: Name = None,
    first: Annotated[date | None, day_option("The first departure date.", "--from")] = None,
    last: Annotated[date | None, day_option("The last departure date.", "--to")] = None,
    limit: Annotated[int, typer.Option(help="How many of the newest to show.")] = 100,
) -> None:
    """Show the overrides on record, and how each author did against the model."""
    from paxcast.revenue.forecasts.overrides import record, schemas

    query = schemas.OverrideQuery(service=service, departure_from=first, departure_to=last, limit=limit)
    with reading() as conn:
        found = record.list_overrides(conn, query)
    _show(found.results)
    if found.by_author:
        typer.echo()
        print_table(found.by_author, "author", *schemas.Scorecard.model_fields)


@overrides.command("set")
def set_(
    figure: Annotated[float, typer.Argument(help="The final sales that you expect.")],
    departure_date: Annotated[date, day_option("The departure's date.", "--date")],
    reason: Annotated[str, typer.Option(help="What the model cannot know.")],
    service: Name = None,
    origin: Name = None,
    destination: Name = None,
    cabin: Name = None,
    fare_class: Name = None,
    expires_on: Annotated[date | None, day_option("Its last day in force. By default, the departure's.")] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="Save a figure that looks doubtful.")] = False,
) -> None:
    """Override one open departure, in place of any earlier override."""
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts.overrides.schemas import NewOverride
    from paxcast.revenue.forecasts.overrides.service import create

    request = NewOverride(
        service=service,
        origin=origin,
        destination=destination,
        cabin=cabin,
        fare_class=fare_class,
        departure_date=departure_date,
        override=figure,
        reason=reason,
        expires_on=expires_on,
    )
    with open_database() as db:
        _show([create(db, request, question=not confirm)])


@overrides.command()
def withdraw(override_id: Annotated[int, typer.Argument(min=0, max=2**31 - 1)]) -> None:
    """Withdraw an override, so that only the model's figure is served."""
    from paxcast.revenue.forecasts.overrides import service

    with writing() as conn:
        withdrawn = service.withdraw(conn, override_id)
    _show([withdrawn])


def _show(rows: list["Override"]) -> None:
    from paxcast.data.sales.series import NAMES

    print_table(rows, "id", *NAMES, "departure_date", "override", "forecast", "actual", "state", "author", "reason")
