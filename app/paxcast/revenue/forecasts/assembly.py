"""Stored curves and timetable rows, put together as the departures that the forecaster sees. Needs no database."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from paxcast.data.sales import curves as stored
from paxcast.revenue.forecasts import listings
from paxcast.revenue.forecasts.listings import KEY
from paxcast.revenue.forecasts.markets import series_keys
from paxcast_models.booking.curves import NONE, Curves, Series
from paxcast_models.booking.departures import Departures, Listings, Status, first_seen
from paxcast_models.booking.pattern import NEVER, Pattern
from paxcast_models.booking.renumbering import Renumbering, find_renumberings
from paxcast_models.booking.seasons import day_number
from paxcast_models.calendar import Calendar


@dataclass(frozen=True)
class Shard:
    """Whole markets, with their departures from `first` on as they were known at `as_of`."""

    members: list[Series]
    names: pl.DataFrame  # of the members, in order: series_id, the names and a `label`
    calendar: Calendar
    first: date
    as_of: date
    latest_day: date  # with sales in the whole store, up to `as_of`
    first_origin: date  # no earlier forecast will be made: stops and renumberings are as they were known then


@dataclass(frozen=True)
class Loaded:
    """`curves`, `departures` and `timetable` have the same departures in the same order."""

    shard: Shard
    curves: Curves
    departures: Departures
    timetable: pl.DataFrame  # stops, board, alight and frat5: as listed for that day, or else for the nearest
    renumberings: list[Renumbering]

    @property
    def origin(self) -> int:
        return day_number(self.shard.as_of)


def assemble(shard: Shard, found: stored.Curves, timetable: pl.DataFrame) -> Loaded:
    """`found` are the members' curves, and `timetable` is the history of their services up to `as_of`."""
    found, today = found.known_on(shard.as_of), day_number(shard.as_of)
    keys = series_keys(shard.names).with_columns(
        series=pl.int_range(pl.len()), market=pl.Series([member.market for member in shard.members])
    )
    listed = listings.of_members(timetable, shard.names, keys)
    is_settled = pl.col("known_from") <= day_number(shard.first_origin)
    renumberings = listings.continuations(listed.filter(is_settled), keys)
    rows, listed = listings.inherit(_shown(found, keys), listed, renumberings)
    from_log = np.zeros(keys.height, bool)
    from_log[rows["series"]] = rows["from_log"]  # the last departure has the last word
    unbooked = listings.unbooked(listed, rows, keys.with_columns(from_log=from_log), today)
    rows = pl.concat([rows, unbooked, _implied(rows, from_log, found.sales.shape[1], shard)], how="diagonal")
    rows = rows.unique(KEY, keep="first").sort(KEY).with_row_index("departure")

    series, day, source = (rows[name].fill_null(NONE).to_numpy() for name in (*KEY, "source"))
    seen, inherited = rows["first_seen"].fill_null(NEVER).to_numpy(), rows["inherited"].fill_null(False).to_numpy()
    sales, capacity, fare, revenue, closed = (
        _gather(values, source) for values in (found.sales, found.capacity, found.fare, found.revenue, found.closed)
    )
    assert sales is not None
    logged = np.where(source == NONE, from_log[series], rows["from_log"].fill_null(False))
    _fill_zeros([sales, revenue], np.flatnonzero(logged), series, day, seen, day_number(shard.latest_day))
    listed = listed.join(rows.select(*KEY, "departure"), on=KEY).sort("departure", "known_from")
    capacity = listings.with_capacity(capacity, listed, sales.shape)

    renumbered_on = np.full(len(day), NEVER)
    noticed = list(find_renumberings(shard.members, series, day, sales, seen))
    for change in (renumberings := noticed + renumberings):
        changed = (series == change.old) & (day >= change.first_day) & (day <= change.last_day)
        renumbered_on[changed] = np.minimum(renumbered_on[changed], change.known_from)
    said = Listings(*(listed[name].to_numpy() for name in ("departure", "known_from", "cancelled")))
    latest = day_number(shard.latest_day)
    departures = Departures(series, day, sales, capacity, seen, from_log, said, renumbered_on, inherited, latest)

    layout, predecessor = listings.layout(rows, listed.filter(is_settled)), {one.new: one.old for one in noticed}
    inventories = listings.inventories(listed.filter(is_settled), keys)
    members = [
        replace(member, inventory=inventory, sponsor=member.sponsor or _id(shard, predecessor.get(position)))
        for position, (member, inventory) in enumerate(zip(shard.members, inventories, strict=True))
    ]
    curves = Curves(
        members,
        series,
        day,
        _without_false_finals(departures, source, shard),
        capacity,
        shard.calendar,
        fare=fare,
        revenue=revenue,
        closed=closed,
        stops=layout.select(pl.col("board").fill_null(0), pl.col("alight").fill_null(1)).to_numpy(),
        frat5=layout["frat5"].to_numpy(),
        scheduled=departures.running,
    )
    return Loaded(shard, curves, departures, layout, renumberings)


