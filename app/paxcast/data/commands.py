"""`paxcast delete`, and the options that choose stored data."""

from collections.abc import Callable
from datetime import date
from typing import Annotated

import typer

from paxcast.platform.terminal import day_option, writing

delete = typer.Typer(help="Mend a wrong import: forget a series or a range of departures.")

SeriesName = Annotated[str | None, typer.Option(help="Only this one, whatever its case.", metavar="NAME")]
First = Annotated[date | None, day_option("The first departure date.", "--from")]
Last = Annotated[date | None, day_option("The last departure date.", "--to")]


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
