"""Which departures and feeds are out of the ordinary on one day.

A departure is held against its series' departures of the eight weeks before it, as they stood at the same lead time.
No fitted model is involved, so an analyst can check every alert against the curves.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from paxcast_models.booking import masked
from paxcast_models.booking.glitches import find_glitches

WEEKS = 8
HISTORY = 7 * WEEKS  # days of departed curves that are needed
MIN_WEEKS = 4  # with fewer of the same weekday, nothing is usual yet
MIN_SEATS, MIN_SHARE = 10, 0.15  # less than this is not worth a look: in seats, and as a share of the usual final
PACE_SPREADS, PACE_RATIO = 2.5, 1.4
JUMP_SPREADS = 4.0
EARLY = 3  # days before departure
LIKELY = 0.7
FRESH = 2  # days for which a snapshot is news

SCHEMA = pl.Schema(
    {
        "kind": pl.String,
        "series_id": pl.Int64,
        "day": pl.Date,  # of the departure; for a feed, of its last snapshot
        "days_before": pl.Int64,
        "observed": pl.Float64,
        "usual": pl.Float64,
        "seats": pl.Float64,
    }
)


@dataclass(frozen=True)
class _Open:
    """The departures on sale, each at its latest snapshot."""

    series: np.ndarray
    day: np.ndarray
    lead: np.ndarray
    lead_before: np.ndarray  # of the snapshot before that
    on_hand: np.ndarray
    step: np.ndarray  # sold between the two
    capacity: np.ndarray
    usual_final: np.ndarray
    is_fresh: np.ndarray
    peers: np.ndarray  # (HISTORY, n): the departures 1, 2, ... days earlier; -1 where there is none
    departed: np.ndarray  # (WEEKS, n): the latest of the same weekday that have left

    def alerts(self, kind: str, raised: np.ndarray, observed: np.ndarray, usual: np.ndarray) -> pl.DataFrame:
        seats = np.abs(observed - usual)
        raised = raised & self.is_fresh & (seats >= np.fmax(MIN_SEATS, MIN_SHARE * self.usual_final))
        return _frame(kind, raised, self.series, self.day, self.lead, observed, usual, seats)


def find_alerts(
    series: np.ndarray,
    departure_date: np.ndarray,
    sales: np.ndarray,
    capacity: np.ndarray | None,
    as_of: date,
    excluded: Collection[date] = (),
) -> pl.DataFrame:
    """At most one alert for each departure, and one for each series' feed, with the columns of `SCHEMA`.

    Departures are sorted by series, then date. `sales` and `capacity` are (departures, leads), NaN where unknown.
    """
    day, today = departure_date.astype(np.int64), int(np.datetime64(as_of).astype(np.int64))
    age = today - day[:, None] + np.arange(sales.shape[1])  # of each snapshot
    sales = np.where(age >= 0, sales, np.nan)
    if np.isnan(sales[day > today]).all():
        return SCHEMA.to_frame()
    feeds, sales = _feed_alerts(series, day, sales, age, today)
    sales = np.vstack([sales, np.full_like(sales[:1], np.nan)])  # the row that -1 stands for
    comparable = ~np.isin(departure_date, np.array(list(excluded), "datetime64[D]"))
    on_sale = _on_sale(series, day, sales, capacity, comparable, today)
    found = pl.concat([_jumps(on_sale, sales), _sell_outs(on_sale, sales), *_paces(on_sale, sales)])
    return pl.concat([feeds, found.unique(["series_id", "day"], keep="first", maintain_order=True)])


def _on_sale(
    series: np.ndarray,
    day: np.ndarray,
    sales: np.ndarray,
    capacity: np.ndarray | None,
    comparable: np.ndarray,
    today: int,
) -> _Open:
    rows = np.flatnonzero((day > today) & ~np.isnan(sales[:-1]).all(axis=1))
    seen = ~np.isnan(sales[rows])
    lead = seen.argmax(axis=1)
    older = seen & (np.arange(sales.shape[1]) > lead[:, None])
    lead_before = np.where(older.any(axis=1), older.argmax(axis=1), lead)
    keys = (series.astype(np.int64) << 32) + day

    def preceding(last_day: np.ndarray | int) -> np.ndarray:
        wanted = (series[rows].astype(np.int64) << 32) + last_day - np.arange(HISTORY)[:, None]
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where((keys[found] == wanted) & comparable[found], found, -1)

    return _Open(
        series=series[rows],
        day=day[rows],
        lead=lead,
        lead_before=lead_before,
        on_hand=sales[rows, lead],
        step=sales[rows, lead] - sales[rows, lead_before],
        capacity=np.full(len(rows), np.nan) if capacity is None else capacity[rows, lead],
        usual_final=masked.quantile(sales[preceding(today), 0], 0.5),
        is_fresh=today - (day[rows] - lead) <= FRESH,
        peers=preceding(day[rows] - 1),
        departed=preceding(today - (today - day[rows]) % 7)[::7],
    )


def _paces(now: _Open, sales: np.ndarray) -> list[pl.DataFrame]:
    """Compared in square roots, in which counts vary alike whatever their size."""
    by_weekday = sales[now.peers, now.lead].reshape(WEEKS, 7, -1)
    medians = masked.quantile(by_weekday.reshape(WEEKS, -1), 0.5).reshape(7, -1)
    spread = np.fmax(masked.quantile(np.abs(np.sqrt(by_weekday) - np.sqrt(medians)).reshape(HISTORY, -1), 0.8), 0.7)
    usual, known = medians[-1], masked.count(by_weekday[:, -1]) >= MIN_WEEKS
    far = known & (np.abs(np.sqrt(now.on_hand) - np.sqrt(usual)) >= PACE_SPREADS * spread)
    return [
        now.alerts("ahead", far & (now.on_hand >= PACE_RATIO * usual), now.on_hand, usual),
        now.alerts("behind", far & (usual >= PACE_RATIO * now.on_hand), now.on_hand, usual),
    ]


def _jumps(now: _Open, sales: np.ndarray) -> pl.DataFrame:
    steps = sales[now.peers, now.lead] - sales[now.peers, now.lead_before]
    usual = masked.quantile(steps, 0.5)
    spread = masked.quantile(np.abs(steps - usual), 0.9)
    sudden = (masked.count(steps) >= 3 * MIN_WEEKS) & (np.abs(now.step - usual) >= JUMP_SPREADS * spread)
    return now.alerts("jump", sudden, now.step, usual)


def _sell_outs(now: _Open, sales: np.ndarray) -> pl.DataFrame:
    """Would what the same weekday went on to sell, up to `EARLY` days out, fill the seats that are left?"""
    peers, left = now.departed, np.maximum(now.capacity - now.on_hand, 0)
    then = sales[peers, now.lead]
    in_time = sales[peers, min(EARLY, sales.shape[1] - 1)] - then
    known = masked.count(in_time)
    likely = (now.lead >= EARLY) & (known >= MIN_WEEKS) & ((in_time >= left).sum(axis=0) >= LIKELY * known)
    still_to_come = masked.quantile(sales[peers, 0] - then, 0.5)
    return now.alerts("sell_out", likely & (still_to_come > left), left, still_to_come)


def _feed_alerts(
    series: np.ndarray, day: np.ndarray, sales: np.ndarray, age: np.ndarray, today: int
) -> tuple[pl.DataFrame, np.ndarray]:
    """Alerts on each series' latest snapshot, and `sales` without the snapshots that were glitches."""
    ids, position = np.unique(series, return_inverse=True)
    slot = position[:, None] * (HISTORY + 1) + age.clip(0, HISTORY)  # one for each series and snapshot, newest first

    def daily(values: np.ndarray) -> np.ndarray:
        return np.bincount(slot.ravel(), values.ravel(), len(ids) * (HISTORY + 1)).reshape(len(ids), -1)

    seen = ~np.isnan(sales)
    reported, each = daily(seen), np.arange(len(ids))
    glitched = (daily(find_glitches(series, day, sales.T).T) == reported) & (reported > 2)
    sales = np.where(glitched.ravel()[slot], np.nan, sales)
    steps = np.abs(np.diff(sales, append=np.nan))
    moved = np.where(daily(~np.isnan(steps)) > 0, daily(np.nan_to_num(steps)), np.nan)[:, :-1]

    arrived = reported[:, :-1] > 0
    silence = np.where(arrived.any(axis=1), arrived.argmax(axis=1), -1)  # a long-dead series is no news
    latest_before = np.maximum.accumulate(np.where(arrived, np.arange(HISTORY), -1), axis=1)[:, :-1]
    gaps = np.where(arrived[:, 1:] & (latest_before >= 0), np.arange(1, HISTORY) - latest_before, np.nan)
    usual_gap, usual_move = masked.quantile(gaps.T, 0.9), masked.quantile(moved.T, 0.5)
    on_sale = np.bincount(position, day > today) > 0
    # A feed that is out puts at stake the sales that nobody has seen since.
    seats = np.nan_to_num(usual_move) * np.maximum(silence, 1)
    repeated = (moved[:, 0] == 0) & (masked.quantile(moved[:, 1:].T, 0.1) >= MIN_SEATS)
    faults = {"stale": silence >= usual_gap, "glitch": glitched[each, silence] & (silence <= FRESH), "frozen": repeated}
    frames = [
        _frame(kind, raised & on_sale, ids, today - silence, silence, silence, usual_gap, seats)
        for kind, raised in faults.items()
    ]
    return pl.concat(frames).unique("series_id", keep="first", maintain_order=True), sales


def _frame(kind: str, raised: np.ndarray, *columns: np.ndarray) -> pl.DataFrame:
    values = {name: column[raised] for name, column in zip(SCHEMA.names()[1:], columns, strict=True)}
    return pl.DataFrame(values).with_columns(kind=pl.lit(kind)).select(SCHEMA.names()).cast(SCHEMA)
