"""Stored curves and timetable rows, put together as the departures that the forecaster sees. Needs no database."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from paxcast.data.sales import curves as stored
from paxcast.revenue.forecasts import listings
from paxcast.revenue.forecasts.listings import KEY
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
    keys: pl.DataFrame  # the same without case or padding
    calendar: Calendar
    first: date
    as_of: date
    latest_day: date  # with sales in the whole store, up to `as_of`
    first_origin: int  # no earlier forecast will be made: stops and renumberings are as they were known then


@dataclass(frozen=True)
class Loaded:
    """`curves`, `departures` and `timetable` have the same departures in the same order."""

    shard: Shard
    curves: Curves
    departures: Departures
    timetable: pl.DataFrame  # stops, board, alight and frat5: as listed for that day, or else for the nearest
    renumberings: list[Renumbering]
    stop_names: list[str]  # as the timetable spells them

    @property
    def origin(self) -> int:
        return day_number(self.shard.as_of)


def assemble(shard: Shard, found: stored.Curves, timetable: pl.DataFrame) -> Loaded:
    """`found` are the members' curves, and `timetable` is the history of their services up to `as_of`."""
    found = found.known_on(shard.as_of)
    keys = shard.keys.with_columns(
        series=pl.int_range(pl.len()), market=pl.Series([member.market for member in shard.members])
    )
    listed, is_settled = listings.of_members(timetable, shard.names, keys), pl.col("known_from") <= shard.first_origin
    rows, renumberings = _shown(shard, found)
    renumberings += listings.continuations(listed.filter(is_settled), keys)
    rows, listed = listings.inherit(rows, listed, renumberings)
    rows, from_log = _with_unbooked(shard, rows, listed, keys, found.sales.shape[1])
    listed = listed.join(rows.select(*KEY, "departure"), on=KEY).sort("departure", "known_from")

    series, day, source, seen = (rows[name].to_numpy() for name in (*KEY, "source", "first_seen"))
    sales, capacity, fare, revenue, closed = (
        _gather(values, source) for values in (found.sales, found.capacity, found.fare, found.revenue, found.closed)
    )
    assert sales is not None
    _join_curves([sales, capacity, fare, revenue, closed], rows, renumberings)
    _fill_zeros([sales, revenue], rows.filter("from_log"), day_number(shard.latest_day))
    if capacity is not None:
        _assume_capacity(capacity, rows)
    departures = Departures(
        series,
        day,
        sales,
        listings.with_capacity(capacity, listed, sales.shape),
        seen,
        from_log,
        Listings(*(listed[name].to_numpy() for name in ("departure", "known_from", "cancelled"))),
        _renumbered_on(series, day, renumberings),
        rows["inherited"].to_numpy(),
        day_number(shard.latest_day),
    )
    layout = listings.layout(rows, listed.filter(is_settled))
    inventories = zip(shard.members, listings.inventories(listed.filter(is_settled), keys), strict=True)
    curves = Curves(
        [replace(member, inventory=inventory) for member, inventory in inventories],
        series,
        day,
        _without_false_finals(departures, source, shard),
        departures.capacity,
        shard.calendar,
        fare=fare,
        revenue=revenue,
        closed=closed,
        stops=layout.select(pl.col("board").fill_null(0), pl.col("alight").fill_null(1)).to_numpy(),
        frat5=layout["frat5"].to_numpy(),
        scheduled=departures.running,
    )
    stop_names = {stop for stops in timetable["stops_as_spelt"].drop_nulls().unique() for stop in stops.split(">")}
    return Loaded(shard, curves, departures, layout, renumberings, sorted(stop_names))


def _shown(shard: Shard, found: stored.Curves) -> tuple[pl.DataFrame, list[Renumbering]]:
    """The departures that the feed has shown, each with its `source` row in `found`, and their renumberings."""
    day = found.departure_date.astype(np.int64)
    seen = first_seen(day, found.sales, found.from_log)
    rows = [np.flatnonzero((found.series_id == member.id) & (seen != NEVER)) for member in shard.members]
    source = np.concatenate(rows)  # in the members' order, which ids have no part in
    columns = {
        "series": np.arange(len(rows)).repeat([len(own) for own in rows]),
        "day": day[source],
        "source": source,
        "first_seen": seen[source],
        "from_log": found.from_log[source],
        "inherited": np.zeros(len(source), bool),
    }
    return pl.DataFrame(columns), list(find_renumberings(shard.members, rows, day, found.sales, seen))


