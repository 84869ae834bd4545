"""From feature rows of several dates to one row per passenger, as of a day."""

from collections.abc import Mapping
from datetime import date

import polars as pl

from paxcast_models.passenger.columns import FEATURES, PREVIOUS, RFM

TOLERANCE = 0.04
"""By this share a span may miss a window and still count as one: months and years differ in length."""

_LEAST_SNAPSHOT = 0.1  # of the rows of the fullest date


def snapshot_days(rows_by_day: Mapping[date, int]) -> list[date]:
    """The dates that have rows for a fair part of the passengers, in order. A few stray rows make no snapshot."""
    fullest = max(rows_by_day.values(), default=0)
    return sorted(day for day, rows in rows_by_day.items() if rows >= _LEAST_SNAPSHOT * fullest)


def latest_rows(rows: pl.DataFrame, as_of: date, window_days: int) -> pl.DataFrame:
    """Each passenger's latest row, sorted by id: `passenger_id` and the `FEATURES`.

    The days since an older row count as days without a trip. `PREVIOUS` comes from the row of a window before, unless
    the latest gives it.
    """
    age = (pl.lit(as_of) - pl.col("as_of")).dt.total_days().clip(0)
    is_window_old = age >= (1 - TOLERANCE) * window_days
    rows = rows.sort("passenger_id", "as_of").with_columns(pl.col(*FEATURES).cast(pl.Float64))
    earlier = rows.filter(is_window_old).unique("passenger_id", keep="last")
    earlier = earlier.with_columns(pl.col("days_since_last_trip") + (age - window_days).clip(0))
    earlier = earlier.select("passenger_id", *(pl.col(name).alias(f"earlier_{name}") for name in RFM))
    elapsed = pl.when(is_window_old).then(age.clip(window_days)).otherwise(age)
    is_given = pl.col("previous_trips").is_not_null() & ~is_window_old
    return (
        rows.unique("passenger_id", keep="last", maintain_order=True)
        .join(earlier, on="passenger_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("days_since_last_trip", "days_since_first_trip") + elapsed,
            *(
                pl.when(is_given).then(name).otherwise(f"earlier_{source}").alias(name)
                for name, source in zip(PREVIOUS, RFM, strict=True)
            ),
        )
        .select("passenger_id", *FEATURES)
    )
