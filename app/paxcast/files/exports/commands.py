"""`paxcast export sales|trips`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from paxcast.data.commands import First, Last, SeriesName
from paxcast.platform.terminal import reading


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
