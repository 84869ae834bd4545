"""Rolling-origin backtests: the live forecast, made again for past departures from only what was known at the time."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from paxcast_models import metrics
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.forecaster import Forecast, Forecaster
from paxcast_models.booking.model import HIGH, LOW, MEDIAN
from paxcast_models.progress import Progress, silent


def refit_days(first_origin: int, last_origin: int, first_departure: int) -> list[int]:
    """When to refit: weekly while history is short, and at least fortnightly."""
    days = [first_origin]
    while (following := days[-1] + int(np.clip((days[-1] - first_departure) // 20, 7, 14))) <= last_origin:
        days.append(following)
    return days


def replay(
    curves: Curves,
    forecasters: Mapping[int, Forecaster],
    days: tuple[int, int],
    horizons: Sequence[int],
    methods: Sequence[str],
    level: float,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Forecast the departures of `days`, each by the latest of `forecasters`, which are keyed by the day of their fit.

    Columns: series_id, departure_date, days_before, method, forecast, low, high, actual, mean, scored (false where the
    actual is a glitch), and revenue_forecast, _actual, _low and _high, which are null without fares. Departures without
    a final, or without any history to go by, are left out.
    """
    departures = np.flatnonzero((curves.day >= days[0]) & (curves.day <= days[1]))
    cases, fitted = Cases.before(curves, departures, np.array(horizons)), sorted(forecasters)
    turn, parts = np.searchsorted(fitted, cases.origin, "right") - 1, []
    for position, day in enumerate(fitted):
        for part in cases.where(turn == position).batches():
            features = Features.of(part)
            for method in methods:
                progress(position / len(fitted), "Forecasting past departures")
                parts.append(_rows(part, method, forecasters[day].forecast(part, features, method, level)))
    return pl.concat(parts).fill_nan(None).drop_nulls(["forecast", "actual"]).cast({"actual": pl.Int64})


def _rows(cases: Cases, method: str, found: Forecast) -> pl.DataFrame:
    curves, money = cases.curves, cases.curves.in_money
    columns = {
        "series_id": curves.ids[cases.series],
        "departure_date": cases.day.astype("datetime64[D]"),
        "days_before": cases.day - cases.origin,
        "method": pl.repeat(method, len(cases), dtype=pl.String, eager=True),
        "forecast": found.final,
        "low": found.low,
        "high": found.high,
        "actual": curves.reported_finals[cases.departure],
        "mean": found.mean,
        "scored": ~curves.glitched[0, cases.departure],
        "revenue_forecast": found.revenue[MEDIAN],
        "revenue_actual": money.reported_finals[cases.departure] if money else np.full(len(cases), np.nan),
        "revenue_low": found.revenue[LOW],
        "revenue_high": found.revenue[HIGH],
    }
    return pl.DataFrame(columns).with_columns(pl.selectors.float().cast(pl.Float64).round(2))


def score(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Accuracy of `replay`'s rows in each group. WAPE, MAPE, bias and coverage are shares, not percentages.

    Bias is that of the mean, which totals use. MAPE leaves out the finals of zero, and counts them.
    """
    scores = (
        rows.filter("scored")
        .group_by(by)
        .agg(
            forecasts=pl.len(),
            zero_finals=(pl.col("actual") == 0).sum(),
            wape=metrics.wape("actual", "forecast"),
            mape=metrics.mape("actual", "forecast"),
            bias=metrics.bias("actual", "mean"),
            coverage=metrics.coverage("actual", "low", "high"),
            revenue_wape=metrics.wape("revenue_actual", "revenue_forecast"),
            revenue_coverage=metrics.coverage("revenue_actual", "revenue_low", "revenue_high"),
        )
    )
    return scores.with_columns(pl.selectors.float().round(5)).sort(by)
