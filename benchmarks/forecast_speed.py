"""How fast forecasts are trained, made, backtested and served, beside what users would pick instead.

    python benchmarks/forecast_speed.py DATA [YARDSTICKS] [--large]

The network is simulated: 1,000 series with two years of history, or 10,000 with --large, which leaves out the peers.
The backtest is of DATA/sales/rail.csv.gz, against YARDSTICKS/curves.py (by default beside DATA). Needs wrk.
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
from harness import DATABASES, KEY, environment, free_port, measure, paxcast, report, running, scratch_database, serving

from paxcast.data.sales import service as sales
from paxcast.platform.jobs import waiting
from paxcast.platform.store import bulk
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import RefreshForecasts
from paxcast.revenue.forecasts.service import REFRESH
from paxcast_models.booking.methods import NAMES
from paxcast_models.simulation import sales_batches, world

PEERS = [sys.executable, Path(__file__).with_name("forecast_peers.py")]
LAST_NIGHT = pl.col("departure_date") - pl.duration(days="days_before") == world.END
WRK_SCRIPT = """
local paths, n = {%s}, 0
request = function() n = n + 1; return wrk.format("GET", paths[n %% #paths + 1]) end
"""


def fill(url, series):
    """Store all but the last night's snapshot, which is returned."""
    snapshot = []
    with open_database(url) as db:
        for rows in sales_batches(series, 730, end=world.END, seed=77):
            snapshot.append(rows.filter(LAST_NIGHT))
            with db.write() as conn:
                sales.merge(conn, rows.filter(~LAST_NIGHT))
    return pl.concat(snapshot)


def train_and_forecast(url, kind, series, folder, peer):
    train, forecast = paxcast(url, "train", "forecasts"), paxcast(url, "forecast", "--out", folder / "forecasts.csv")
    note = f"{train.seconds:.1f} s + {forecast.seconds:.1f} s; {max(train.peak_mb, forecast.peak_mb):,.0f} MB"
    note += f" against {peer.peak_mb:,.0f} MB" if peer else ""
    work = f"Train and forecast {series:,} series, {kind}"
    report(work, train.seconds + forecast.seconds, peer and peer.seconds, "LightGBM (from SQLite)", note)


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
    asked = forecasts.sample(2000, seed=0).select("service", "cabin", "departure_date").rows()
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


def backtest(rail, yardstick, folder):
    peer = measure([sys.executable, yardstick, rail]).seconds
    for kind in DATABASES:
        with scratch_database(kind) as url:
            paxcast(url, "import", "sales", rail)
            for name, methods in {"auto": "auto", "all 11 methods": ",".join(NAMES)}.items():
                ours = paxcast(
                    url, "backtest", "--from", "2020-08-04", "--methods", methods, "--out", folder / "rows.csv"
                )
                report(
                    f"Backtest of the rail set, {name}, {kind}",
                    ours.seconds,
                    peer,
                    "curves.py",
                    f"{ours.peak_mb:,.0f} MB",
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("yardsticks", type=Path, nargs="?")
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    series = 10_000 if arguments.large else 1000
    with tempfile.TemporaryDirectory() as name, scratch_database("sqlite") as source:
        folder, snapshot = Path(name), fill(source, series)
        peer = None if arguments.large else measure([*PEERS, "forecast", folder / "peer.csv"], source)
        for kind in DATABASES:
            with scratch_database(kind) as url:
                paxcast(url, "copy", source)
                train_and_forecast(url, kind, series, folder, peer)
                nightly(url, kind, snapshot)
                if not arguments.large:
                    get_one(url, kind, folder)
        if not arguments.large:
            yardsticks = arguments.yardsticks or arguments.data.parent / "yardsticks"
            backtest(arguments.data / "sales" / "rail.csv.gz", yardsticks / "curves.py", folder)


if __name__ == "__main__":
    main()
