"""`paxcast delete` and `paxcast undo`, and the options that choose stored data."""

import sys
from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from paxcast.platform.terminal import day_option, reading

if TYPE_CHECKING:
    from paxcast.data.sales.schemas import Departures
    from paxcast.data.schemas import Data

delete = typer.Typer(help="Forget a series or a range of dates. `paxcast undo` takes it back.")

SeriesName = Annotated[str | None, typer.Option(help="Only this one, whatever its case.", metavar="NAME")]
First = Annotated[date | None, day_option("The first departure date.", "--from")]
Last = Annotated[date | None, day_option("The last departure date.", "--to")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first. Only a terminal is ever asked.")]


def undo(
    change: Annotated[int | None, typer.Option(help="Only if this is the latest change.", metavar="ID")] = None,
    dry_run: DryRun = False,
) -> None:
    """Take back the latest import or deletion. Run it again for the one before."""
    from paxcast.data import undo
    from paxcast.platform.store.database import open_database

    if dry_run:
        with reading() as conn:
            latest = undo.next_change(conn, change)
        typer.echo(f"This would undo change {latest.id}: {latest}.")
        return
    with open_database() as db:
        typer.echo(f"Undid {undo.in_turn(db, change)}.")


def chosen(
    service: str | None,
    origin: str | None,
    destination: str | None,
    cabin: str | None,
    fare_class: str | None,
    first: date | None,
    last: date | None,
) -> "Departures":
    from paxcast.data.sales.schemas import Departures

    names = {"service": service, "origin": origin, "destination": destination, "cabin": cabin, "fare_class": fare_class}
    return Departures.model_validate(names | {"departure_from": first, "departure_to": last})


def _delete(data: "Data", wanted: "Departures", dry_run: bool, yes: bool) -> None:
    from paxcast.data import deletion
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        if dry_run or (sys.stdin.isatty() and sys.stdout.isatty() and not yes):
            typer.echo(f"This would delete {deletion.in_turn(db, data, wanted, dry_run=True).describe(data)}.")
            if dry_run:
                return
            typer.confirm("Go ahead?", abort=True)
        typer.echo(f"Deleted {deletion.in_turn(db, data, wanted).describe(data)}. To take it back: paxcast undo.")


def _delete_by_series(data: "Data") -> Callable[..., None]:
    def command(
        service: SeriesName = None,
        origin: SeriesName = None,
        destination: SeriesName = None,
        cabin: SeriesName = None,
        fare_class: SeriesName = None,
        first: First = None,
        last: Last = None,
        dry_run: DryRun = False,
        yes: Yes = False,
    ) -> None:
        _delete(data, chosen(service, origin, destination, cabin, fare_class, first, last), dry_run, yes)

    command.__doc__ = f"Forget the part of the {data} that matches every option given."
    return command


for _data in ("sales", "trips", "timetable"):
    delete.command(_data)(_delete_by_series(_data))


@delete.command("features")
def _delete_features(
    first: Annotated[date | None, day_option("The first date.", "--from")] = None,
    last: Annotated[date | None, day_option("The last date.", "--to")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Forget the imported feature rows of a range of dates."""
    from paxcast.data.sales.schemas import Departures

    _delete("features", Departures(departure_from=first, departure_to=last), dry_run, yes)
