"""`paxcast legs`."""

from typing import Annotated

import typer

from paxcast.revenue.forecasts.options import Method, Out, asked, current, filtered, show


@filtered
def legs(
    ctx: typer.Context,
    out: Out = None,
    busiest: Annotated[bool, typer.Option("--busiest", help="Only each departure's busiest leg.")] = False,
    method: Method = None,
) -> None:
    """The load, forecast and chance of selling out on each leg of every open departure."""
    from paxcast.revenue.legs.schemas import LegFilter
    from paxcast.revenue.legs.service import find
    from paxcast.revenue.limits.service import REFRESH

    wanted = asked(LegFilter, ctx)
    with current(wanted, REFRESH) as (conn, used):
        rows = find(conn, wanted)
    show(rows, out, "legs", used, *rows.drop("position", "load_factor").columns)
