"""The accuracy of `auto` in a backtest, for tickets and revenue, beside the standard methods of curve_peers.py.

    python benchmarks/forecast_accuracy.py

The last 30% of each set's departure dates are scored, for series with 14 past departures or more. A figure is WAPE over
another method's WAPE, as a geometric mean over the horizons.
"""

from datetime import timedelta
from statistics import geometric_mean

import curve_peers
import polars as pl
from curve_peers import HORIZONS, KEY, MIN_HISTORY, NAMES
from harness import data_sets

from paxcast.revenue.forecasts import frames
from paxcast_models import metrics
from paxcast_models.calendar import Calendar
from paxcast_models.simulation import world

COUNTRIES = {"rail": "FR", "air": "AE", "hotel": "PT", "simulated": world.COUNTRY}
COLLECTION_POINTS = [63, 56, 49, 42, 35, 28, 21, 14, 7, 3, 1, 0]
PICKUP = "advanced-pickup"
DAY = pl.col("departure_date")
REVENUE = ["revenue_forecast", "revenue_actual", "revenue_low", "revenue_high"]


def first_scored(sales):
    dates = sales.filter(days_before=0)["departure_date"].unique().sort()
    return dates[int(0.7 * len(dates))]


def backtest(sales, methods=("auto",), country=None):
    """The scored rows, with a column for each method's forecast, and `auto`'s interval and revenue."""
    asked = {"departure_from": first_scored(sales), "horizons": HORIZONS, "methods": list(methods)}
    rows = frames.backtest(sales, calendar=Calendar(country), **asked).with_columns(pl.col(NAMES).cast(pl.String))
    auto = rows.filter(method="auto").select(*KEY, "low", "high", *REVENUE)
    rows = rows.pivot("method", index=[*KEY, "actual"], values="forecast").join(auto, on=KEY)
    finished = sales.filter(days_before=0).sort(DAY)
    finished = finished.select(*NAMES, left=DAY, history=pl.int_range(1, pl.len() + 1).over(NAMES))
    rows = rows.with_columns(made=DAY - pl.duration(days="days_before")).sort("made")
    rows = rows.join_asof(finished, left_on="made", right_on="left", by=NAMES, check_sortedness=False)
    return rows.filter(pl.col("history") >= MIN_HISTORY)


def relative(rows, method, against, actual="actual"):
    ratio = metrics.wape(actual, method) / metrics.wape(actual, against)
    return geometric_mean(rows.group_by("days_before").agg(ratio=ratio)["ratio"])


def coverage(rows, measure=""):
    """Of the 80% intervals: over all rows, and at the worst horizon."""
    inside = metrics.coverage(f"{measure}actual", f"{measure}low", f"{measure}high").alias("inside")
    return f"{rows.select(inside).item():.1%}", f"{rows.group_by('days_before').agg(inside)['inside'].min():.1%}"


def beside(rows, others, name):
    return rows.join(others.select(*KEY, pl.col("auto").alias(name)), on=KEY)


def tickets(name, sales, rows):
    peers = curve_peers.with_lightgbm(curve_peers.tabulate(sales), first_scored(sales))
    rows = rows.join(peers, on=KEY).join(curve_peers.auto_ets(sales, peers), on=KEY)
    methods = "auto", "lightgbm", "similar-pickup", PICKUP, "model-2", "auto_ets"
    return name, rows.height, *(relative(rows, method, "advanced_pickup") for method in methods)


def revenue(name, sales, rows):
    peers = curve_peers.with_lightgbm(curve_peers.tabulate(sales, "cumulative_revenue"), first_scored(sales))
    rows = rows.join(peers, on=KEY)
    errors = [
        relative(rows, method, "advanced_pickup", "revenue_actual") for method in ("revenue_forecast", "lightgbm")
    ]
    return name, *errors, *coverage(rows, "revenue_")


def conditions(name, sales, rows):
    short = backtest(sales.filter(DAY.filter(pl.col("days_before") == 0).max() - timedelta(92) < DAY), ["auto", PICKUP])
    sparse = beside(rows, backtest(sales.filter(pl.col("days_before").is_in(COLLECTION_POINTS))), "sparse")
    return name, *coverage(rows), relative(short, "auto", PICKUP), *coverage(short), relative(sparse, "sparse", "auto")


def calendar_gain(name, sales, rows):
    both = beside(rows, backtest(sales, country=COUNTRIES[name]), "calendar")
    holidays = Calendar(COUNTRIES[name]).holidays(rows["departure_date"].dt.year().unique())
    near = both.filter(DAY.is_in([day + timedelta(n) for day in holidays for n in range(-2, 3)]))
    return name, COUNTRIES[name], relative(both, "calendar", "auto"), relative(near, "calendar", "auto")


def table(title, header, rows):
    print(f"\n{title}\n\n| Set | {' | '.join(header)} |\n|---|{'---|' * len(header)}")
    for row in rows:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def main():
    sets = [(name, curve_peers.read(path)) for name, path in data_sets("sales").items()]
    sets = [(name, sales, backtest(sales, ["auto", PICKUP, "similar-pickup", "model-2"])) for name, sales in sets]
    known = [each for each in sets if each[0] in COUNTRIES]
    table(
        "Tickets: WAPE over that of the peers' advanced pickup",
        ["Forecasts", "auto", "LightGBM", "similar-pickup", PICKUP, "model-2", "AutoETS"],
        (tickets(*each) for each in sets),
    )
    table(
        "Revenue: WAPE over that of advanced pickup on revenue, and 80% intervals",
        ["auto", "LightGBM", "Coverage", "Worst horizon"],
        (revenue(*each) for each in sets if "cumulative_revenue" in each[1]),
    )
    table(
        "Tickets: 80% intervals, three months of history, and snapshots only at collection points",
        ["Coverage", "Worst horizon", "3 months: over pickup", "Coverage", "Worst horizon", "Points: over daily"],
        (conditions(*each) for each in known),
    )
    table(
        "WAPE with a country's holidays, over WAPE without",
        ["Country", "All days", "Within 2 days of one"],
        (calendar_gain(*each) for each in known),
    )


if __name__ == "__main__":
    main()
