"""`paxcast limits`."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Literal, ParamSpec

import typer

from paxcast.revenue.forecasts.options import Out, asked, filtered, print_rows

P = ParamSpec("P")

_TABLES = (
    "products: nested limits. departures: by expected gain. bid-prices: each leg's, by seats left. "
    "review: empty seats and refused demand, after departure."
)
_DETAILS = "days_before", "sales_in_hand", "remaining_demand", "marginal_revenue", "series_id"


@filtered
def limits(
    ctx: typer.Context,
    out: Out = None,
    table: Annotated[
        Literal["products", "departures", "bid-prices", "review"], typer.Option(help=_TABLES)
    ] = "products",
    method: Literal["auto", "emsr-b"] = "auto",
) -> None:
    """Which fares to close on every open departure, and how many seats to keep for long journeys and late buyers."""
    import polars as pl

    from paxcast.files.exports import files
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts import context
    from paxcast.revenue.limits import service as limits
    from paxcast.revenue.limits.schemas import LimitExport

    wanted = asked(LimitExport, ctx)
    with open_database() as db:
        if wanted.as_of is None:
            waiting.refresh(db, limits.REFRESH)
        with db.read() as conn:
            day, parts = context.of(conn, wanted.as_of).as_of, limits.table(conn, wanted, wanted.table)
            unadvised = limits.find(conn, wanted)["seats_available"].null_count() if table == "products" else 0
    if out:
        typer.echo(f"Wrote {files.write(parts, out):,} rows as of {day} to {out}.")
    else:
        rows = pl.concat(parts)
        columns = rows.drop(_DETAILS, strict=False).select(pl.exclude("reason"), "^reason$").columns
        print_rows(rows, "rows", day, *columns)
    if unadvised:
        typer.echo(f"{unadvised:,} have no limit. Their reason says what is needed.")


def then_refresh(command: Callable[P, None]) -> Callable[P, None]:
    """For a command after which the stored limits must be current, though no worker may be running."""

    @wraps(command)
    def refreshing(*arguments: P.args, **options: P.kwargs) -> None:
        from paxcast.platform.jobs import waiting
        from paxcast.platform.store.database import open_database
        from paxcast.revenue.limits.service import REFRESH

        command(*arguments, **options)
        with open_database() as db:
            waiting.refresh(db, REFRESH)

    return refreshing
