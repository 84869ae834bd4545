"""Standard ways to forecast final sales from booking curves, written without any of Paxcast's code.

Advanced pickup is the industry's method. LightGBM is one model for all series, which corrects a nearest-neighbour
forecast. AutoETS sees only past finals. None reads anything from after the day on which it forecasts.

    python benchmarks/curve_peers.py SALES.csv FIRST_DEPARTURE OUT.csv    # a backtest of the first two
"""

import sys
from datetime import date
from functools import cache

import numpy as np
import polars as pl

NAMES = ["service", "origin", "destination", "cabin"]
KEY = [*NAMES, "departure_date", "days_before"]
HORIZONS = [1, 3, 7, 14, 28]
LEADS = 61
MIN_HISTORY = 14  # departures
REFIT_DAYS = 14
DAY = pl.col("departure_date").cast(pl.Int32)


def read(path):
    rows = pl.read_csv(path, try_parse_dates=True, schema_overrides=dict.fromkeys(NAMES, pl.String))
    return rows.with_columns(pl.col(NAMES).fill_null(""))


def each_series(rows, measure="cumulative_sales"):
    """Its names, its departure days, and their curves (departures, LEADS), in which a gap keeps the last value."""
    rows = rows.filter(pl.col("days_before") < LEADS, (pl.col("days_before") == 0).any().over(*NAMES, DAY))
    for names, own in rows.sort(KEY).group_by(NAMES, maintain_order=True):
        days, position = np.unique(own.select(DAY).to_series(), return_inverse=True)
        sold = np.full((len(days), LEADS), np.nan)
        sold[position, own["days_before"]] = own[measure]
        for lead in range(LEADS - 1, -1, -1):
            sold[:, lead] = np.where(
                np.isnan(sold[:, lead]), sold[:, lead + 1] if lead + 1 < LEADS else 0, sold[:, lead]
            )
        yield dict(zip(NAMES, names, strict=True)), days, sold


class Past:
    """Which of a series' departures each of them may learn from, as matrices (target, other)."""

    def __init__(self, days):
        self.age = days[:, None] - days
        self.average = cache(self._average)

    def latest(self, count, least_age, weekly=False):
        """The `count` latest at least so much older. With `weekly`, of the same weekday if there are any."""
        allowed = self.age >= least_age
        if weekly:
            alike = allowed & (self.age % 7 == 0)
            allowed = np.where(alike.any(axis=1, keepdims=True), alike, allowed)
        return allowed & (allowed.sum(axis=1, keepdims=True) - allowed.cumsum(axis=1) < count)

    def _average(self, *choice):
        chosen = self.latest(*choice)
        return chosen / chosen.sum(axis=1, keepdims=True).clip(1)


def advanced_pickup(past, sold, lead, count=8, weekly=True):
    """Add each remaining day's mean sales, on the latest curves to have passed that day."""
    has_weekday = ((past.age >= lead) & (past.age % 7 == 0)).any(axis=1) & weekly
    by_weekday, by_any = (
        sum(past.average(count, lead - day, kind) @ (sold[:, day] - sold[:, day + 1]) for day in range(lead))
        for kind in (weekly, False)
    )
    return np.where(has_weekday, by_weekday, by_any)


def regression_pickup(past, held, pickup, lead):
    average = past.average(56, lead)
    variance = average @ held**2 - (average @ held) ** 2
    covariance = average @ (held * pickup) - (average @ held) * (average @ pickup)
    return average @ pickup + (held - average @ held) * covariance / np.where(variance > 1e-6, variance, np.inf)


def neighbour_pickup(past, sold, lead):
    """The weighted median pickup of the 50 likest curves. Recent days of a curve and recent departures count most."""
    fading = np.exp(-np.arange(LEADS - lead) / 10)
    shapes = sold[:, lead:] * np.sqrt(fading / fading.sum())
    norms = (shapes**2).sum(axis=1)
    gap = np.ma.array(np.sqrt((norms[:, None] + norms - 2 * shapes @ shapes.T).clip(0)), mask=past.age < lead)
    gap = gap + np.ma.median(gap, axis=1, keepdims=True) / 2 + 1e-6
    distance = (gap * (1 + (past.age % 7 > 0)) * (1 + (past.age - lead) / 120)).filled(np.inf)
    nearest = distance.argsort(axis=1)[:, :50]
    weight = np.take_along_axis(distance, nearest, axis=1) ** -2
    weight /= weight.sum(axis=1, keepdims=True).clip(1e-300)
    held, pickup = sold[nearest, lead], sold[nearest, 0] - sold[nearest, lead]
    apart = held - (weight * held).sum(axis=1, keepdims=True)
    slope = (weight * apart * pickup).sum(axis=1) / (3 * (weight * apart**2).sum(axis=1) + 1e-9)
    pickup += slope.clip(-1, 1)[:, None] * (sold[:, lead, None] - held)
    order = pickup.argsort(axis=1)
    pickup, weight = (np.take_along_axis(values, order, axis=1) for values in (pickup, weight))
    return np.array([np.interp(0.5, w.cumsum() - w / 2, p) for p, w in zip(pickup, weight, strict=True)])


