"""What totals need of a market beside its forecasts: how past departures ended, and what runs further ahead."""

from dataclasses import asdict, fields
from statistics import NormalDist

import numpy as np
import polars as pl

from paxcast.revenue.forecasts.assembly import Loaded
from paxcast.revenue.forecasts.schemas import LEFT_OUT
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.departures import SILENT_DAYS, Departures, Status
from paxcast_models.booking.pattern import NEVER, WEEKS, Pattern
from paxcast_models.booking.renumbering import Renumbering
from paxcast_models.booking.seasons import YEAR, day_number, weekday
from paxcast_models.booking.totals import Dependence

# How far back last year lies: whole weeks, so that weekdays line up, or for months a calendar year.
YEAR_AGO = {"weeks": f"{YEAR}d", "year": "1y"}

DEPARTED = pl.Schema(
    {"series_id": pl.Int64, "departure_date": pl.Date, "ran": pl.Boolean, "is_final": pl.Boolean}
    | dict.fromkeys(["capacity", "sales", "revenue"], pl.Float32)
    | {f"{name}_{back}_ago": pl.Float32 for name in ("sales", "revenue") for back in YEAR_AGO}
)
WEEKLY = pl.Schema(
    {"series_id": int, "weekday": pl.Int8, "after": pl.Date, "until": pl.Date, "capacity": int}
    | dict.fromkeys(["mean", "margin", "revenue_mean", "revenue_margin", "unconstrained_demand"], float)
)
SERIES = pl.Schema({"series_id": int, "market": int, "seats": int} | {one.name: float for one in fields(Dependence)})


def own_departures(loaded: Loaded, chosen: np.ndarray) -> pl.DataFrame:
    """The `chosen` departures that are known to exist and are not another market's, with their `Status` as `code`."""
    departures = loaded.departures
    is_own = np.array([not member.sponsor_only for member in loaded.curves.members])
    departure = np.flatnonzero(chosen & is_own[departures.series])
    columns = {
        "departure": departure,
        "series_id": loaded.curves.ids[departures.series[departure]],
        "departure_date": departures.day[departure].astype("datetime64[D]"),
        "code": departures.status(departure, loaded.origin),
    }
    return pl.DataFrame(columns).filter(pl.col("code") != Status.UNKNOWN)


def departed(loaded: Loaded) -> pl.DataFrame:
    """Each past departure with its last sound snapshot, which `is_final` or not, and with what it held a year ago."""
    curves, rows = loaded.curves, own_departures(loaded, loaded.departures.day <= loaded.origin)
    departure = rows["departure"].to_numpy()

    def held(measure: Curves | None, origin: int) -> np.ndarray:
        if measure is None:
            return np.full(len(departure), np.nan)
        values, lead = (
            measure.at(departure, measure.last_snapshot(departure, origin)),
            curves.last_snapshot(departure, origin),
        )
        return np.where(lead < curves.leads, values, np.where(np.isnan(measure.finals[departure]), np.nan, 0))

    origins = {"": loaded.origin} | {
        f"_{back}_ago": day_number(pl.select(pl.lit(loaded.shard.as_of).dt.offset_by(f"-{by}")).item())
        for back, by in YEAR_AGO.items()
    }
    measures = {"sales": curves, "revenue": curves.in_money}
    columns = {name + when: held(one, origin) for name, one in measures.items() for when, origin in origins.items()}
    columns |= {"capacity": curves.seats(departure, 0), "is_final": ~np.isnan(curves.finals[departure])}
    return rows.hstack(pl.DataFrame(columns, nan_to_null=True)).with_columns(ran=pl.col("code") <= Status.IMPLIED)


