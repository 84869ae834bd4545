"""From trips to one feature row per passenger, as of a day."""

from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast_models.calendar import Calendar
from paxcast_models.passenger.columns import (
    CABIN_SHARES,
    COUNTS,
    DAY_SHARES,
    FEATURES,
    HOUR_SHARES,
    MONEY,
    OLDEST,
    PREVIOUS,
    RFM,
)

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
_IN_GRAINS = (*MONEY, "weighted_trips", "mean_discount")
_DAYS, _FARE = pl.col("days"), (pl.col("fare").fill_null(0.0) * _GRAIN).round()

Recipes = dict[str, tuple[pl.Expr, Callable[[pl.Expr], pl.Expr]]]
"""For each feature, its value on one trip, and how a passenger's values are summarised."""


def passenger_features(trips: pl.DataFrame, as_of: date, window_days: int, calendar: Calendar) -> pl.DataFrame:
    """One row per passenger in `trips`, sorted by id: `passenger_id` and the `FEATURES`.

    Trips after `as_of` count for nothing; a passenger with no other has no trips and no `days_since_last_trip`.
    """
    attributes, passenger = _attributes(as_of, window_days, calendar), pl.col("passenger_id")
    in_window, gap = _DAYS.is_between(0, window_days - 1), _DAYS.shift() - _DAYS
    gaps = pl.when(passenger == passenger.shift(), gap > 0).then(gap)
    recent, fare = (window_days - 1) // 2 >= _DAYS, pl.when(_DAYS.is_not_null()).then(_FARE)
    weight = (_DAYS * (-np.log(2) / window_days)).exp()
    return _summarised(
        _dated(trips, as_of).sort("passenger_id", "departure_date", "fare"),
        _rfm(window_days)
        | {name: (pl.when(in_window).then(value), pl.Expr.mean) for name, value in attributes.items()}
        | {
            "lifetime_trips": (_DAYS, pl.Expr.count),
            "lifetime_travel_days": ((passenger.ne_missing(passenger.shift()) | (gap > 0)) & (_DAYS >= 0), pl.Expr.sum),
            "lifetime_spend": (fare, pl.Expr.sum),
            "recent_trips": (recent, pl.Expr.sum),
            "recent_spend": (pl.when(recent).then(_FARE), pl.Expr.sum),
            "weighted_trips": ((weight * _GRAIN).round(), pl.Expr.sum),
            "weighted_spend": ((weight * _FARE).round(), pl.Expr.sum),
            "last_gap_days": (gaps, _last_known),
            "gap_deviation_days": (gaps, pl.Expr.std),
            "last_fare": (fare, _last_known),
            "highest_fare": (fare, pl.Expr.max),
        },
    )


def rfm_features(trips: pl.DataFrame, as_of: date, window_days: int) -> pl.DataFrame:
    """`passenger_features` with only `RFM`, `PREVIOUS` and `days_since_first_trip`, which settle who is high value."""
    return _summarised(_dated(trips, as_of), _rfm(window_days))


def _dated(trips: pl.DataFrame, as_of: date) -> pl.LazyFrame:
    """The trips with all of the `TRIP_COLUMNS`, and their age in `days`, which is null after `as_of`."""
    absent = [pl.lit(None, kind).alias(name) for name, kind in TRIP_COLUMNS.items() if name not in trips.columns]
    age = pl.lit(as_of).cast(pl.Int32) - pl.col("departure_date").cast(pl.Int32)
    return trips.lazy().with_columns(*absent, days=pl.when(age >= 0).then(age))


def _rfm(window_days: int) -> Recipes:
    recipes: Recipes = {"days_since_first_trip": (_DAYS, pl.Expr.max)}
    for (recency, trips, spend), days in ((RFM, _DAYS), (PREVIOUS, _DAYS - window_days)):
        in_window = days.is_between(0, window_days - 1)
        recipes[recency] = pl.when(days >= 0).then(days), pl.Expr.min
        recipes[trips], recipes[spend] = (in_window, pl.Expr.sum), (pl.when(in_window).then(_FARE), pl.Expr.sum)
    return recipes


def _summarised(trips: pl.LazyFrame, recipes: Recipes) -> pl.DataFrame:
    return (
        trips.select("passenger_id", **{name: value for name, (value, _) in recipes.items()})
        .group_by("passenger_id")
        .agg(summarise(pl.col(name)) for name, (_, summarise) in recipes.items())
        .select("passenger_id", *(_finished(name) for name in FEATURES if name in recipes))
        .sort("passenger_id")
        .collect()
    )


def _finished(name: str) -> pl.Expr:
    column = pl.col(name) / _GRAIN if name in _IN_GRAINS else pl.col(name)
    return column.cast(pl.Int32) if name in COUNTS else column.round(4)


def _last_known(values: pl.Expr) -> pl.Expr:
    return values.last(ignore_nulls=True)


def _attributes(as_of: date, window_days: int, calendar: Calendar) -> dict[str, pl.Expr]:
    """For each attribute, the value on one trip whose mean it is."""
    day, hour = pl.col("departure_date"), pl.col("departure_time").dt.hour()
    years = range(max(as_of.year - window_days // 365 - 1, 1), as_of.year + 1)
    holiday = day.is_in(pl.Series(list(calendar.holidays(years)), dtype=pl.Date).implode())
    weekend = day.is_in(pl.Series(list(calendar.weekend_days(years)), dtype=pl.Date).implode()) & ~holiday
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


def is_active(features: Columns, window_days: int) -> NDArray[np.bool_]:
    """Who has a trip in the window."""
    return (features["trips"] > 0) & (features["days_since_last_trip"] < window_days)


def is_known(features: Columns, names: tuple[str, ...]) -> NDArray[np.bool_]:
    """Shape (names, passengers)."""
    return ~np.isnan([features[name] for name in names])


def take(columns: Columns, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def stack(columns: Columns, names: tuple[str, ...]) -> NDArray[np.float64]:
    """The named columns as a matrix of shape (rows, names)."""
    return np.array([columns[name] for name in names]).T
