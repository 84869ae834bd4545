"""Sales as a table with a row for each series, departure and day: the form in which they come in and go out."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import series, tables
from paxcast.data.sales.packing import MEASURES, SOLD, UNKNOWN
from paxcast.data.sales.schemas import Departures
from paxcast.data.validation import SALES
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk

KEY = ["series_id", "departure_date", "days_before"]
EXPORTED = [
    *series.TRIP_NAMES,
    *KEY[1:],
    "cumulative_sales",
    "capacity",
    "fare_class",
    "fare",
    "cumulative_revenue",
    "closed",
]
_FIGURES = [measure.field for measure in MEASURES]
_SERIES_PER_BATCH = 10


def matching(conn: sa.Connection, wanted: Departures) -> Iterator[pl.DataFrame]:
    """The stored observations with the `EXPORTED` columns, in at least one frame, sorted by series and date."""
    found, curve = series.find(conn, wanted).sort(series.NAMES), tables.curves.c
    select = sa.select(tables.curves).where(curve.departure_date.between(*wanted.dates)).order_by(curve.departure_date)
    for names in list(found.iter_slices(_SERIES_PER_BATCH)) or [found]:
        observed = _unpacked(bulk.read(conn, select.where(series.has_id(conn, curve.series_id, names["series_id"]))))
        yield names.join(observed, on="series_id", maintain_order="left_right").select(EXPORTED)


def numbered(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Validate a frame of observations, and give its series and its rows, which refer to them by `series_id`.

    The series are numbered from 0 in order of name. The rows are sorted by `KEY`, and each comes once.
    """
    rows = SALES.validate(frame).with_columns(pl.col(series.NAMES).cast(pl.String).fill_null(""))
    spellings = rows.select(series.NAMES).unique()
    spellings = spellings.with_columns(series_id=series.keys_of(spellings).rank("dense").cast(pl.Int64) - 1)
    names = spellings.sort("series_id", *series.NAMES).unique("series_id", keep="first", maintain_order=True)
    rows = rows.join(spellings, on=series.NAMES).select(*KEY, *_FIGURES).sort(KEY)
    rows = rows.remove(_repeats([*KEY, *_FIGURES]))
    if not (disputed := rows.filter(_repeats(KEY))).is_empty():
        number, day, lead = disputed.select(KEY).row(0)
        name = " ".join(filter(None, names.select(series.NAMES).row(number)))
        raise Invalid(f"Two rows give different values for “{name}” on {day}, {lead} days before departure.")
    return names.select("series_id", *series.NAMES), rows


def added_up(parts: pl.DataFrame) -> pl.DataFrame:
    """Rows that share a `KEY`, such as the classes of one cabin, as one row. The result is sorted by `KEY`."""
    revenue, fare = pl.col("cumulative_revenue"), pl.col("fare")
    totals = {
        "cumulative_sales": pl.col("cumulative_sales").sum(),
        "capacity": pl.col("capacity").max(),
        "fare": pl.when(fare.n_unique() == 1).then(fare.first()),
        "cumulative_revenue": pl.when(revenue.null_count() == 0).then(revenue.sum()),
        "closed": pl.col("closed").min(),
    }
    return parts.group_by(KEY).agg(total for name, total in totals.items() if name in parts).sort(KEY)


def _repeats(columns: list[str]) -> pl.Expr:
    return pl.all_horizontal(pl.col(columns).eq_missing(pl.col(columns).shift()))


def _unpacked(curves: pl.DataFrame) -> pl.DataFrame:
    """Rows of the table of curves as observations, each curve's in order of time."""
    leads = SOLD.leads(curves["sales"].to_list())
    row, elapsed = np.nonzero(SOLD.unpack(curves["sales"].to_list(), leads)[:, ::-1] != UNKNOWN)
    lead = leads - 1 - elapsed
    figures = (
        pl.Series(measure.field, measure.values(measure.unpack(packed.to_list(), leads)[row, lead]), nan_to_null=True)
        if (packed := curves[measure.column]).count()
        else pl.lit(None).alias(measure.field)
        for measure in MEASURES
    )
    rows = curves.select("series_id", "departure_date")[row].with_columns(*figures, days_before=lead)
    return rows.cast({field: SALES.schema[field] for field in _FIGURES})