def describe(past, sold, lead):
    """LightGBM's inputs that are in tickets, for every departure of a series."""
    final, held, pickup = sold[:, 0], sold[:, lead], sold[:, 0] - sold[:, lead]
    weekday, month = past.average(8, lead, True), past.average(28, lead)
    week = held - sold[:, lead + 7]

    def quantile(values, share, *choice):
        chosen = past.latest(*choice)
        ordered = np.sort(np.where(chosen, values, np.inf), axis=1)
        return ordered[np.arange(len(values)), np.round(share * (chosen.sum(axis=1) - 1).clip(0)).astype(int)]

    return {
        "held": held,
        "neighbours": neighbour_pickup(past, sold, lead),
        "advanced": advanced_pickup(past, sold, lead),
        "freshest": advanced_pickup(past, sold, lead, 7, weekly=False),
        "regression": regression_pickup(past, held, pickup, lead),
        "weekday": weekday @ pickup,
        "weekday_median": quantile(pickup, 0.5, 5, lead, True),
        "month": month @ pickup,
        "week": past.average(7, lead) @ pickup,
        "last_final": past.average(1, lead, True) @ final - held,
        "room": quantile(final, 0.95, 112, lead) - held,
        "spread": np.sqrt((month @ pickup**2 - (month @ pickup) ** 2).clip(0)),
        "above_weekday": held - weekday @ held,
        "above_month": held - month @ held,
        "week_above_weekday": week - weekday @ week,
    } | {f"last_{days}": held - sold[:, lead + days] for days in (1, 3, 7, 14)}


def tabulate(rows, measure="cumulative_sales"):
    """A row for each departure and horizon that has MIN_HISTORY, with LightGBM's inputs and advanced pickup."""
    parts = []
    for names, days, sold in each_series(rows, measure):
        past = Past(days)
        for lead in HORIZONS:
            inputs = {f"x_{name}": values for name, values in describe(past, sold, lead).items()}
            size = past.average(28, lead) @ sold[:, 0] + 5
            part = pl.DataFrame(
                {"departure_date": pl.Series(days).cast(pl.Date), "final": sold[:, 0], "size": size} | inputs
            )
            part = part.with_columns(
                **{name: pl.lit(value) for name, value in names.items()}, days_before=pl.lit(lead, pl.Int64)
            )
            parts.append(part.filter((past.age >= lead).sum(axis=1) >= MIN_HISTORY))
    return pl.concat(parts).with_columns(advanced_pickup=(pl.col("x_held") + pl.col("x_advanced")).clip(0))


def with_lightgbm(table, first):
    """The rows from the departure date `first` on, each forecast by a model of the rows that had left by then."""
    import lightgbm

    settings = {"objective": "l1", "learning_rate": 0.06, "num_leaves": 15, "min_data_in_leaf": 30, "max_bin": 63}
    settings |= {"feature_fraction": 0.6, "seed": 0, "verbose": -1}
    start, size = pl.col("x_held") + pl.col("x_neighbours"), pl.col("size")

    def inputs(rows):
        return rows.select(pl.col("^x_.*$") / size, size, "days_before", DAY % 7).to_numpy()

    parts, scored = [], table.filter(pl.col("departure_date") >= first)
    for (refit,), due in scored.group_by((DAY - pl.col("days_before")) // REFIT_DAYS * REFIT_DAYS):
        known, change = table.filter(refit >= DAY), np.zeros(due.height)
        if known.height >= 2 * settings["min_data_in_leaf"]:
            errors = known.select((pl.col("final") - start) / size).to_numpy().ravel()
            data = lightgbm.Dataset(inputs(known), errors, weight=known["size"].to_numpy())
            change = lightgbm.train(settings, data, 200).predict(inputs(due))
        parts.append(due.with_columns(lightgbm=(start + size * pl.Series(change)).clip(0)))
    return pl.concat(parts).select(*KEY, "final", "advanced_pickup", "lightgbm")


def auto_ets(rows, wanted):
    """statsforecast's AutoETS on 16 weeks of finals, for the KEY of `wanted`. It is chosen anew every REFIT_DAYS."""
    from statsforecast.models import AutoETS

    parts = []
    for names, days, sold in each_series(rows):
        model, chosen_on = None, None
        for (origin,), due in (
            wanted.filter(**names)
            .with_columns(made=DAY - pl.col("days_before"))
            .sort("made")
            .group_by("made", maintain_order=True)
        ):
            if model is None or origin >= chosen_on + REFIT_DAYS:
                model, chosen_on = None, origin
            finals = _daily_finals(days[days <= origin], sold[days <= origin, 0], chosen_on - 111, origin)
            try:
                with np.errstate(divide="ignore"):  # it tries models with as many parameters as there are finals
                    model = model or AutoETS(season_length=7).fit(finals)
                path = model.forward(finals, HORIZONS[-1])["mean"]
            except (ValueError, NotImplementedError):  # a zero under a multiplicative model, or too few finals
                model, path = None, np.full(HORIZONS[-1], finals[-28:].mean())
            parts.append(
                due.select(KEY).with_columns(auto_ets=path[due["days_before"].to_numpy() - 1].clip(0).astype(float))
            )
    return pl.concat(parts)


def _daily_finals(days, finals, first, last):
    """A day without a departure repeats the week before, or else the latest mean."""
    by_day = dict(zip(days.tolist(), finals, strict=True))
    span = range(min((day for day in by_day if day >= first), default=first), last + 1)
    for day in span:
        by_day.setdefault(day, by_day[day - 7] if day - 7 in span else finals[-28:].mean())
    return np.array([by_day[day] for day in span])


if __name__ == "__main__":
    with_lightgbm(tabulate(read(sys.argv[1])), date.fromisoformat(sys.argv[2])).write_csv(sys.argv[3])
