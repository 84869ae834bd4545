"""From trips to one feature row per passenger, as of a day."""

from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast_models.calendar import Calendar
from paxcast_models.passenger.columns import CABIN_SHARES, COUNTS, DAY_SHARES, FEATURES, HOUR_SHARES, OLDEST

Columns = dict[str, NDArray[np.float64]]
"""Arrays of one length by name, one entry per passenger. NaN is unknown."""

TRIP_COLUMNS = {
    "passenger_id": pl.String(),
    "departure_date": pl.Date(),
    "departure_time": pl.Time(),
    "cabin": pl.String(),
    "fare": pl.Float64(),
    "discount": pl.Float64(),
    "birth_year": pl.Int16(),
}
"""What features are made from. A column that is absent is unknown for every trip."""

_CABINS = ["first", "business", "premium economy", "economy"]  # anything else is an unmapped booking letter
_GRAIN = 10_000  # Amounts are added as whole ten-thousandths, which is exact and so the same in any row order.


def passenger_features(trips: pl.DataFrame, as_of: date, window_days: int, calendar: Calendar) -> pl.DataFrame:
    """One row per passenger in `trips`, sorted by id: `passenger_id` and the `FEATURES`.

    Trips after `as_of` count for nothing; a passenger with no other has no trips and no `days_since_last_trip`.
    """
    absent = [pl.lit(None, kind).alias(name) for name, kind in TRIP_COLUMNS.items() if name not in trips.columns]
    age = pl.lit(as_of).cast(pl.Int32) - pl.col("departure_date").cast(pl.Int32)
    days, fare = pl.col("days"), pl.col("fare").fill_null(0.0) * _GRAIN
    known, recent, in_window = (
        days >= 0,
        days.is_between(0, (window_days - 1) // 2),
        days.is_between(0, window_days - 1),
    )
    weight = (days * (-np.log(2) / window_days)).exp()
    counts = {"trips": in_window, "lifetime_trips": known, "recent_trips": recent}
    amounts = {
        "spend": pl.when(in_window).then(fare),
        "lifetime_spend": pl.when(known).then(fare),
        "recent_spend": pl.when(recent).then(fare),
        "weighted_trips": pl.when(known).then(weight * _GRAIN),
        "weighted_spend": pl.when(known).then(weight * fare),
    }
    attributes = _attributes(as_of, window_days, calendar)
    return (
        trips.lazy()
        .with_columns(*absent, days=age)
        .select(
            "passenger_id",
            pl.when(known).then(days).alias("days"),
            *(flag.alias(name) for name, flag in counts.items()),
            *(amount.round().alias(name) for name, amount in amounts.items()),
            *(pl.when(in_window).then(value).alias(name) for name, value in attributes.items()),
        )
        .group_by("passenger_id")
        .agg(
            pl.col(*counts, *amounts).sum(),
            pl.col(*attributes).mean(),
            days_since_last_trip=days.min(),
            days_since_first_trip=days.max(),
            lifetime_travel_days=days.n_unique() - (days.null_count() > 0),
        )
        .with_columns(pl.col(*amounts, "mean_discount") / _GRAIN, pl.col(*COUNTS).cast(pl.Int32))
        .select("passenger_id", *FEATURES)
        .with_columns(pl.col(pl.Float64).round(4))
        .sort("passenger_id")
        .collect()
    )


def _attributes(as_of: date, window_days: int, calendar: Calendar) -> dict[str, pl.Expr]:
    """For each attribute, the value on one trip whose mean it is."""
    day, hour = pl.col("departure_date"), pl.col("departure_time").dt.hour()
    years = range(max(as_of.year - window_days // 365 - 1, 1), as_of.year + 1)
    holiday = day.is_in(pl.Series(list(calendar.holidays(years)), dtype=pl.Date).implode())
    worked = day.is_in(pl.Series(list(calendar.working_weekends(years)), dtype=pl.Date).implode())
    weekend = (day.dt.weekday() >= 6) & ~worked & ~holiday
    idle, busy = (hour < 7) | (hour >= 21), hour.is_between(7, 10) | hour.is_between(17, 19)
    age, cabin = day.dt.year() - pl.col("birth_year"), pl.col("cabin")
    cabins = cabin == "first", cabin == "business", cabin.str.ends_with("economy")
    return {
        "age": pl.when(age.is_between(0, OLDEST)).then(age),
        **dict(zip(DAY_SHARES, (holiday, ~holiday & ~weekend, weekend), strict=True)),
        **dict(zip(HOUR_SHARES, (idle, ~idle & ~busy, busy), strict=True)),
        **{name: pl.when(cabin.is_in(_CABINS)).then(flag) for name, flag in zip(CABIN_SHARES, cabins, strict=True)},
        "mean_discount": (pl.col("discount") * _GRAIN).round(),
    }


def as_columns(features: pl.DataFrame) -> Columns:
    """The `FEATURES` that the frame has, as arrays."""
    return {name: features[name].cast(pl.Float64).to_numpy() for name in FEATURES if name in features.columns}


def take(columns: Columns, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def stack(columns: Columns, names: tuple[str, ...]) -> NDArray[np.float64]:
    """The named columns as a matrix of shape (rows, names)."""
    return np.array([columns[name] for name in names]).T
