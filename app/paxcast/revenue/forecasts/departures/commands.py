"""`paxcast departures`."""

from typing import Annotated

import typer

from paxcast.platform.terminal import AsOf
from paxcast.revenue.forecasts.options import Date, First, Last, Only, Out, asked, current, show


def departures(
    ctx: typer.Context,
    out: Out = None,
    search: Annotated[str | None, typer.Option(help="Words that must all be in a series' names.")] = None,
    status: Annotated[str | None, typer.Option(help="scheduled, implied, cancelled or left_feed.")] = None,
    sort: Annotated[str, typer.Option(help="A column, such as turned_away or load_factor.")] = "departure_date",
    descending: Annotated[bool, typer.Option("--descending", help="The largest first.")] = False,
    as_of: AsOf = None,
    service: Only = None,
    origin: Only = None,
    destination: Only = None,
    cabin: Only = None,
    fare_class: Only = None,
    departure_date: Date = None,
    departure_from: First = None,
    departure_to: Last = None,
) -> None:
    """Search and rank the open departures."""
    from paxcast.revenue.forecasts.departures.schemas import Selection
    from paxcast.revenue.forecasts.departures.service import frame
    from paxcast.revenue.forecasts.schemas import Question

    wanted = asked(Selection, ctx)
    with current(Question(as_of=as_of)) as (conn, used):
        rows = frame(conn, wanted)
    names = "service", "origin", "destination", "cabin", "fare_class", "departure_date", "status"
    show(rows, out, "open departures", used, *names, "sales_in_hand", "forecast", "load_factor", "turned_away")
