"""`paxcast forecast`, `backtest`, `borrow` and `train forecasts`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from paxcast.platform.terminal import AsOf, day_option, print_table, reading, writing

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
_METHODS = "auto, advanced-pickup, model-2 and so on. A wrong name lists them all."

Level = Annotated[float, typer.Option(help="The share of finals that should fall from low to high.")]
Only = Annotated[str | None, typer.Option(help="Only the series of this name.", rich_help_panel="Series")]
Names = Annotated[str, typer.Argument(help="SERVICE[,ORIGIN,DESTINATION,CABIN]; a part left empty matches any.")]


def train(as_of: AsOf = None, seed: int = 0) -> None:
    """Train the forecaster of final sales."""
    from paxcast.platform.jobs import waiting
    from paxcast.platform.registry.schemas import ModelVersion
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts.schemas import TrainForecasts
    from paxcast.revenue.forecasts.training import TRAINING

    settings = TrainForecasts(as_of=as_of, seed=seed)
    with open_database() as db:
        version = ModelVersion.model_validate(waiting.run(db, TRAINING, settings).model)
    print_table([version], "id", "kind", "active", "first_day", "last_day", "quality")


def forecast(
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write.")],
    as_of: AsOf = None,
    method: Annotated[str, typer.Option(help=_METHODS)] = "auto",
    level: Level = 0.8,
    details: Annotated[
        bool, typer.Option("--details", help="Add the mean, capacity, demand, notes and overrides.")
    ] = False,
    service: Only = None,
    origin: Only = None,
    destination: Only = None,
    cabin: Only = None,
) -> None:
    """Forecast the final sales of every open departure."""
    from paxcast.files.exports import files
    from paxcast.revenue.forecasts import context
    from paxcast.revenue.forecasts.schemas import ForecastFilter
    from paxcast.revenue.forecasts.service import with_overrides

    wanted = ForecastFilter(
        as_of=as_of, method=method, level=level, service=service, origin=origin, destination=destination, cabin=cabin
    )
    with reading() as conn:
        rows, used = with_overrides(conn, wanted), context.of(conn, as_of)
    files.write(rows if details else rows.select(_COLUMNS), out)
    typer.echo(f"Wrote {rows.height:,} open departures as of {used.as_of} to {out}.")
    remarks = {
        "have no history to forecast from": rows["forecast"].null_count(),
        "borrow another series' history": rows["borrowed_from"].count(),
        "have a glitch as their last snapshot, which was ignored": rows["glitch"].sum(),
        "have an analyst's override": rows["override"].count(),
    }
    for remark, count in remarks.items():
        if count:
            typer.echo(f"{count:,} of them {remark}{'' if details else '; --details says which'}.")


def backtest(
    first: Annotated[
        date | None, day_option("The first departure. By default, 90 days before the last.", "--from")
    ] = None,
    last: Annotated[date | None, day_option("The last departure. By default, the latest.", "--to")] = None,
    horizons: Annotated[str, typer.Option(help="Days before departure at which to forecast.")] = "1,3,7,14,28",
    methods: Annotated[str, typer.Option(help=_METHODS)] = "auto",
    level: Level = 0.8,
    out: Annotated[Path | None, typer.Option(help="The .csv or .xlsx file for every forecast and actual.")] = None,
    service: Only = None,
    origin: Only = None,
    destination: Only = None,
    cabin: Only = None,
) -> None:
    """Forecast past departures from what was known at the time, and score the methods."""
    from paxcast.files.exports import files
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts import backtests
    from paxcast.revenue.forecasts.schemas import BacktestSettings

    names = {"service": service, "origin": origin, "destination": destination, "cabin": cabin}
    lists = {"horizons": _split(horizons), "methods": _split(methods)}
    settings = BacktestSettings(departure_from=first, departure_to=last, level=level, **lists, **names)
    with open_database() as db:
        job = waiting.run(db, backtests.BACKTEST, settings)
        with db.read() as conn:
            found = backtests.get(conn, job.id)
            if out:
                files.write(backtests.forecasts(conn, job.id), out)
    typer.echo(f"Departures from {found.settings.departure_from} to {found.settings.departure_to}.")
    figures = "forecasts", "zero_finals", "wape", "mape", "bias", "coverage"
    print_table(found.by_lead + found.by_method, "method", "days_before", *figures)
    typer.echo("\nBy weekday of departure:")
    days = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
    named = [score.model_copy(update={"weekday": days[score.weekday or 0]}) for score in found.by_weekday]
    print_table(named, "method", "weekday", *figures)


def borrow(series: Names, lender: Annotated[str, typer.Argument(help="The same, or 'none' for its market.")]) -> None:
    """Name the series whose history a new one borrows until it has enough of its own."""
    from paxcast.revenue.forecasts import sponsors
    from paxcast.revenue.forecasts.schemas import Sponsorship

    def names(text: str) -> dict[str, str | None]:
        return {name: part or None for name, part in zip(_COLUMNS[:4], _split(text), strict=False)}

    sponsorship = Sponsorship(series=names(series), lender=None if lender == "none" else names(lender))
    with writing() as conn:
        sponsors.put(conn, sponsorship)
    typer.echo(
        f"{series} borrows from {'its market' if sponsorship.lender is None else lender} while its history is thin."
    )


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]
