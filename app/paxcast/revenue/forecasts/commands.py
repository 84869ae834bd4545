"""`paxcast forecast`, `backtest`, `borrow` and `train forecasts`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from paxcast.platform.terminal import AsOf, day_option, print_table, writing
from paxcast.revenue.forecasts.options import (
    METHODS,
    Level,
    Method,
    Only,
    asked,
    current,
    filtered,
    split,
    write,
)

_COLUMNS = [
    "service",
    "origin",
    "destination",
    "cabin",
    "departure_date",
    "days_before",
    "method",
    "forecast",
    "low",
    "high",
]

Names = Annotated[
    str, typer.Argument(help="SERVICE[,ORIGIN,DESTINATION,CABIN,FARE_CLASS]; a part left empty matches any.")
]


def train(
    as_of: AsOf = None,
    seed: int = 0,
    method: Annotated[str, typer.Option(help=f"The method to serve: {METHODS}")] = "auto",
) -> None:
    """Train the forecaster of final sales."""
    from paxcast.platform.jobs import waiting
    from paxcast.platform.registry.schemas import ModelVersion
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts.schemas import TrainForecasts
    from paxcast.revenue.forecasts.training import TRAINING

    settings = TrainForecasts(as_of=as_of, seed=seed, method=method)
    with open_database() as db:
        version = ModelVersion.model_validate(waiting.run(db, TRAINING, settings).model)
    print_table([version], "id", "kind", "active", "first_day", "last_day", "quality")
    if version.held_back:
        typer.echo(f"Held back. {version.held_back} To serve it anyway: paxcast models activate {version.id}.")


@filtered
def forecast(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write.")],
    method: Method = None,
    level: Level = 0.8,
    details: Annotated[
        bool, typer.Option("--details", help="Add the status, mean, revenue, demand, notes and overrides.")
    ] = False,
) -> None:
    """Forecast the final sales and revenue of every open departure."""
    from paxcast.revenue.forecasts.schemas import LEFT_OUT, ForecastFilter
    from paxcast.revenue.forecasts.service import with_overrides

    wanted = asked(ForecastFilter, ctx)
    with current(wanted) as (conn, used):
        rows = with_overrides(conn, wanted)
    columns = [*_COLUMNS, "fare_class"] if (rows["fare_class"] != "").any() else _COLUMNS
    write(rows if details else rows.select(columns), out, "open departures", used)
    is_left_out = rows["status"].is_in(LEFT_OUT)
    remarks = {
        "are cancelled or have left the feed": is_left_out.sum(),
        "have no booking yet, and follow from their series' running pattern": (rows["status"] == "implied").sum(),
        "have no history to forecast from": rows.remove(is_left_out)["forecast"].null_count(),
        "borrow another series' history": rows["borrowed_from"].count(),
        "have a glitch as their last snapshot, which was ignored": rows["glitch"].sum(),
        "have an analyst's override": rows["override"].count(),
    }
    for remark, count in remarks.items():
        if count:
            typer.echo(f"{count:,} of them {remark}{'' if details else '; --details says which'}.")


def backtest(
    first: Annotated[
        date | None,
        day_option("The first departure. By default, 90 days before the last.", "--from", "--departure-from"),
    ] = None,
    last: Annotated[
        date | None, day_option("The last departure. By default, the latest.", "--to", "--departure-to")
    ] = None,
    horizons: Annotated[str, typer.Option(help="Days before departure at which to forecast.")] = "1,3,7,14,28",
    methods: Annotated[str, typer.Option(help=METHODS)] = "auto",
    level: Level = 0.8,
    out: Annotated[Path | None, typer.Option(help="The .csv or .xlsx file for every forecast and actual.")] = None,
    service: Only = None,
    origin: Only = None,
    destination: Only = None,
    cabin: Only = None,
    fare_class: Only = None,
) -> None:
    """Forecast past departures from what was known at the time, and score the methods."""
    from paxcast.files.exports import files
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts import backtests
    from paxcast.revenue.forecasts.schemas import BacktestSettings

    names = {"service": service, "origin": origin, "destination": destination, "cabin": cabin, "fare_class": fare_class}
    lists = {"horizons": split(horizons), "methods": split(methods)}
    settings = BacktestSettings(departure_from=first, departure_to=last, level=level, **lists, **names)
    with open_database() as db:
        job = waiting.run(db, backtests.BACKTEST, settings)
        with db.read() as conn:
            found = backtests.get(conn, job.id)
            if out:
                files.write(backtests.forecasts(conn, job.id), out)
    typer.echo(f"Departures from {found.settings.departure_from} to {found.settings.departure_to}.")
    figures = ["forecasts", "zero_finals", "wape", "mape", "bias", "coverage"]
    if any(score.revenue_wape is not None for score in found.by_method):
        figures += ["revenue_wape", "revenue_coverage"]
    print_table(found.by_lead + found.by_method, "method", "days_before", *figures)
    typer.echo("\nBy weekday of departure:")
    days = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
    named = [score.model_copy(update={"weekday": days[score.weekday or 0]}) for score in found.by_weekday]
    print_table(named, "method", "weekday", *figures)


def borrow(series: Names, sponsor: Annotated[str, typer.Argument(help="The same, or 'none' for its market.")]) -> None:
    """Name the series whose history a new one borrows until it has enough of its own."""
    from paxcast.data.sales.schemas import SeriesFilter
    from paxcast.revenue.forecasts import sponsors
    from paxcast.revenue.forecasts.schemas import Sponsorship

    def names(text: str) -> dict[str, str | None]:
        return {name: part or None for name, part in zip(SeriesFilter.model_fields, split(text), strict=False)}

    sponsorship = Sponsorship(series=names(series), lender=None if sponsor == "none" else names(sponsor))
    with writing() as conn:
        sponsors.put(conn, sponsorship)
    typer.echo(
        f"{series} borrows from {'its market' if sponsorship.lender is None else sponsor} while its history is thin."
    )
