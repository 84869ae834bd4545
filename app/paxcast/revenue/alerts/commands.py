"""`paxcast alerts`."""

from pathlib import Path
from typing import Annotated

import typer

from paxcast.data.commands import SeriesName
from paxcast.platform.terminal import print_table


def alerts(
    service: SeriesName = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind, such as oversold.")] = None,
    acknowledged: Annotated[bool, typer.Option("--acknowledged", help="List those that somebody has seen.")] = False,
    acknowledge: Annotated[list[str] | None, typer.Option(help="First mark this one as seen.", metavar="ID")] = None,
    limit: Annotated[int, typer.Option(help="How many of the most pressing to list.")] = 100,
    out: Annotated[Path | None, typer.Option(help="Write them to this .csv or .xlsx file.")] = None,
) -> None:
    """List the departures and feeds that need a look, most pressing first."""
    import polars as pl

    from paxcast.data.sales.series import NAMES
    from paxcast.files.exports import files
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.alerts import service as listing
    from paxcast.revenue.alerts.schemas import Alert, AlertQuery

    query = AlertQuery(service=service, kind=kind, acknowledged=acknowledged, limit=limit)
    with open_database() as db:
        for alert_id in acknowledge or []:
            listing.acknowledge(db, alert_id)
        with db.read() as conn:
            found = listing.list_alerts(conn, query)
    if out:
        rows = [alert.model_dump(mode="json") for alert in found.results]
        files.write(pl.DataFrame(rows, list(Alert.model_fields), infer_schema_length=None), out)
    elif found.results:
        print_table(found.results, "id", *NAMES, "departure_date", "seats", "revenue", "why")
    typer.echo(f"{len(found.results):,} of {found.total:,} alerts{f' written to {out}' if out else ''}.", err=True)