def _with_unbooked(
    shard: Shard, rows: pl.DataFrame, listed: pl.DataFrame, keys: pl.DataFrame, leads: int
) -> tuple[pl.DataFrame, np.ndarray]:
    """Add the departures that have no curve, and number all. Also gives which series come from booking logs."""
    from_log = np.zeros(keys.height, bool)
    from_log[rows["series"]] = rows["from_log"]  # the last departure has the last word
    unbooked = listings.unbooked(listed, rows, keys.with_columns(from_log=from_log), day_number(shard.as_of))
    added = pl.concat([unbooked, _implied(rows, from_log, leads, shard)]).unique().join(rows, on=KEY, how="anti")
    added = added.with_columns(source=NONE, first_seen=NEVER, from_log=from_log[added["series"]], inherited=False)
    return pl.concat([rows, added], how="vertical_relaxed").sort(KEY).with_row_index("departure"), from_log


def _renumbered_on(series: np.ndarray, day: np.ndarray, renumberings: list[Renumbering]) -> np.ndarray:
    known_from = np.full(len(day), NEVER)
    for change in renumberings:
        changed = (series == change.old) & np.isin(day, change.days)
        since = np.take(change.known_from, np.searchsorted(change.days, day[changed]))
        known_from[changed] = np.minimum(known_from[changed], since)
    return known_from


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


def _join_curves(matrices: list[np.ndarray | None], rows: pl.DataFrame, renumberings: list[Renumbering]) -> None:
    """Begin the curve of each departure that the feed moved to a new number with its snapshots under the old one."""
    for change in (change for change in renumberings if not change.stated):
        moved = rows.filter(~pl.col("from_log"), pl.col("day").is_in(change.days))
        both = moved.filter(series=change.new).join(moved.filter(series=change.old), on="day", suffix="_old")
        new, old = both["departure"].to_numpy(), both["departure_old"].to_numpy()
        first_lead = (both["day"] - both["first_seen"]).to_numpy()[:, None]
        for values in (values for values in matrices if values is not None):
            values[new] = np.where(np.arange(values.shape[1]) > first_lead, values[old], values[new])


def _fill_zeros(matrices: list[np.ndarray | None], logged: pl.DataFrame, latest_day: int) -> None:
    """Give the `logged` departures zeros from their series' longest lead until their first booking, and no earlier.

    How far back the stored zeros go depends on bookings that may have come later.
    """
    first_booked = pl.col("day") - pl.col("first_seen")
    leads_of = logged.select("day", first=first_booked, longest=first_booked.max().over("series"))
    (day, first, longest), departure = leads_of.to_numpy().T[:, :, None], logged["departure"].to_numpy()
    for values in (values for values in matrices if values is not None):
        leads = np.arange(values.shape[1])
        zero = np.where((leads <= longest) & (day - leads <= latest_day), 0, np.nan)
        values[departure] = np.where(leads > first, zero, values[departure])


def _assume_capacity(capacity: np.ndarray, rows: pl.DataFrame) -> None:
    """Give the departures that have no curve the seats last stated for the one before them on their weekday."""
    is_added = rows["source"].to_numpy() == NONE
    if is_added.any():
        stated = pl.Series(capacity[np.arange(len(capacity)), np.isnan(capacity).argmin(axis=1)], nan_to_null=True)
        seats = pl.col("seats").replace(0, None).forward_fill().over("series", pl.col("day") % 7)
        capacity[is_added] = rows.with_columns(seats=stated).select(seats).to_numpy()[is_added]


def _without_false_finals(departures: Departures, source: np.ndarray, shard: Shard) -> np.ndarray:
    """The sales, with no final for departures that never ran: there is nothing to learn from those."""
    departed = np.flatnonzero(departures.day <= day_number(shard.as_of))
    status = departures.status(departed, np.maximum(departures.day[departed], shard.first_origin))
    cancelled = departed[np.isin(status, [Status.CANCELLED, Status.NO_SEATS, Status.EMPTIED])]
    if not len(cancelled):
        return departures.sales
    sales = departures.sales.copy()
    sales[cancelled, 0] = sales[departures.inherited & np.isin(source, source[cancelled]), 0] = np.nan
    return sales
