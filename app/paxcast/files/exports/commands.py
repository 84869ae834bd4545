"""`paxcast export sales|trips|timetable`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paxcast.data.commands import First, Last, SeriesName, chosen
from paxcast.platform.terminal import reading

if TYPE_CHECKING:
    from paxcast.data.schemas import Data


def export_command(data: "Data") -> Callable[..., None]:
    def command(
        out: Annotated[Path, typer.Option(help="A .csv or .xlsx file.")],
        service: SeriesName = None,
        origin: SeriesName = None,
        destination: SeriesName = None,
        cabin: SeriesName = None,
        fare_class: SeriesName = None,
        first: First = None,
        last: Last = None,
    ) -> None:
        from paxcast.files.exports import files, stored

        wanted = chosen(service, origin, destination, cabin, fare_class, first, last)
        with reading() as conn:
            rows = files.write(stored.frames(conn, data, wanted), out)
        typer.echo(f"Wrote {rows:,} rows to {out}.", err=True)

    command.__doc__ = f"Write the stored {data} to a file that imports again unchanged."
    return command
