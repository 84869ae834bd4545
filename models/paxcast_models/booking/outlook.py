"""The forecast of every open departure and of its legs, with what an analyst reads beside it."""

import numpy as np
import polars as pl

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.forecaster import Forecast, Forecaster
from paxcast_models.booking.spill import Spill, SpillModel

USUAL_WEEKS = 8
_BAND = ["forecast", "mean", "low", "high"]
_REVENUE_BAND = [f"revenue_{name}" for name in _BAND]
SCHEMA = pl.Schema(
    dict.fromkeys(
        ["series_id", "days_before", "sales_in_hand", "capacity", "sponsor_id", "past_departures"],
        pl.Int64(),
    )
    | dict.fromkeys(["departure_date", "snapshot_date"], pl.Date())
    | dict.fromkeys([*_BAND, "unconstrained_demand", "turned_away", "sell_out_probability"], pl.Float64())
    | dict.fromkeys(["revenue_in_hand", *_REVENUE_BAND], pl.Float64())
    | dict.fromkeys(["usual_in_hand", "usual_spread", "last_change", "usual_change"], pl.Float64())
    | dict.fromkeys(["glitch", "demand_known"], pl.Boolean())
)
LEG_SCHEMA = pl.Schema(
    {"inventory": pl.String(), "departure_date": pl.Date()}
    | dict.fromkeys(["series_id", "leg", "capacity", "sales_in_hand"], pl.Int64())
    | dict.fromkeys(["forecast", "unconstrained_demand", "sell_out_probability"], pl.Float64())
)


def outlook(curves: Curves, forecaster: Forecaster, origin: int, method: str, level: float) -> pl.DataFrame:
    """A row for each departure that is on sale at `origin`, in no particular order. Unknown figures are null."""
    return outlook_with_legs(curves, forecaster, origin, method, level)[0]


def outlook_with_legs(
    curves: Curves, forecaster: Forecaster, origin: int, method: str, level: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same, and a row for each leg. `leg` is the position of its first stop, and `series_id` any that uses it."""
    rows, legs, spills = [], [], SpillModel(curves, origin)
    for cases in Cases.open_at(curves, origin).batches():
        features = Features.of(cases)
        found = forecaster.forecast(cases, features, method, level)
        spill = spills.predict(features, found.mean, found.unbounded)
        rows.append(_series_rows(features, found, spill))
        legs.append(_leg_rows(features, found, spill))
    return pl.concat(rows), pl.concat(legs)


def describe(features: Features, found: Forecast) -> pl.DataFrame:
    """The rows of `outlook` for the cases of `features`, which have one origin, in their order."""
    cases = features.cases
    return _series_rows(
        features, found, SpillModel(cases.curves, cases.origin[0]).predict(features, found.mean, found.unbounded)
    )


def _series_rows(features: Features, found: Forecast, spill: Spill) -> pl.DataFrame:
    cases, curves, paid = features.cases, features.cases.curves, features.earnings
    revenue = np.where(paid.cases.observed | (cases.sold == 0), paid.cases.sold, np.nan) if paid else np.nan
    figures = dict(zip(_BAND + _REVENUE_BAND, [*found.tickets, *found.revenue], strict=True)) | _against_usual(cases)
    figures |= {"unconstrained_demand": found.mean + spill.turned_away, "turned_away": spill.turned_away}
    figures["revenue_in_hand"] = np.where(np.isnan(found.revenue[0]) & (cases.sold == 0), np.nan, revenue)
    columns = {name: values.astype(float).round(2) for name, values in figures.items()} | {
        "series_id": curves.ids[cases.series],
        "departure_date": cases.day,
        "days_before": cases.day - cases.origin,
        "sales_in_hand": cases.sold,
        "snapshot_date": np.where(cases.observed, cases.day - cases.lead, np.nan),
        "glitch": _passes_over_glitch(cases),
        "capacity": cases.legs.tightest(features.seats.capacity),
        "sell_out_probability": cases.legs.busiest(spill.sell_out).round(3),
        "demand_known": spill.known,
        "sponsor_id": np.where(cases.source != cases.series, curves.ids[cases.source], np.nan),
        "past_departures": cases.own_history,
    }
    return _frame(columns, SCHEMA)


def _against_usual(cases: Cases) -> masked.Columns:
    """What is *usual* is the mean of the same weekday's latest departures, at the same lead."""
    curves, past = cases.curves, cases.same_weekday(USUAL_WEEKS)
    held, previous = cases.restored(cases.held(past)), curves.last_snapshot(cases.departure, cases.day - cases.lead - 1)
    return {
        "usual_in_hand": masked.mean(held),
        "usual_spread": masked.spread(held),
        "last_change": cases.sold - curves.at(cases.departure, previous),
        "usual_change": masked.mean(held - cases.restored(curves.at(past, previous))),
    }


def _leg_rows(features: Features, found: Forecast, spill: Spill) -> pl.DataFrame:
    """A series without a forecast counts with its sales in hand, unless no series of the leg has one."""
    cases, legs, seats = features.cases, features.cases.legs, features.seats
    user = legs.journey[legs.first_entry]

    def total(values: np.ndarray) -> np.ndarray:
        summed = legs.total(masked.first_known(values, found.mean, cases.sold))
        return np.where(np.isnan(legs.largest(values)), np.nan, summed).round(2)

    columns = {
        "inventory": np.array([member.inventory for member in cases.curves.members], str)[cases.series[user]],
        "series_id": cases.curves.ids[cases.series[user]],
        "departure_date": cases.day[user],
        "leg": legs.stop[legs.first_entry],
        "capacity": seats.capacity,
        "sales_in_hand": seats.load,
        "forecast": total(found.final),
        "unconstrained_demand": total(found.mean + spill.turned_away),
        "sell_out_probability": spill.sell_out.round(3),
    }
    return _frame(columns, LEG_SCHEMA)


def _frame(columns: masked.Columns, schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, columns[name], nan_to_null=True).cast(kind) for name, kind in schema.items()])


def _passes_over_glitch(cases: Cases) -> np.ndarray:
    """Whether a snapshot newer than the one in use was set aside."""
    leads = np.arange(cases.curves.leads + 1)[:, None]
    newer = (leads >= cases.day - cases.origin) & (leads < cases.curves.last_snapshot(cases.departure, cases.origin))
    return np.asarray((cases.curves.glitched[:, cases.departure] & newer).any(axis=0))


def expected_path(case: Cases, found: Forecast) -> np.ndarray:
    """For one case: expected sales, and the interval's two ends (3, days), from the last snapshot to departure.

    The path has the shape of the past curves that the forecast rests on, bent to end at it. The band opens with the
    square root of the share of the selling that is done.
    """
    curves, leads = case.curves, np.arange(case.lead[0], -1, -1)
    past = curves.known(found.used, leads, case.origin) * case.size
    steps = np.nan_to_num(masked.mean(np.diff(past, axis=1), np.nan_to_num(np.abs(found.weights))))
    shape, activity = (np.append(0.0, values.cumsum(dtype=float)) for values in (steps, np.abs(steps) + 1e-3))
    done, start = activity / activity[-1], case.sold
    expected = start + shape + done * (found.final - start - shape[-1])
    path = np.array([expected + np.sqrt(done) * (end - found.final) for end in (found.final, found.low, found.high)])
    most = np.maximum(
        masked.first_known(curves.seats(case.departure, case.lead), np.inf), np.maximum(found.high, start)
    )
    return np.asarray(path.clip(0, most))
