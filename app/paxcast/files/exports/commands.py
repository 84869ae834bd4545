"""`paxcast export sales|trips` and `paxcast delete`."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from paxcast.platform.terminal import day_option, reading, writing

delete = typer.Typer(help="Mend a wrong import: forget a series or a range of departures.")

SeriesName = Annotated[str | None, typer.Option(help="Only this one, whatever its case.", metavar="NAME")]
First = Annotated[date | None, day_option("The first departure date.", "--from")]
Last = Annotated[date | None, day_option("The last departure date.", "--to")]


def export_command(data: str) -> Callable[..., None]:
    def command(
        out: Annotated[Path, typer.Option(help="A .csv or .xlsx file.")],
        service: SeriesName = None,
        origin: SeriesName = None,
        destination: SeriesName = None,
        cabin: SeriesName = None,
        first: First = None,
        last: Last = None,
    ) -> None:
        from paxcast.data.sales import curves
        from paxcast.data.sales.schemas import Departures
        from paxcast.data.trips import histories
        from paxcast.files.exports import files

        wanted = Departures.of(service, origin, destination, cabin, first, last)
        with reading() as conn:
            rows = files.write((curves.observations if data == "sales" else histories.matching)(conn, wanted), out)
        typer.echo(f"Wrote {rows:,} rows to {out}.", err=True)

    command.__doc__ = f"Write the stored {data} to a file that imports again unchanged."
    return command


def _delete_command(data: str) -> Callable[..., None]:
    def command(
        service: SeriesName = None,
        origin: SeriesName = None,
        destination: SeriesName = None,
        cabin: SeriesName = None,
        first: First = None,
        last: Last = None,
    ) -> None:
        from paxcast.data.sales import service as sales
        from paxcast.data.sales.schemas import Departures
        from paxcast.data.trips import service as trips

        wanted = Departures.of(service, origin, destination, cabin, first, last)
        with writing() as conn:
            deleted = (sales if data == "sales" else trips).delete(conn, wanted)
        typer.echo(f"Deleted {deleted:,} {'departures' if data == 'sales' else 'trips'}.")

    command.__doc__ = f"Forget the {data} that match every option given."
    return command


for _data in ("sales", "trips"):
    delete.command(_data)(_delete_command(_data))
