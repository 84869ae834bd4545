"""`paxcast simulate` and `paxcast demo`."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paxcast.terminal import day_option

if TYPE_CHECKING:
    from paxcast.exports.files import Frames

simulate = typer.Typer(help="Write simulated data to a file. Every service and passenger id starts with SIM.")

END = date(2025, 6, 30)

Out = Annotated[Path, typer.Option(help="A .csv or .xlsx file.")]
Days = Annotated[int, typer.Option(min=1, max=7300, help="The length of the history.")]
End = Annotated[date, day_option("The last day with data.")]
Seed = Annotated[int, typer.Option(min=0, help="The same options and seed give the same file.")]
Country = Annotated[str, typer.Option(help="Whose public holidays the travellers keep.")]


@simulate.command()
def sales(
    out: Out,
    series: Annotated[int, typer.Option(min=1)] = 12,
    days: Days = 730,
    end: End = END,
    seed: Seed = 0,
    country: Country = "CN",
) -> None:
    """Booking curves of past departures, and of the next 60 days' open ones."""
    from paxcast_models.simulation import sales_batches

    _write(sales_batches(series, days, end=end, seed=seed, country=_known(country)), out)


@simulate.command()
def trips(
    out: Out,
    passengers: Annotated[int, typer.Option(min=1)] = 5000,
    days: Days = 1095,
    end: End = END,
    seed: Seed = 0,
    country: Country = "CN",
) -> None:
    """Trips of airline passengers, about three a year each."""
    from paxcast_models.simulation import trip_batches

    _write(trip_batches(passengers, days, end=end, seed=seed, country=_known(country)), out)


def _known(country: str) -> str | None:
    from paxcast.calendars.schemas import CountryChoice

    return CountryChoice(country=country).country


def _write(frames: "Frames", out: Path) -> None:
    from paxcast.exports.files import write

    typer.echo(f"Wrote {write(frames, out):,} simulated rows to {out}.")
