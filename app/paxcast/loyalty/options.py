"""What the passenger and campaign commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paxcast.platform.terminal import day_option
from paxcast_models.passenger.settings import ListName, RankBy

if TYPE_CHECKING:
    from paxcast.platform.store.database import Database

Out = Annotated[Path, typer.Option(help="A .csv or .xlsx file.")]
Threshold = Annotated[float | None, typer.Option(help="Flag from this probability, not from the model's.")]
Top = Annotated[int | None, typer.Option(help="Flag no more than this many, the first in rank.")]
List = Annotated[ListName | None, typer.Option(help="By default, 'grow' and 'win_back' together.")]
Rank = Annotated[RankBy, typer.Option(help="The probability, or the money at stake.")]
Reason = Annotated[str | None, typer.Option(help="Words in one of the reasons.")]
ControlShare = Annotated[float, typer.Option(help="The share to hold out at random, balanced by score.")]
Service = Annotated[str | None, typer.Option(help="Only those booked on this service on --departure-date.")]
DepartureDate = Annotated[date | None, day_option("Only those booked on --service on this day.")]


def given(context: typer.Context, *others: str) -> dict[str, Any]:
    """The command's options, which are named as the fields of its request."""
    return {name: value for name, value in context.params.items() if name not in others}


@contextmanager
def scored_database(as_of: date | None = None) -> Iterator["Database"]:
    """The database, with its kept scores brought up to date unless another day is asked about."""
    from paxcast.loyalty import scoring
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        if as_of is None:
            waiting.refresh(db, scoring.JOB)
        yield db
