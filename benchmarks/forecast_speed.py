"""How fast forecasts are trained, made, backtested and served, beside what users would pick instead.

    python benchmarks/forecast_speed.py [--large | --series N]

The network is simulated: 1,000 series with two years of history, or 10,000 with --large, which leaves out the peers.
Each forecast is scored against the finals that the simulation goes on to. The backtest is of the rail set, if
the public sets are given. Times are medians. Needs wrk.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import polars as pl
import sqlalchemy as sa
from curve_peers import KEY as FORECAST_KEY
from curve_peers import read
from forecast_accuracy import first_scored, relative
from harness import (
    DATABASES,
    KEY,
    data_sets,
    environment,
    free_port,
    measure,
    medians,
    paxcast,
    report,
    running,
    scratch_database,
    serving,
)

from paxcast.data.sales import service as sales
from paxcast.platform.jobs import waiting
from paxcast.platform.store import bulk
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import RefreshForecasts
from paxcast.revenue.forecasts.service import REFRESH
from paxcast_models import metrics
from paxcast_models.simulation import sales_batches, world

PEERS = [sys.executable, Path(__file__).with_name("forecast_peers.py")]
SET_UPS = [
    (12, 20, 15),
    (24, 30, 15),
    (48, 50, 31),
    (120, 100, 31),
]  # series, trees and leaves, quickest first
NEAR_BEST = 1.02
REPEATS = 3
AHEAD = 60  # days on sale
SEEN = pl.col("departure_date") - pl.duration(days="days_before")
DEPARTURE = ["service", "cabin", "departure_date"]
WRK_SCRIPT = """
local paths, n = {%s}, 0
request = function() n = n + 1; return wrk.format("GET", paths[n %% #paths + 1]) end
"""


def fill(url, series):
    """Store all but the last night's snapshot. Gives that, and the finals of the departures that are then on sale."""
    snapshot, finals = [], []
    with open_database(url) as db:
        for rows in sales_batches(series, 730 + AHEAD, end=world.END + timedelta(AHEAD), lead=AHEAD, seed=77):
            snapshot.append(rows.filter(world.END == SEEN))
            finals.append(rows.filter(world.END < SEEN, days_before=0).select(*DEPARTURE, actual="cumulative_sales"))
            with db.write() as conn:
                sales.merge(conn, rows.filter(world.END > SEEN))
    return pl.concat(snapshot), pl.concat(finals)


def error(path, finals):
    return read(path).join(finals, on=DEPARTURE).select(metrics.wape("actual", "forecast")).item()


def quickest_good_lightgbm(url, folder, finals):
    """The first of SET_UPS whose error is within 2% of the best of them."""
    errors = {}
    for set_up in SET_UPS:
        measure([*PEERS, "forecast", folder / "peer.csv", *set_up], url)
        errors[set_up] = error(folder / "peer.csv", finals)
    return next(set_up for set_up in SET_UPS if errors[set_up] <= NEAR_BEST * min(errors.values()))


def train_and_forecast(url, kind, series, folder, finals, set_up):
    """Paxcast also gives intervals, demand and sell-out chances, and stores them. LightGBM gives the forecast alone."""
    memory = {}

    def ours():
        usages = paxcast(url, "train", "forecasts"), paxcast(url, "forecast", "--out", folder / "forecasts.csv")
        memory["ours"] = max(usage.peak_mb for usage in usages)

    def theirs():
        memory["theirs"] = measure([*PEERS, "forecast", folder / "peer.csv", *set_up], url).peak_mb

    times = medians(ours, theirs, repeats=REPEATS) if set_up else medians(ours, repeats=1)
    note, peer = f"WAPE {error(folder / 'forecasts.csv', finals):.4f}, {memory['ours']:,.0f} MB", ""
    if set_up:
        note += f"; against {error(folder / 'peer.csv', finals):.4f}, {memory['theirs']:,.0f} MB"
        peer = "LightGBM: {} series, {} trees of {} leaves".format(*set_up)
    report(f"Train and forecast {series:,} series, {kind}", *times, peer_name=peer, note=note)


def nightly(url, kind, snapshot):
    """From the arrival of a snapshot until every forecast is current again."""
    corrected = snapshot.filter(service="SIM101").with_columns(pl.col("cumulative_sales") + 1)
    with open_database(url) as db:
        for name, rows in {"A night's snapshot": snapshot, "One train's correction": corrected}.items():
            started = time.perf_counter()
            with db.write() as conn:
                sales.merge(conn, rows)
            waiting.run(db, REFRESH, RefreshForecasts())
            report(f"{name} ({rows.height:,} rows) stored and forecast, {kind}", time.perf_counter() - started)


def get_one(url, kind, folder):
    forecasts = pl.read_csv(folder / "forecasts.csv").filter(pl.col("departure_date") > str(world.END + timedelta(1)))
    columns = [sa.Column(name, sa.Text if held == pl.String else sa.Float) for name, held in forecasts.schema.items()]
    bare = sa.Table("bare", sa.MetaData(), *columns, sa.Index("ix_bare", "service", "cabin", "departure_date"))
    with open_database(url) as db, db.write() as conn:
        bare.create(conn)
        bulk.insert(conn, bare, forecasts)
    asked = forecasts.sample(min(2000, forecasts.height), seed=0).select("service", "cabin", "departure_date").rows()
    paths = ["/v1/forecasts?service={}&cabin={}&departure_date={}".format(*row) for row in asked]
    (folder / "paths.lua").write_text(WRK_SCRIPT % ",".join(map(repr, paths)))

    def seconds_each(client):
        assert len(client.get(paths[0]).json()["results"]) == 1
        load = ["wrk", "-t1", "-c4", "-d2s", "-H", f"Authorization: Bearer {KEY}", "-s", folder / "paths.lua"]
        printed = subprocess.run([*load, str(client.base_url)], capture_output=True, text=True, check=True).stdout
        assert "Non-2xx" not in printed
        return 1 / float(re.search(r"Requests/sec:\s+(\S+)", printed)[1])

    port = free_port()
    with serving(url) as ours, running([*PEERS, "serve", port], port, environment(url)) as theirs:
        for path in paths:
            ours.get(path)
        rounds = [(seconds_each(ours), seconds_each(theirs)) for _ in range(3)]
    our_time, their_time = map(statistics.median, zip(*rounds, strict=True))
    report(f"GET one forecast, {kind}", our_time, their_time, "a bare FastAPI route", f"{1 / our_time:,.0f} a second")


def backtest(kind, folder):
    """Both sides run advanced pickup and their learned method over the same dates, refitting at least fortnightly."""
    sets, path, ours, theirs = data_sets("sales"), folder / "tickets.csv", folder / "ours.csv", folder / "theirs.csv"
    name = "rail" if "rail" in sets else min(sets)
    tickets = read(sets[name]).select(*FORECAST_KEY, "cumulative_sales")
    tickets.write_csv(path)
    first = first_scored(tickets)
    with scratch_database(kind) as url:
        paxcast(url, "import", "sales", path)
        times = medians(
            lambda: paxcast(url, "backtest", "--from", first, "--methods", "auto,advanced-pickup", "--out", ours),
            lambda: measure([sys.executable, Path(__file__).with_name("curve_peers.py"), path, first, theirs]),
            repeats=REPEATS,
        )
    rows = read(ours).filter(method="auto").join(read(theirs), on=FORECAST_KEY)
    errors = (relative(rows, method, "advanced_pickup") for method in ("forecast", "lightgbm"))
    note = "WAPE over advanced pickup's: {:.3f}; against {:.3f}".format(*errors)
    report(f"Backtest of the {name} set, {kind}", *times, "curve_peers.py", note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--series", type=int, default=1000)
    arguments = parser.parse_args()
    series, set_up = 10_000 if arguments.large else arguments.series, None
    with tempfile.TemporaryDirectory() as name, scratch_database("sqlite") as source:
        folder, (snapshot, finals) = Path(name), fill(source, series)
        if not arguments.large:
            set_up = quickest_good_lightgbm(source, folder, finals)
        for kind in DATABASES:
            with scratch_database(kind) as url:
                paxcast(url, "copy", source)
                train_and_forecast(url, kind, series, folder, finals, set_up)
                nightly(url, kind, snapshot)
                if not arguments.large:
                    get_one(url, kind, folder)
            if not arguments.large:
                backtest(kind, folder)


if __name__ == "__main__":
    main()
