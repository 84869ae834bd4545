"""How many planted shocks the alerts catch, and how often they cry wolf on untouched curves.

Mornings are taken from the last 30% of each set's departure dates.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from harness import data_sets

from paxcast.data.sales.series import NAMES
from paxcast_models.alerts import find_alerts
from paxcast_models.alerts.departures import EARLY
from paxcast_models.alerts.table import HISTORY, WEEKS
from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.departures import Status

SCORED = (0.7, 1.0)
MORNINGS = 60
DAY = np.timedelta64(1, "D")
FEEDS = ["stale", "glitch", "frozen"]


@dataclass
class Sales:
    series: np.ndarray
    dates: np.ndarray
    sales: np.ndarray
    capacity: np.ndarray | None

    @classmethod
    def of(cls, rows):
        rows = rows.with_columns(series=pl.struct(name for name in NAMES if name in rows).rank("dense") - 1)
        rows = rows.with_columns(row=pl.struct("series", "departure_date").rank("dense") - 1).sort("row")
        heads = rows.unique("row", maintain_order=True)

        def matrix(name):
            cells = np.full((heads.height, rows["days_before"].max() + 1), np.nan, np.float32)
            cells[rows["row"], rows["days_before"]] = rows[name].cast(pl.Float32)
            return cells

        capacity = matrix("capacity") if "capacity" in rows else None
        return cls(heads["series"].to_numpy(), heads["departure_date"].to_numpy(), matrix("cumulative_sales"), capacity)

    def around(self, day):
        keep = (self.dates > day - HISTORY * DAY) & (self.dates < day + self.sales.shape[1] * DAY)
        capacity = None if self.capacity is None else self.capacity[keep]
        return Sales(self.series[keep], self.dates[keep], self.sales[keep], capacity)

    def alerts(self, day):
        members = [Series(number, "market") for number in range(self.series.max() + 1)]
        curves = Curves(members, self.series, self.dates.astype(int), self.sales, self.capacity)
        found = find_alerts(curves, int(day.astype(int)), np.full(len(self.dates), Status.SCHEDULED))
        return found.rename({"cause": "kind"})

    def mornings(self):
        dates = np.unique(self.dates[~np.isnan(self.sales[:, 0])])
        first, last = (int(share * len(dates)) for share in SCORED)
        scored = dates[first : last - 14]
        return scored[np.unique(np.linspace(0, len(scored) - 1, MORNINGS).astype(int))]

    def row(self, series, date):
        return next(iter(np.flatnonzero((self.series == series) & (self.dates == date))), None)

    def final(self, series, date):
        row = self.row(series, date)
        return np.nan if row is None else self.sales[row, 0]


def borne_out(curves, alert):
    """Whether the departure ended as the alert implied; None if it has no final, or nothing to compare it with."""
    date = np.datetime64(alert["day"])
    row = curves.row(alert["series_id"], date)
    earlier = np.array([curves.final(alert["series_id"], date - 7 * week * DAY) for week in range(1, WEEKS + 1)])
    if np.isnan(curves.sales[row, 0]) or np.isnan(earlier).all():
        return None
    if alert["kind"] == "sell_out":
        return bool((curves.sales[row, EARLY:] >= 0.98 * curves.capacity[row, EARLY:]).any())
    surprise = (curves.sales[row, 0] - np.nanmedian(earlier)) * np.sign(alert["observed"] - alert["usual"])
    return bool(surprise >= alert["seats"] / 2)


def untouched(curves):
    """One row of the table of false alarms."""
    watched, series_days, raised, verdicts = 0, 0, Counter(), {}
    for day in curves.mornings():
        near = curves.around(day)
        lead = (near.dates - day).astype(int)
        on_sale = (lead > 0) & ~np.isnan(near.sales[np.arange(len(lead)), lead.clip(0)])
        watched, series_days = watched + on_sale.sum(), series_days + len(set(near.series[on_sale]))
        for alert in near.alerts(day).iter_rows(named=True):
            raised["feed" if alert["kind"] in FEEDS else "departure"] += 1
            if alert["kind"] not in FEEDS and (verdict := borne_out(curves, alert)) is not None:
                verdicts.setdefault(alert["kind"], []).append(verdict)
    false = 1 - np.mean([verdict for kind in verdicts.values() for verdict in kind])
    rate = 100 * raised["departure"] / watched
    kinds = ", ".join(f"{kind} {1 - np.mean(found):.0%} of {len(found)}" for kind, found in sorted(verdicts.items()))
    return [f"{rate:.2f}", f"{false:.0%}", f"{rate * false:.2f}", f"{100 * raised['feed'] / series_days:.1f}", kinds]


def scaled(factor):
    def shock(sales, row, lead, today):
        sales[row] = np.round(sales[row] * factor)

    return shock


def group_booking(sales, row, lead, today):
    sales[row, lead] += max(15, round(0.25 * sales[row, 0]))


def missing(sales, row, lead, today):
    sales[today] = np.nan


def doubled(sales, row, lead, today):
    sales[today] *= 2


def repeated(sales, row, lead, today):
    sales[today] = np.roll(sales, -1, axis=1)[today]


SHOCKS = {
    "Sales doubled": (scaled(2), {"ahead", "sell_out", "jump"}),
    "Sales up by half": (scaled(1.5), {"ahead", "sell_out", "jump"}),
    "Sales halved": (scaled(0.5), {"behind"}),
    "Sales down to a quarter": (scaled(0.25), {"behind"}),
    "A group of a quarter of the final": (group_booking, {"jump"}),
    "Snapshot missing": (missing, {"stale"}),
    "Snapshot loaded twice": (doubled, {"glitch"}),
    "Yesterday's snapshot sent again": (repeated, {"frozen"}),
}


def caught(curves, shock, kinds):
    """The share of shocks that raise one of `kinds`. Each morning, each series has one, 2-14 days out."""
    rng, hits = np.random.default_rng(0), []
    for day in curves.mornings():
        near = curves.around(day)
        lead, sales, planted = (near.dates - day).astype(int), near.sales.copy(), []
        today = lead[:, None] == np.arange(sales.shape[1])
        eligible = (lead >= 2) & (lead <= 14) & (today & (sales > 0)).any(axis=1) & (sales[:, 0] >= 40)
        for series in np.unique(near.series[eligible]):
            row = rng.choice(np.flatnonzero(eligible & (near.series == series)))
            shock(sales, row, lead[row], today & (near.series == series)[:, None])
            planted.append((series, near.dates[row].item()))
        found = replace(near, sales=sales).alerts(day).filter(pl.col("kind").is_in(kinds))
        flagged = {(series, None if kind in FEEDS else date) for kind, series, date, *_ in found.rows()}
        hits += [(series, date) in flagged or (series, None) in flagged for series, date in planted]
    return f"{np.mean(hits):.0%}"


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def main():
    sets = {name: Sales.of(pl.read_csv(path, try_parse_dates=True)) for name, path in data_sets("sales").items()}
    shocks = [[name, *(caught(curves, *shock) for curves in sets.values())] for name, shock in SHOCKS.items()]
    table(["Simulated shock, caught in", *sets], shocks)
    header = [
        "Set",
        "Alerts per 100 departures",
        "False",
        "False per 100",
        "Feed alerts per 100 series",
        "False, by kind",
    ]
    table(header, [[name, *untouched(curves)] for name, curves in sets.items()])


if __name__ == "__main__":
    main()
