"""Curves from small tables, and the forecasts that the service would make from them."""

import numpy as np
import polars as pl

from paxcast_models.booking import backtest, forecaster
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.examples import make_examples
from paxcast_models.booking.outlook import outlook
from paxcast_models.booking.seasons import day_number
from paxcast_models.calendar import Calendar
from paxcast_models.simulation.world import END

MONDAY = 20_094  # 2025-01-06
TODAY = day_number(END)
NO_CALENDAR = Calendar()
OBSERVED = pl.col("departure_date").cast(pl.Int32) - pl.col("days_before")
_ = np.nan


def one_series(rows, capacity=None):
    """`rows` maps days after MONDAY to sales at 0, 1, 2... days before departure."""
    days = sorted(rows)
    sales = np.array([rows[day] for day in days], np.float32)
    seats = None if capacity is None else np.full_like(sales, capacity)
    return Curves([Series(1, "market")], np.zeros(len(days)), MONDAY + np.array(days), sales, seats)


def last_departure(curves, lead):
    return Cases.before(curves, np.array([len(curves.day) - 2]), np.array([lead]))


def curves_of(rows, calendar=NO_CALENDAR):
    """From simulated observations of one market."""
    rows = rows.with_columns(series=pl.struct("service", "cabin").rank("dense") - 1)
    rows = rows.with_columns(row=pl.struct("series", "departure_date").rank("dense") - 1).sort("row")
    heads = rows.unique("row", maintain_order=True)

    def matrix(name):
        cells = np.full((heads.height, rows["days_before"].max() + 1), np.nan, np.float32)
        cells[rows["row"], rows["days_before"]] = rows[name].cast(pl.Float32)
        return cells

    cabins = heads.unique("series", maintain_order=True)["cabin"]
    members = [Series(n, "market", cabin=cabin) for n, cabin in enumerate(cabins)]
    days, capacity = heads["departure_date"].cast(pl.Int32), matrix("capacity") if "capacity" in rows else None
    return Curves(members, heads["series"].to_numpy(), days.to_numpy(), matrix("cumulative_sales"), capacity, calendar)


def fits(curves, days, methods=("auto",)):
    examples = make_examples(curves, np.full(len(curves.members), curves.day.min()), methods, days[0])
    return {day: forecaster.fit(examples, methods, day)[0] for day in days}


def live(curves, method="auto", origin=TODAY):
    fitted = fits(curves, [origin], [method])[origin]
    return outlook(curves, fitted, origin, method, 0.8).sort("series_id", "departure_date")


def replayed(curves, days=60, horizons=(1, 7, 14), methods=("auto",), level=0.8, refit=1000):
    """A backtest of the last `days` of departures."""
    fitted = fits(curves, range(TODAY - days - max(horizons), TODAY, refit), methods)
    rows = backtest.replay(curves, fitted, (TODAY - days, TODAY), horizons, methods, level)
    return rows.sort("series_id", "departure_date", "days_before", "method")


def wape(rows):
    return (rows["forecast"] - rows["actual"]).abs().sum() / rows["actual"].sum()
