"""`paxcast departures`."""

from typing import Annotated

import typer

from paxcast.revenue.forecasts.options import Out, asked, current, filtered, show


@filtered
def departures(
    ctx: typer.Context,
    out: Out = None,
    search: Annotated[str | None, typer.Option(help="Words that must all be in a series' names.")] = None,
    status: Annotated[str | None, typer.Option(help="scheduled, implied, cancelled or left_feed.")] = None,
    sort: Annotated[str, typer.Option(help="A column, such as turned_away or load_factor.")] = "departure_date",
    descending: Annotated[bool, typer.Option("--descending", help="The largest first.")] = False,
) -> None:
    """Search and rank the open departures."""
    from paxcast.revenue.forecasts.departures.schemas import Selection
    from paxcast.revenue.forecasts.departures.service import frame
    from paxcast.revenue.forecasts.schemas import Question

    wanted = asked(Selection, ctx)
    with current(Question(as_of=wanted.as_of)) as (conn, used):
        rows = frame(conn, wanted)
    names = "service", "origin", "destination", "cabin", "fare_class", "departure_date", "status"
    show(rows, out, "open departures", used, *names, "sales_in_hand", "forecast", "load_factor", "turned_away")
