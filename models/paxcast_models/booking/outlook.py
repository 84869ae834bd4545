"""The forecast of every open departure, with what an analyst reads beside it."""

import numpy as np
import polars as pl

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.forecaster import Forecast, Forecaster

USUAL_WEEKS = 8
SCHEMA = pl.Schema(
    dict.fromkeys(["series_id", "days_before", "sales_in_hand", "capacity", "lender_id", "past_departures"], pl.Int64())
    | dict.fromkeys(["departure_date", "snapshot_date"], pl.Date())
    | dict.fromkeys(["forecast", "low", "high", "mean", "unconstrained_demand", "sell_out_probability"], pl.Float64())
    | dict.fromkeys(["usual_in_hand", "usual_spread", "last_change", "usual_change"], pl.Float64())
    | {"glitch": pl.Boolean()}
)


def outlook(curves: Curves, forecaster: Forecaster, origin: int, method: str, level: float) -> pl.DataFrame:
    """A row for each departure that is on sale at `origin`, in no particular order. Unknown figures are null."""
    batches = Cases.open_at(curves, origin).batches()
    return pl.concat(describe(part, forecaster.forecast(part, Features.of(part), method, level)) for part in batches)


def describe(cases: Cases, found: Forecast) -> pl.DataFrame:
    """A row for each case. What is *usual* is the mean of the same weekday's latest departures, at the same lead."""
    curves, lead, past = cases.curves, cases.lead, cases.same_weekday(USUAL_WEEKS)
    sold, held = curves.at(cases.departure, lead), cases.held(past) * cases.size
    previous = curves.last_snapshot(cases.departure, cases.day - lead - 1)
    figures = {
        "forecast": found.final,
        "low": found.low,
        "high": found.high,
        "mean": found.mean,
        "usual_in_hand": masked.mean(held),
        "usual_spread": masked.spread(held),
        "last_change": sold - curves.at(cases.departure, previous),
        "usual_change": masked.mean(held - curves.at(past, previous) * cases.size),
        "unconstrained_demand": found.demand,
    }
    columns = {name: values.astype(float).round(2) for name, values in figures.items()} | {
        "series_id": curves.ids[cases.series],
        "departure_date": cases.day,
        "days_before": cases.day - cases.origin,
        "sales_in_hand": sold,
        "snapshot_date": cases.day - lead,
        "glitch": _passes_over_glitch(cases),
        "capacity": found.seats,
        "sell_out_probability": found.sell_out.astype(float).round(3),
        "lender_id": np.where(cases.source != cases.series, curves.ids[cases.source], np.nan),
        "past_departures": cases.own_history,
    }
    return pl.DataFrame([pl.Series(name, columns[name], nan_to_null=True).cast(kind) for name, kind in SCHEMA.items()])


def _passes_over_glitch(cases: Cases) -> np.ndarray:
    """Whether a snapshot newer than the one in use was set aside."""
    leads = np.arange(cases.curves.leads + 1)[:, None]
    newer = (leads >= cases.day - cases.origin) & (leads < cases.lead)
    return np.asarray((cases.curves.glitched[:, cases.departure] & newer).any(axis=0))


def expected_path(case: Cases, found: Forecast) -> np.ndarray:
    """For one case: expected sales, and the interval's two ends (3, days), from the last snapshot to departure.

    The path has the shape of the past curves that the forecast rests on, bent to end at it. The band opens with the
    square root of the share of the selling that is done.
    """
    curves, leads = case.curves, np.arange(case.lead[0], -1, -1)
    past = curves.known(found.used, leads, case.origin) * case.size
    steps = np.nan_to_num(masked.mean(np.diff(past, axis=1), np.nan_to_num(np.abs(found.weights))))
    shape, activity = (np.append(0, values.cumsum()) for values in (steps, np.abs(steps) + 1e-3))
    done, start = activity / activity[-1], curves.at(case.departure, case.lead)
    expected = start + shape + done * (found.final - start - shape[-1])
    path = np.array([expected + np.sqrt(done) * (end - found.final) for end in (found.final, found.low, found.high)])
    most = np.maximum(masked.first_known(found.seats, np.inf), np.maximum(found.high, start))
    return np.asarray(path.clip(0, most))