def weekly(loaded: Loaded, forecasts: pl.DataFrame, past: pl.DataFrame, level: float) -> pl.DataFrame:
    """The weekdays on which each series is expected to run beyond what is known, and what it usually sells on them.

    That is the mean of the weekday's latest finals and forecasts. Its `margin` holds their spread and their own doubt.
    """
    finals = past.filter("ran", "is_final").select(
        "series_id", "departure_date", "capacity", mean="sales", revenue_mean="revenue"
    )
    known = pl.concat(
        [finals, forecasts.filter(~pl.col("status").is_in(LEFT_OUT)).drop_nulls("mean")], how="diagonal_relaxed"
    )
    latest = known.sort("departure_date").with_columns(weekday=pl.col("departure_date").dt.weekday() - 1)
    deviations = NormalDist().inv_cdf((1 + level) / 2)

    def usual(prefix: str) -> list[pl.Expr]:
        mean, low, high = (pl.col(prefix + name).tail(WEEKS) for name in ("mean", "low", "high"))
        margin = (((high - low) / 2).fill_null(0).pow(2).mean() + deviations**2 * mean.var().fill_null(0)).sqrt()
        return [mean.mean(), margin.alias(f"{prefix}margin")]

    last = pl.col("capacity").drop_nulls().last(), pl.col("unconstrained_demand").tail(WEEKS).mean()
    figures = latest.group_by("series_id", "weekday").agg(*usual(""), *usual("revenue_"), *last)
    return _expected_weekdays(loaded).join(figures, on=["series_id", "weekday"], how="left")


def _expected_weekdays(loaded: Loaded) -> pl.DataFrame:
    """A row for each series and weekday that it runs on, from the day `after` which nothing can be known of it."""
    departures, members = loaded.departures, loaded.curves.members
    series, day, today = departures.series, departures.day, day_number(loaded.shard.latest_day)
    status = departures.status(np.arange(len(day)), loaded.origin)
    listed = departures.listings.at(np.arange(len(day)), np.full(len(day), loaded.origin))[0]
    shown = np.where(listed, np.minimum(departures.first_seen, today), departures.first_seen)
    for_good, runs_as = [change for change in loaded.renumberings if _is_for_good(change, departures)], series.copy()
    for change in for_good:  # the timetable may go on under the old number
        is_later = (day > change.days[-1]) & np.isin(weekday(day), weekday(np.array(change.days)))
        runs_as[(runs_as == change.old) & is_later & (departures.first_seen == NEVER)] = change.new
    pattern = Pattern(runs_as, day, np.where(status > Status.UNKNOWN, NEVER, shown), departures.from_log)

    market = np.unique([member.market for member in members], return_inverse=True)[1]
    timetable_end = _latest(market[series[listed]], day[listed], len(members))[market]
    (shown_open,) = np.nonzero((day > today) & (departures.first_seen < NEVER))
    last_snapshots = day[shown_open] - np.isnan(departures.sales[shown_open]).argmin(axis=1)
    reported = _latest(series[shown_open], last_snapshots, len(members))
    found = pattern.at(
        np.arange(len(members)),
        np.where(reported >= today - SILENT_DAYS, reported, today),  # a late feed has missed nothing
        np.where(departures.timetabled_from < NEVER, timetable_end, -NEVER),
    )
    until = np.tile(found.until[:, None], 7)
    for change in for_good:
        moved = change.old, weekday(np.array(change.days))
        until[moved] = np.minimum(until[moved], change.days[0] - 1)
    position, runs_on = np.nonzero(found.weekdays & np.array([[not member.sponsor_only] for member in members]))
    spans = {"after": np.maximum(found.after, loaded.origin)[position], "until": until[position, runs_on]}
    columns = {name: days.astype("datetime64[D]") for name, days in spans.items()}
    return pl.DataFrame({"series_id": loaded.curves.ids[position], "weekday": runs_on.astype(np.int8), **columns})


def _is_for_good(change: Renumbering, departures: Departures) -> bool:
    """Whether the old number has no departure a week or more after the last that changed."""
    under_old = (departures.series == change.old) & (change.stated | (departures.first_seen < NEVER))
    return bool(change.days[-1] + 7 > departures.day[under_old].max(initial=-NEVER))


def _latest(group: np.ndarray, day: np.ndarray, groups: int) -> np.ndarray:
    latest = np.full(groups, -NEVER)
    np.maximum.at(latest, group, day)
    return latest


def series(loaded: Loaded, dependence: Dependence) -> pl.DataFrame:
    """For each series, the lowest id in its `market` and among those that sell the same `seats`."""
    own = [(one.id, one.market, one.inventory) for one in loaded.curves.members if not one.sponsor_only]
    rows = pl.DataFrame(own, ["series_id", "market", "inventory"], orient="row")
    lowest = {name: pl.col("series_id").min().over(name) for name in ("market", "inventory")}
    return rows.select("series_id", market=lowest["market"], seats=lowest["inventory"], **asdict(dependence))
