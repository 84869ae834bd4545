"""`paxcast totals`."""

from typing import Annotated

import typer

from paxcast.revenue.forecasts.options import (
    Level,
    Method,
    Out,
    asked,
    current,
    filtered,
    show,
    split,
)


@filtered
def totals(
    ctx: typer.Context,
    out: Out = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="month, day, market, service, cabin or fare_class; several, to combine them. By default, day."
        ),
    ] = None,
    include_departed: Annotated[
        bool, typer.Option("--include-departed", help="Count those that have left, too.")
    ] = False,
    method: Method = None,
    level: Level = 0.8,
) -> None:
    """Add up expected tickets and revenue, beside last year's."""
    from paxcast.revenue.forecasts.totals.schemas import TotalsFilter
    from paxcast.revenue.forecasts.totals.service import find

    wanted = asked(TotalsFilter, ctx, by=[name.replace("-", "_") for name in split(",".join(by or ["day"]))])
    with current(wanted) as (conn, used):
        rows = find(conn, wanted)
    keys = rows.columns[: rows.get_column_index("departures")]
    figures = "departures", "sales_in_hand", "forecast", "low", "high", "revenue_forecast", "last_year_final"
    show(rows, out, "totals", used, *keys, *figures)
    if implied := rows["implied"].sum():
        typer.echo(f"They count {implied:,} departures that are known only from their series' running pattern.")
    if left_out := rows["left_out"].sum():
        typer.echo(f"They leave out {left_out:,} departures that are cancelled or have left the feed.")
    if rows.height and "month" in keys and not (include_departed and wanted.departure_from and wanted.departure_to):
        first, last = rows["first_departure"].min(), rows["last_departure"].max()
        typer.echo(f"They run from {first!s} to {last!s}. For whole months, give --include-departed, --from and --to.")
