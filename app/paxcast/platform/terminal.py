"""What commands share: the database, dates, tables and progress bars. Commands import the rest as they run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paxcast_models.progress import Progress

if TYPE_CHECKING:
    from pydantic import BaseModel
    from sqlalchemy import Connection


def day_option(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, parser=_day, metavar="YYYY-MM-DD")


def _day(given: str | date) -> date:
    try:
        day = date.fromisoformat(str(given))
    except ValueError:
        raise typer.BadParameter(f"{given} is not a date like 2025-06-30.") from None
    if not 1900 <= day.year < 2200:
        raise typer.BadParameter(f"{given} is not between 1900 and 2199.")
    return day


AsOf = Annotated[date | None, day_option("The last day whose data may be used. By default, the latest with data.")]


@contextmanager
def reading() -> Iterator["Connection"]:
    from paxcast.platform.store.database import open_database

    with open_database() as db, db.read() as conn:
        yield conn


@contextmanager
def writing() -> Iterator["Connection"]:
    from paxcast.platform.store.database import open_database

    with open_database() as db, db.write() as conn:
        yield conn


def print_table(rows: Iterable["BaseModel"], *fields: str) -> None:
    """Show these fields of each row. Their text is never read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*(field.replace("_", " ") for field in fields), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_cell(getattr(row, field))) for field in fields))
    console = Console()
    if not console.is_terminal:  # a pipe gets whole lines
        console.width = 10_000
    console.print(table)


def _cell(value: object) -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "yes"
        case float():
            return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
        case dict():
            return ", ".join(f"{name}: {_cell(item)}" for name, item in value.items() if item is not None)
        case date():
            return str(value)[:16]  # a moment, to the minute
    return str(value)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, drawn only for a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, activity: bar.update(task, completed=share, description=activity)