def _id(shard: Shard, position: int | None) -> int | None:
    return None if position is None else shard.members[position].id


def _shown(found: stored.Curves, keys: pl.DataFrame) -> pl.DataFrame:
    """The departures that the feed has shown, each with its `source` row in `found`. Ids have no part in the order."""
    day = found.departure_date.astype(np.int64)
    columns = {
        "series": pl.Series(found.series_id).replace_strict(keys["series_id"], keys["series"], return_dtype=pl.Int64),
        "day": day,
        "source": np.arange(len(day)),
        "first_seen": first_seen(day, found.sales, found.from_log),
        "from_log": found.from_log,
        "inherited": np.zeros(len(day), bool),
    }
    return pl.DataFrame(columns).filter(pl.col("first_seen") != NEVER).sort(KEY)


def _implied(rows: pl.DataFrame, from_log: np.ndarray, leads: int, shard: Shard) -> pl.DataFrame:
    """The open departures that the running patterns of booking logs imply."""
    logged, days = np.flatnonzero(from_log), day_number(shard.as_of) + np.arange(1, leads)
    candidates = pl.DataFrame({"series": logged.repeat(len(days)), "day": np.tile(days, len(logged))})
    if candidates.is_empty():
        return candidates
    pattern = Pattern(rows["series"].to_numpy(), rows["day"].to_numpy(), rows["first_seen"].to_numpy(), from_log)
    origin = np.full(candidates.height, day_number(shard.latest_day))
    return candidates.filter(pattern.implies(candidates["series"].to_numpy(), candidates["day"].to_numpy(), origin))


def _gather(values: np.ndarray | None, source: np.ndarray) -> np.ndarray | None:
    """The `source` rows of `values`, and NaN for NONE."""
    if values is None:
        return None
    gathered = values[source] if len(values) else np.empty((len(source), values.shape[1]), np.float32)
    gathered[source == NONE] = np.nan
    return np.asarray(gathered)


def _fill_zeros(
    matrices: list[np.ndarray | None],
    logged: np.ndarray,
    series: np.ndarray,
    day: np.ndarray,
    seen: np.ndarray,
    latest: int,
) -> None:
    """Give the `logged` departures zeros from their series' longest lead until their first booking, and no earlier.

    How far back the stored zeros go depends on bookings that may have come later.
    """
    series, day, first_booked = series[logged], day[logged, None], (day - seen)[logged]
    longest = np.zeros(series.max(initial=0) + 1, int)
    np.maximum.at(longest, series, first_booked)
    for values in (values for values in matrices if values is not None):
        leads = np.arange(values.shape[1])
        zero = np.where((leads <= longest[series, None]) & (day - leads <= latest), 0, np.nan)
        values[logged] = np.where(leads > first_booked[:, None], zero, values[logged])


def _without_false_finals(departures: Departures, source: np.ndarray, shard: Shard) -> np.ndarray:
    """The sales, with no final for departures that never ran: there is nothing to learn from those."""
    departed = np.flatnonzero(departures.day <= day_number(shard.as_of))
    status = departures.status(departed, np.maximum(departures.day[departed], day_number(shard.first_origin)))
    cancelled = departed[np.isin(status, [Status.CANCELLED, Status.NO_SEATS, Status.EMPTIED])]
    if not len(cancelled):
        return departures.sales
    sales = departures.sales.copy()
    sales[cancelled, 0] = sales[departures.inherited & np.isin(source, source[cancelled]), 0] = np.nan
    return sales
