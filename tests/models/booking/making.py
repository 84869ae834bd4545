"""Curves from small tables, and the forecasts that the service would make from them."""

import numpy as np
import polars as pl

from paxcast_models import metrics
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
LEADS = 15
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


def curves_of(rows, calendar=NO_CALENDAR, scheduled=None):
    """From simulated observations of one market."""
    names = rows.select("service", "cabin").unique().sort(pl.all()).with_row_index("series_id")
    rows = rows.join(names, on=names.columns[1:])
    rows = rows.with_columns(row=pl.struct("series_id", "departure_date").rank("dense") - 1).sort("row")
    heads = rows.unique("row", maintain_order=True)

    def matrix(name):
        if name not in rows:
            return None
        cells = np.full((heads.height, rows["days_before"].max() + 1), np.nan, np.float32)
        cells[rows["row"], rows["days_before"]] = rows[name].cast(pl.Float32)
        return cells

    members = [Series(n, "market", cabin=cabin) for n, cabin in enumerate(names["cabin"])]
    more = {"fare": matrix("fare"), "revenue": matrix("cumulative_revenue"), "closed": matrix("closed")}
    series, days = heads["series_id"].to_numpy(), heads["departure_date"].cast(pl.Int32).to_numpy()
    sales, capacity = matrix("cumulative_sales"), matrix("capacity")
    return Curves(members, series, days, sales, capacity, calendar, scheduled=scheduled, **more)


def market_of(demand, capacity=np.inf, **more):
    """Curves as known TODAY, from daily requests (series, departures, LEADS). The last departure has just opened."""
    series, departures, _ = demand.shape
    day = np.tile(np.arange(-departures, 0) + TODAY + LEADS, series)
    sales = np.minimum(demand[..., ::-1].cumsum(axis=2)[..., ::-1], capacity).reshape(-1, LEADS).astype(np.float32)
    sales[day[:, None] - np.arange(LEADS) > TODAY] = np.nan
    members = [Series(n, "market") for n in range(series)]
    seats = None if np.isinf(capacity).all() else np.broadcast_to(capacity, demand.shape).reshape(-1, LEADS)
    return Curves(members, np.arange(series).repeat(departures), day, sales, seats, **more)


def fits(curves, days, methods=("auto",)):
    examples = make_examples(curves, np.full(len(curves.members), curves.day.min()), methods, days[0])
    return {day: forecaster.fit(examples, methods, day)[0] for day in days}


def live(curves, method="auto", origin=TODAY, fitted=None):
    fitted = fitted or fits(curves, [origin], [method])[origin]
    return outlook(curves, fitted, origin, method, 0.8).sort("series_id", "departure_date")


def replayed(curves, days=60, horizons=(1, 7, 14), methods=("auto",), level=0.8, refit=1000):
    """A backtest of the last `days` of departures."""
    fitted = fits(curves, range(TODAY - days - max(horizons), TODAY, refit), methods)
    rows = backtest.replay(curves, fitted, (TODAY - days, TODAY), horizons, methods, level)
    return rows.sort("series_id", "departure_date", "days_before", "method")


def wape(rows, measure=""):
    return rows.select(metrics.wape(f"{measure}actual", f"{measure}forecast")).item()
