"""The accuracy of `auto` on real booking curves, through `paxcast backtest`, beside the standard methods.

    python benchmarks/forecast_accuracy.py DATA [YARDSTICKS]

DATA/sales holds the real sets. YARDSTICKS, by default beside DATA, holds curves.py: independent code for advanced
pickup, a global LightGBM and statsforecast's AutoETS. The last 30% of each set's departure dates are scored, for series
with 14 past departures or more. A figure is WAPE over another method's WAPE, as a geometric mean over the horizons.
"""

import argparse
import runpy
import tempfile
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace

import polars as pl
from harness import paxcast, scratch_database

from paxcast.data.sales.series import NAMES
from paxcast_models.calendar import Calendar
from paxcast_models.simulation import simulate_sales, world

COUNTRIES = {"rail": "FR", "air": "AE", "hotel": "PT"}
HORIZONS = [1, 3, 7, 14, 28]
COLLECTION_POINTS = [63, 56, 49, 42, 35, 28, 21, 14, 7, 3, 1, 0]
MIN_HISTORY = 14
PICKUP = "advanced-pickup"
KEY = [*NAMES, "departure_date", "days_before"]
DAY = pl.col("departure_date")


def read(path):
    rows = pl.read_csv(path, try_parse_dates=True, schema_overrides=dict.fromkeys(NAMES, pl.String))
    return rows.with_columns(pl.col(NAMES).fill_null(""))


def backtest(sales, methods=("auto",), country=None):
    """The scored rows, with a column for each method's forecast, and `auto`'s interval."""
    finished = (
        sales.filter(days_before=0)
        .sort(DAY)
        .select(*NAMES, left=DAY, history=pl.int_range(1, pl.len() + 1).over(NAMES))
    )
    dates = finished["left"].unique().sort()
    with scratch_database("sqlite") as url, tempfile.TemporaryDirectory() as folder:
        sales.write_parquet(f"{folder}/sales.parquet")
        paxcast(url, "import", "sales", f"{folder}/sales.parquet")
        if country:
            paxcast(url, "calendar", "country", country)
        asked = "--horizons", ",".join(map(str, HORIZONS)), "--methods", ",".join(methods)
        paxcast(url, "backtest", "--from", dates[int(0.7 * len(dates))], *asked, "--out", f"{folder}/rows.csv")
        rows = read(f"{folder}/rows.csv")
    intervals = rows.filter(method="auto").select(*KEY, "low", "high")
    rows = rows.pivot("method", index=[*KEY, "actual"], values="forecast").join(intervals, on=KEY)
    rows = rows.with_columns(made=DAY - pl.duration(days="days_before")).sort("made")
    rows = rows.join_asof(finished, left_on="made", right_on="left", by=NAMES, check_sortedness=False)
    return rows.filter(pl.col("history") >= MIN_HISTORY)


def peers(yardstick, path):
    """The reference script's forecasts of the same departures."""
    series = yardstick.load(path)
    first = yardstick.split_days(series)[1]
    needed = {name: yardstick.METHODS[name] for name in yardstick.BASES}
    table = yardstick.forecast_each_series(series, needed, defaultdict(float))
    table["lightgbm"] = yardstick.walk_forward(table, first, yardstick.boosted_pickup)
    table["auto_ets"] = yardstick.auto_ets(table, series, first)
    found = pl.DataFrame(
        {name: table[name].to_list() for name in ("series", "day", "h", "advanced_pickup", "lightgbm", "auto_ets")}
    )
    names = {name: pl.col("series").str.split("|").list.get(n) for n, name in enumerate(NAMES)}
    return found.with_columns(**names, departure_date=pl.col("day").cast(pl.Date), days_before="h")


def relative(rows, method, against):
    def error(name):
        return (pl.col(name) - pl.col("actual")).abs().sum()

    return geometric_mean(rows.group_by("days_before").agg(ratio=error(method) / error(against))["ratio"])


def coverage(rows):
    """Of the 80% intervals: over all rows, and at the worst horizon."""
    inside = pl.col("actual").is_between("low", "high").mean()
    return f"{rows.select(inside).item():.1%}", f"{rows.group_by('days_before').agg(inside)['actual'].min():.1%}"


def beside(rows, others, name):
    return rows.join(others.select(*KEY, pl.col("auto").alias(name)), on=KEY)


def near_holidays(rows, country):
    holidays = Calendar(country).holidays(
        range(rows["departure_date"].min().year, rows["departure_date"].max().year + 1)
    )
    return rows.filter(DAY.is_in([day + timedelta(n) for day in holidays for n in range(-2, 3)]))


def calendar_gain(name, rows, sales, country):
    both = beside(rows, backtest(sales, country=country), "calendar")
    return name, country, relative(both, "calendar", "auto"), relative(near_holidays(both, country), "calendar", "auto")


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("yardsticks", type=Path, nargs="?")
    arguments = parser.parse_args()
    yardstick = SimpleNamespace(
        **runpy.run_path((arguments.yardsticks or arguments.data.parent / "yardsticks") / "curves.py")
    )
    paths = {name: arguments.data / "sales" / f"{name}.csv.gz" for name in COUNTRIES}
    sets = {name: read(path) for name, path in paths.items()}
    full = {name: backtest(sales, ["auto", PICKUP, "similar-pickup", "model-2"]) for name, sales in sets.items()}

    methods = ["auto", "lightgbm", "similar-pickup", PICKUP, "model-2", "auto_ets"]
    compared = {name: rows.join(peers(yardstick, paths[name]), on=KEY) for name, rows in full.items()}
    figures = [
        [name, rows.height, *(relative(rows, m, "advanced_pickup") for m in methods)] for name, rows in compared.items()
    ]
    overall = ["all three", "", *map(geometric_mean, list(zip(*figures, strict=True))[2:])]
    table("WAPE over the reference script's advanced pickup", ["Set", "Forecasts", *methods], [*figures, overall])
    print(f"\n`auto` has {overall[2] / overall[6]:.2f} of model-2's error.")

    def conditions(name):
        sales, rows = sets[name], full[name]
        short = backtest(sales.filter(DAY.max() - timedelta(92) < DAY), ["auto", PICKUP])
        sparse = beside(rows, backtest(sales.filter(pl.col("days_before").is_in(COLLECTION_POINTS))), "sparse")
        return (
            name,
            *coverage(rows),
            relative(short, "auto", PICKUP),
            *coverage(short),
            relative(sparse, "sparse", "auto"),
        )

    header = [
        "Set",
        "Coverage",
        "Worst horizon",
        "3 months: over pickup",
        "Coverage",
        "Worst horizon",
        "Collection points: over daily",
    ]
    table("80% intervals, short history and sparse snapshots", header, map(conditions, sets))

    simulated = simulate_sales(12, 900, seed=2024)
    gains = [calendar_gain(name, full[name], sets[name], country) for name, country in COUNTRIES.items()]
    gains.append(calendar_gain("simulated", backtest(simulated), simulated, world.COUNTRY))
    table(
        "WAPE with a country's holidays, over WAPE without",
        ["Set", "Country", "All days", "Within 2 days of one"],
        gains,
    )


if __name__ == "__main__":
    main()
