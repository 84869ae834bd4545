"""`paxcast simulate` and `paxcast demo`."""

import logging
import sys
import tempfile
import webbrowser
from datetime import date
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from paxcast.entry.server_commands import Host, Port
from paxcast.platform import logs
from paxcast.platform.terminal import day_option

if TYPE_CHECKING:
    from paxcast.files.exports.files import Frames

simulate = typer.Typer(help="Write simulated data to a file. Every service and passenger id starts with SIM.")

END = date(2025, 6, 30)

Out = Annotated[Path, typer.Option(help="A .csv or .xlsx file.")]
Days = Annotated[int, typer.Option(min=1, max=7300, help="The length of the history.")]
End = Annotated[date, day_option("The last day with data.")]
Seed = Annotated[int, typer.Option(min=0, help="The same options and seed give the same file.")]
Country = Annotated[str, typer.Option(help="Whose public holidays the travellers keep.")]


WELCOME = """
Paxcast is serving simulated data, which is discarded when you press Ctrl-C.

Console, signed in:  {url}{sign_in}
API documentation:   {url}/docs
Admin key:           {key}

How many tickets will the next departures sell?

  curl -H "Authorization: Bearer {key}" "{url}/v1/forecasts?service=SIM101&cabin=economy&limit=3"

Which fares should close, and how many seats should be kept?

  curl -H "Authorization: Bearer {key}" "{url}/v1/booking-limits/departures?limit=3"

Who will be high-value in a year?

  curl -H "Authorization: Bearer {key}" "{url}/v1/prospects?limit=3"
  curl -H "Authorization: Bearer {key}" -H "Content-Type: application/json" {url}/v1/passengers/classify \\
    -d '{{"passenger_ids": ["SIM00000001", "SIM00000002", "SIM00000003"]}}'
"""


def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Train on simulated data and serve it. Your own database is not touched."""
    from paxcast.entry import server
    from paxcast.entry.console.sessions import sign_in_path
    from paxcast.entry.demo import service
    from paxcast.platform.auth import keys
    from paxcast.platform.settings import Settings
    from paxcast.platform.store.database import open_database

    with (
        server.listen(host, port) as listener,
        tempfile.TemporaryDirectory(prefix="paxcast-demo-") as folder,
        open_database(f"sqlite:///{folder}/demo.db") as db,
    ):
        typer.echo("Simulating sales and trips...")
        service.load(db)
        typer.echo("Training both models...")
        service.train(db)
        with db.write() as conn:
            key = keys.create(conn, keys.FIRST).key
        url, sign_in = server.url_of(listener), sign_in_path(db, key)
        typer.echo(WELCOME.format(url=url, key=key, sign_in=sign_in))
        if sys.stdout.isatty():  # in a thread, since a browser can hold its caller until it is closed
            Thread(target=webbrowser.open, args=[url + sign_in_path(db, key)], daemon=True).start()
        logs.configure(logging.WARNING)
        server.serve(db, Settings().admin_key, listener, with_worker=True)


@simulate.command()
def sales(
    out: Out,
    series: Annotated[int, typer.Option(min=1)] = 12,
    days: Days = 730,
    end: End = END,
    seed: Seed = 0,
    country: Country = "CN",
) -> None:
    """Booking curves, with fares and revenue, of past departures and of the next 60 days' open ones."""
    from paxcast_models.simulation import sales_batches

    _write(sales_batches(series, days, end=end, seed=seed, country=_known(country), fares=True), out)


@simulate.command()
def trains(
    out: Out,
    timetable: Annotated[Path, typer.Option(help="A second file, for the trains' stops and seats.")],
    trains: Annotated[int, typer.Option(min=1, max=1000)] = 2,
    stops: Annotated[int, typer.Option(min=2, max=20)] = 4,
    fare_classes: Annotated[int, typer.Option(min=1, max=10)] = 3,
    seats: Annotated[int, typer.Option(min=1, max=2000)] = 160,
    load: Annotated[float, typer.Option(min=0.1, max=3, help="Demand on the busiest leg over its seats.")] = 1.1,
    frat5: Annotated[float | None, typer.Option(min=1.01, help="Makes the classes a ladder without fences.")] = None,
    days: Days = 180,
    end: End = END,
    seed: Seed = 0,
    country: Country = "CN",
) -> None:
    """Sales of trains with several stops and fare classes that close as seats fill, and their timetable."""
    from paxcast_models.simulation import simulate_trains

    made = simulate_trains(
        trains,
        days,
        stops=stops,
        fare_classes=fare_classes,
        seats=seats,
        load=load,
        frat5=frat5,
        end=end,
        seed=seed,
        country=_known(country),
    )
    _write([made.sales], out)
    _write([made.timetable], timetable)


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
    from paxcast.data.calendars.schemas import CountryChoice

    return CountryChoice(country=country).country


def _write(frames: "Frames", out: Path) -> None:
    from paxcast.files.exports.files import write

    typer.echo(f"Wrote {write(frames, out):,} simulated rows to {out}.")
