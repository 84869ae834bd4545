"""What new rows make of a timetable. Frames here have the columns of its table, and no database is needed."""

from datetime import date

import polars as pl

from paxcast.data.sales.series import folded
from paxcast.data.timetable.tables import timetable
from paxcast.data.validation import TIMETABLE
from paxcast.platform.errors import Invalid

ALWAYS = date(1900, 1, 1)  # as `known_from`
DEPARTURE = ["service_key", "departure_date"]
KEY = [*DEPARTURE, "cabin_key"]
_SHARED = ["stops", "status", "continues", "frat5"]  # what a row for the whole service says of each cabin
FACTS = [*_SHARED, "capacity"]
COLUMNS = timetable.c.keys()

_IS_WHOLE, _IS_CANCELLED = pl.col("cabin_key") == "", pl.col("status") == "cancelled"


def keyed(frame: pl.DataFrame) -> pl.DataFrame:
    """Validate a frame with the fields of `validation.TIMETABLE`, and add its `KEY`, which each row must have alone."""
    rows = TIMETABLE.validate(frame).select(*TIMETABLE.schema).cast(TIMETABLE.schema)
    rows = rows.with_columns(
        pl.col("cabin").fill_null(""),
        pl.col("stops").str.strip_chars().str.replace_all(r"\s*>\s*", ">"),
        pl.col("capacity").cast(pl.Int64),
    )
    rows = rows.with_columns(service_key=folded(rows["service"]), cabin_key=folded(rows["cabin"]))
    rows = rows.sort(*KEY, "service", "cabin").unique([*KEY, *FACTS], keep="first", maintain_order=True)
    if not (disputed := rows.filter(pl.struct(KEY).is_duplicated())).is_empty():
        service, day = disputed.select("service", "departure_date").row(0)
        raise Invalid(f"Two rows of the timetable disagree about “{service}” on {day}.")
    return rows


def latest(versions: pl.DataFrame) -> pl.DataFrame:
    return versions.sort(*KEY, "known_from").unique(KEY, keep="last", maintain_order=True)


def revised(current: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The state of the `current` rows and the new ones, once `rows` are applied. A null leaves the value as it is.

    A row for the whole service also changes its cabins' rows, and a cabin's first row starts from it.
    """
    whole = rows.filter(_IS_WHOLE).select(*DEPARTURE, *_SHARED)
    state = current.update(whole, on=DEPARTURE).update(rows.select(*KEY, *FACTS), on=KEY)
    new = rows.join(current, on=KEY, how="anti")
    wholes = pl.concat([part.filter(_IS_WHOLE).select(whole.columns) for part in (state, new)])
    new = new.join(wholes, on=DEPARTURE, how="left", suffix="_whole").with_columns(
        *(pl.coalesce(name, f"{name}_whole") for name in _SHARED), known_from=pl.lit(None, pl.Date)
    )
    return pl.concat([state, new.select(COLUMNS)]).with_columns(pl.col("status").fill_null("scheduled"))


def first(rows: pl.DataFrame, as_of: date | None) -> pl.DataFrame:
    """The versions for a service's first timetable, which is taken to have been known all along.

    Its cancellations are not: they are known from `as_of`, or from the departure if that was earlier.
    """
    planned = rows.with_columns(known_from=ALWAYS)
    if as_of is None:
        return planned
    cancelled = rows.filter(_IS_CANCELLED).with_columns(known_from=pl.col("departure_date").clip(upper_bound=as_of))
    return pl.concat([planned.with_columns(status=pl.lit("scheduled")), cancelled])
