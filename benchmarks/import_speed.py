"""Imports of simulated trips and sales, against pandas `to_sql` and PostgreSQL's `\\copy`.

Every contender is a process of its own that loads the same CSV file into an empty database, in one transaction. The
peers' tables have a row for each trip or observation, and the indexes that Paxcast needs to find and correct one.
Paxcast also checks every value and keeps what `paxcast undo` needs. All take turns, and medians are reported.
"""

import argparse
import statistics
import sys
import tempfile
from datetime import date
from pathlib import Path

import polars as pl
from harness import DATABASES, measure, medians, paxcast, report, scratch_database, serving

from paxcast.files.exports import files
from paxcast_models.simulation import sales_batches, trip_batches

END, SEED = date(2025, 6, 30), 41
TABLES = {
    "trips": """CREATE TABLE loaded (passenger_id text, trip_id text, departure_date date, departure_time time,
        service text, origin text, destination text, cabin text, fare float, currency text, discount float,
        birth_year smallint, booking_date date);
        CREATE INDEX by_passenger ON loaded (passenger_id);
        CREATE UNIQUE INDEX by_id ON loaded (trip_id) WHERE trip_id IS NOT NULL""",
    "sales": """CREATE TABLE loaded (service text, origin text, destination text, cabin text, departure_date date,
        days_before smallint, cumulative_sales integer, capacity integer,
        PRIMARY KEY (service, origin, destination, cabin, departure_date, days_before))""",
}
TO_SQL = """
import sys, pandas, sqlalchemy
with sqlalchemy.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg:")).begin() as conn:
    for statement in sys.argv[3].split(";"):
        conn.exec_driver_sql(statement)
    table = pandas.read_csv(sys.argv[2], dtype={"passenger_id": str, "trip_id": str})
    uncast = {name: sqlalchemy.types.NullType for name in table if name.endswith(("_date", "_time"))}
    table.to_sql("loaded", conn, if_exists="append", index=False, chunksize=50_000, dtype=uncast)
"""


def first_rows(batches, rows):
    for batch in batches:
        yield batch.head(rows)
        if (rows := rows - batch.height) <= 0:
            return


def write_trips(path, rows):
    """Shuffled, since an extract is not sorted by passenger."""
    batches = first_rows(trip_batches(rows, 1095, end=END, seed=SEED), rows)
    shuffled = pl.concat(batches).sample(fraction=1, shuffle=True, seed=SEED)
    files.write(shuffled.iter_slices(1_000_000), path)


def write_sales(path, rows):
    files.write(first_rows(sales_batches(rows // 10_000 + 1, 730, end=END, seed=SEED), rows), path)


def on_empty(database, runs, repeats):
    """The median seconds and the highest peak of memory of each of `runs`."""
    usages = [[] for _ in runs]
    for _ in range(repeats):
        for run, samples in zip(runs, usages, strict=True):
            with scratch_database(database) as url:
                samples.append(run(url))
    return [(statistics.median(u.seconds for u in samples), max(u.peak_mb for u in samples)) for samples in usages]


def ours(kind, path):
    def run(url):
        paxcast(url, "migrate")
        return paxcast(url, "import", kind, path)

    return run


def compare(database, kind, path, work, repeats):
    with path.open(encoding="utf-8-sig") as file:
        copy = f"\\copy loaded ({file.readline().strip()}) FROM '{path}' WITH (FORMAT csv, HEADER)"
    peers = {"pandas `to_sql`": lambda url: measure([sys.executable, "-c", TO_SQL, url, path, TABLES[kind]])}
    if database == "postgresql":
        peers["`\\copy`"] = lambda url: measure(["psql", url, "-v", "ON_ERROR_STOP=1", "-c", TABLES[kind], "-c", copy])
    (seconds, peak), *theirs = on_empty(database, [ours(kind, path), *peers.values()], repeats)
    for name, (peer_seconds, peer_peak) in zip(peers, theirs, strict=True):
        report(f"{work}, {database}", seconds, peer_seconds, name, f"{peak:.0f} MB against {peer_peak:.0f} MB")


def nightly_snapshot(database, series):
    """The same night's snapshots over HTTP, on top of one year of history and of ten."""
    seconds = []
    for years in (1, 10):
        observed = pl.col("departure_date") - pl.duration(days="days_before")
        sales = pl.concat(sales_batches(series, 365 * years, end=END, lead=30, seed=SEED))
        nights = sales.filter(observed > pl.lit(END) - pl.duration(days=5)).with_columns(night=observed).sort("night")
        bodies = [night.write_csv() for night in nights.partition_by("night", include_key=False)]
        history = sales.filter(observed < nights["night"][0]).write_parquet
        with scratch_database(database) as url, tempfile.NamedTemporaryFile() as file:
            history(file.name)
            paxcast(url, "import", "sales", file.name)
            with serving(url) as client:
                seconds += medians(lambda: client.post("/v1/sales", content=bodies.pop(0)).raise_for_status())  # noqa: B023
    work = f"A night's snapshot of {series} series on 10 years of history, {database}"
    report(work, seconds[1], seconds[0], "the same on 1 year")


def scaling(database, kind, small, large, work, repeats):
    (once, _), (seconds, peak) = on_empty(database, [ours(kind, small), ours(kind, large)], repeats)
    report(f"{work}, {database}", seconds, note=f"{seconds / once:.1f} times the time of a tenth, {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trips", type=int, default=200_000, help="rows of trips; sales have twice as many")
    parser.add_argument("--series", type=int, default=20, help="in a night's snapshot")
    parser.add_argument("--large", action="store_true", help="time ten times the rows instead, without peers")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for kind, write, rows, unit in [
            ("trips", write_trips, arguments.trips, "trips"),
            ("sales", write_sales, 2 * arguments.trips, "observations"),
        ]:
            usual, large = Path(folder, "usual.csv"), Path(folder, "large.csv")
            write(usual, rows)
            if arguments.large:
                write(large, 10 * rows)
            for database in DATABASES:
                if arguments.large:
                    scaling(database, kind, usual, large, f"Import {10 * rows:,} {unit}", arguments.repeats)
                else:
                    compare(database, kind, usual, f"Import {rows:,} {unit}", arguments.repeats)
    for database in () if arguments.large else DATABASES:
        nightly_snapshot(database, arguments.series)


if __name__ == "__main__":
    main()
