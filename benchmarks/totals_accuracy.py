"""How often a market's monthly total falls inside its 80% interval, and how far off the total is.

Each set is replayed on days spread from 40% to 90% of its dates, with a model fitted to what was known on each.
The month that is under way and the next are asked for, if at least a week of them is still to come.
"""

import argparse
from datetime import timedelta

import polars as pl
from harness import data_sets, paxcast, scratch_database

from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.totals import service as totals
from paxcast.revenue.forecasts.totals.schemas import TotalsFilter
from paxcast_models import metrics

ORIGINS = 10
KEY = ["month", "origin", "destination"]


def months(db, first, last, as_of=None):
    asked = TotalsFilter(
        by=["month", "market"], include_departed=True, departure_from=first, departure_to=last, as_of=as_of
    )
    with db.read() as conn:
        return totals.find(conn, asked)


def replay(db, days, origins):
    """Each total that was forecast, beside the `actual` and the `revenue_actual`."""
    rows = []
    for origin in (days[int(len(days) * (0.4 + 0.5 * n / origins))] for n in range(origins)):
        first = (origin + timedelta(7)).replace(day=1)
        last = min((first + timedelta(62)).replace(day=1) - timedelta(1), days[-1])
        actual = months(db, first, last, last).select(*KEY, actual="forecast", revenue_actual="revenue_forecast")
        rows.append(months(db, first, last, origin).join(actual, on=KEY))
    return pl.concat(rows).filter(pl.col("departures") > pl.col("departed"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--origins", type=int, default=ORIGINS)
    origins = parser.parse_args().origins
    print("| Set | Totals | WAPE | Coverage | Revenue WAPE | Revenue coverage |\n|---|---|---|---|---|---|")
    for name, path in data_sets("sales").items():
        days = pl.read_csv(path, try_parse_dates=True).filter(days_before=0)["departure_date"].unique().sort()
        with scratch_database("sqlite") as url:
            paxcast(url, "import", "sales", path)
            with open_database(url) as db:
                rows = replay(db, days, origins)
        scores = rows.select(
            wape=metrics.wape("actual", "forecast"),
            coverage=metrics.coverage("actual", "low", "high"),
            revenue_wape=metrics.wape("revenue_actual", "revenue_forecast"),
            revenue_coverage=metrics.coverage("revenue_actual", "revenue_low", "revenue_high"),
        )
        figures = ["" if share is None else f"{share:.1%}" for share in scores.row(0)]
        print("|", " | ".join([name, str(rows.height), *figures]), "|", flush=True)


if __name__ == "__main__":
    main()
