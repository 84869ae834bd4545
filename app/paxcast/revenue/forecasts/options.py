"""What the commands that read forecasts share: their options, and how they answer."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import wraps
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from paxcast.platform.terminal import AsOf, day_option, print_table

if TYPE_CHECKING:
    import polars as pl
    from pydantic import BaseModel
    from sqlalchemy import Connection

    from paxcast.platform.jobs.context import JobKind
    from paxcast.revenue.forecasts.context import Context
    from paxcast.revenue.forecasts.schemas import Question

M = TypeVar("M", bound="BaseModel")

METHODS = "auto, advanced-pickup, model-2 and so on. A wrong name lists them all."
SHOWN_ROWS = 50

Out = Annotated[Path | None, typer.Option(help="The .csv or .xlsx file for every row and column.")]
Method = Annotated[str | None, typer.Option(help=f"{METHODS} By default, the one that was trained.")]
Level = Annotated[float, typer.Option(help="The share of finals that should fall from low to high.")]
Only = Annotated[str | None, typer.Option(help="Only the series of this name.", rich_help_panel="Series")]
Date = Annotated[date | None, day_option("Only the departures of this day.", "--departure-date", "--date")]
First = Annotated[date | None, day_option("The first departure date.", "--from", "--departure-from")]
Last = Annotated[date | None, day_option("The last departure date.", "--to", "--departure-to")]


def _filters(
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
    """The options that `filtered` adds."""


def filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that choose a day, series and departures. It reads them with `asked`."""
    own = inspect.signature(command)

    @wraps(command)
    def run(**options: object) -> None:
        command(**{name: options[name] for name in own.parameters})

    parameters = [*own.parameters.values(), *inspect.signature(_filters).parameters.values()]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run


def asked(model: type[M], ctx: typer.Context, **more: object) -> M:
    """The command's options that are fields of `model`."""
    return model.model_validate(
        {name: value for name, value in ctx.params.items() if name in model.model_fields} | more
    )


@contextmanager
def current(question: "Question", *others: "JobKind[Any]") -> Iterator[tuple["Connection", "Context"]]:
    """A snapshot to answer from. The stored forecasts, and the results of `others`, are first brought up to date."""
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database
    from paxcast.revenue.forecasts import context, service

    with open_database() as db:
        with db.read() as conn:
            is_usual = context.asked(conn, question).is_usual
        if is_usual:
            waiting.refresh(db, service.REFRESH, *others)
        with db.read() as conn:
            yield conn, context.asked(conn, question)


def write(rows: "pl.DataFrame", out: Path, what: str, used: "Context") -> None:
    from paxcast.files.exports import files

    files.write(rows, out)
    typer.echo(f"Wrote {rows.height:,} {what} as of {used.as_of} to {out}.")
    _remark_on_model(used)


def show(rows: "pl.DataFrame", out: Path | None, what: str, used: "Context", *columns: str) -> None:
    """Write `out`, or else print the first rows with those of `columns` that hold anything."""
    if out:
        return write(rows, out, what, used)
    print_rows(rows, what, used.as_of, *columns)
    return _remark_on_model(used)


def print_rows(rows: "pl.DataFrame", what: str, as_of: date, *columns: str) -> None:
    first = rows.head(SHOWN_ROWS)
    filled = [name for name in columns if any(value not in (None, "") for value in first[name])]
    print_table(cast("list[BaseModel]", [SimpleNamespace(**row) for row in first.to_dicts()]), *filled)
    more = f" These are the first {SHOWN_ROWS}; --out writes them all." if rows.height > SHOWN_ROWS else ""
    typer.echo(f"{rows.height:,} {what} as of {as_of}.{more}")


def split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _remark_on_model(used: "Context") -> None:
    if used.model_version is None:
        why = f"version {used.active_version} has seen later data" if used.active_version else "no model is active"
        typer.echo(f"They come from a stand-in, fitted to what was known then, since {why}.")
    if used.calendar_changed:
        typer.echo(f"The calendar has changed since version {used.model_version} was trained: paxcast train forecasts.")
