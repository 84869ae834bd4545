"""`paxcast calendar`."""

from datetime import date
from typing import Annotated

import typer

from paxcast.platform.terminal import day_option, print_table, reading, writing

calendar = typer.Typer(help="Holidays, your own events, and days to leave out of learning.")


@calendar.command()
def show() -> None:
    """Show the country and your events."""
    from paxcast.data.calendars import service

    with reading() as conn:
        stored = service.view(conn)
    typer.echo(f"Public holidays: {stored.country or 'none'}")
    print_table(stored.events, "id", "name", "first_day", "last_day", "excluded", "working")


@calendar.command()
def country(code: Annotated[str, typer.Argument(help="An ISO 3166 code such as CN or GB-ENG, or 'none'.")]) -> None:
    """Choose whose public holidays and weekend apply."""
    from paxcast.data.calendars import schemas, service

    with writing() as conn:
        stored = service.set_country(conn, schemas.CountryChoice(country=None if code == "none" else code))
    typer.echo(f"Public holidays: {stored.country or 'none'}")


@calendar.command()
def add(
    name: str,
    first_day: Annotated[date, day_option("Its first day.", "--from")],
    last_day: Annotated[date | None, day_option("Its last day, if it has several.", "--to")] = None,
    exclude: Annotated[bool, typer.Option("--exclude", help="Leave these days out of learning.")] = False,
    working: Annotated[bool, typer.Option("--working", help="These weekend days or holidays are worked.")] = False,
) -> None:
    """Add an event, days to leave out, or working days."""
    from paxcast.data.calendars import schemas, service

    event = schemas.NewEvent(
        name=name, first_day=first_day, last_day=last_day or first_day, excluded=exclude, working=working
    )
    with writing() as conn:
        typer.echo(f"Added event {service.add_event(conn, event).id}.")


@calendar.command()
def remove(event_id: int) -> None:
    """Remove an event."""
    from paxcast.data.calendars import service

    with writing() as conn:
        service.remove_event(conn, event_id)
