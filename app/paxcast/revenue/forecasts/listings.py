"""What the timetable says of each series' departures.

Frames here have a `series`, which is a position among a shard's members, and a `day`, which is a day number.
"""

import numpy as np
import polars as pl

from paxcast.data.timetable import departures as timetable
from paxcast_models.booking.renumbering import Renumbering

KEY = ["series", "day"]
DORMANT = 90  # days: a series that has not been sold for this much longer than its service is no longer offered

_LISTED = pl.Schema(
    dict.fromkeys([*KEY, "known_from", "board", "alight"], pl.Int64())
    | {"cancelled": pl.Boolean(), "capacity": pl.Float64(), "frat5": pl.Float64(), "stops": pl.List(pl.String)}
    | {"continues_key": pl.String(), "timetable_cabin": pl.String(), "skipped": pl.Boolean()}
)
_PRODUCT = ["origin", "destination", "cabin", "fare_class"]
_HAS_STOPS = pl.col("board").is_not_null()


def of_members(history: pl.DataFrame, names: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """A row for each series, day and `known_from`.

    A pair that the train serves at other times is `skipped`, and so cancelled, on a day when it lacks those stops.
    """
    if history.is_empty():
        return _LISTED.to_frame()
    rows = timetable.of_series(history, names).join(keys.select("series_id", "series"), on="series_id")
    cancelled = pl.col("status") == "cancelled"
    served_from = pl.col("known_from").filter(_HAS_STOPS).min().over("series")
    skipped = pl.col("stops").is_not_null() & ~_HAS_STOPS & (pl.col("known_from") >= served_from).fill_null(False)
    rows = rows.with_columns(skipped=skipped & ~cancelled, cancelled=cancelled | skipped)
    is_served = _HAS_STOPS | ~_HAS_STOPS.any().over("service_key", "departure_date", "known_from")
    rows = rows.filter(is_served | pl.col("cancelled")).with_columns(day="departure_date")
    return rows.select(_LISTED.names()).cast(_LISTED)


def continuations(listed: pl.DataFrame, keys: pl.DataFrame) -> list[Renumbering]:
    """The renumberings that the timetable states."""
    spans = (
        listed.drop_nulls("continues_key")
        .group_by("series", "continues_key")
        .agg(pl.col("known_from").min(), days=pl.col("day").unique().sort())
    )
    pairs = (
        spans.join(keys.select("series", *_PRODUCT), on="series")
        .join(keys.select(*_PRODUCT, old="series", continues_key="service"), on=["continues_key", *_PRODUCT])
        .filter(pl.col("old") != pl.col("series"))
        .sort("series", "old")
    )
    changes = pairs.select("old", "series", "days", "known_from").rows()
    return [Renumbering(old, new, days, [since] * len(days), stated=True) for old, new, days, since in changes]


def inherit(
    rows: pl.DataFrame, listed: pl.DataFrame, renumberings: list[Renumbering]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give each new number the old one's history, and the curves and listings of its days that only the old has."""
    for change in sorted(renumberings, key=lambda change: change.days[0]):
        is_old, is_history = pl.col("series") == change.old, pl.col("day") < change.days[0]
        as_new = pl.lit(change.new, pl.Int64).alias("series")
        taken = rows.filter(is_old, is_history | pl.col("day").is_in(change.days))
        rows = pl.concat([rows, taken.with_columns(as_new, inherited=is_history).join(rows, on=KEY, how="anti")])
        since = pl.col("day").replace_strict(change.days, change.known_from, default=None, return_dtype=pl.Int64)
        moved = listed.filter(is_old, since.is_not_null(), ~pl.col("cancelled")).sort("known_from")
        moved = moved.with_columns(known_from=pl.max_horizontal("known_from", since))
        moved = moved.unique(["day", "known_from"], keep="last", maintain_order=True)
        earlier = pl.concat([listed.filter(is_old, is_history), moved]).with_columns(as_new)
        listed = pl.concat([listed, earlier.join(listed, on=KEY, how="anti")])
    return rows.sort(KEY), listed


def unbooked(listed: pl.DataFrame, rows: pl.DataFrame, keys: pl.DataFrame, today: int) -> pl.DataFrame:
    """The listed departures to add if they have no curve: open ones, and those that a booking log shows left empty."""
    first, last = pl.col("first"), pl.col("last")
    spans = rows.group_by("series").agg(first=pl.col("day").min(), last=pl.col("day").max())
    offered = (
        keys.join(spans, on="series", how="left")
        .with_columns(log_end=last.max().over("market"), last_of_service=last.max().over("service", "cabin"))
        .filter(pl.col("last_of_service").is_null() | (last >= pl.col("last_of_service") - DORMANT))
    )
    left_empty = pl.col("from_log") & pl.col("day").is_between(first, "log_end")
    served = listed.remove("skipped").select(KEY)
    return served.join(offered, on="series").filter((pl.col("day") > today) | left_empty).select(KEY)


def with_capacity(capacity: np.ndarray | None, listed: pl.DataFrame, shape: tuple[int, ...]) -> np.ndarray | None:
    """The snapshots' `capacity` (departures, leads), under the timetable's from the day on which that was known."""
    stated = listed.drop_nulls("capacity")
    if stated.is_empty():
        return capacity
    capacity = np.full(shape, np.nan, np.float32) if capacity is None else capacity
    versions = stated.with_columns(version=pl.int_range(pl.len()).over("departure")).sort("version")
    for version in versions.partition_by("version"):
        departure, notice = version["departure"].to_numpy(), (version["day"] - version["known_from"]).to_numpy()
        is_known = np.arange(shape[1]) <= notice[:, None]
        capacity[departure] = np.where(is_known, version["capacity"].to_numpy()[:, None], capacity[departure])
    return capacity


def layout(rows: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """For each of `rows`: stops, board, alight and frat5, as last listed for that day, or else for the nearest."""
    latest = listed.unique("departure", keep="last", maintain_order=True)
    found = rows.select(KEY)
    for given in (latest.filter(_HAS_STOPS).select(*KEY, "stops", "board", "alight"), latest.select(*KEY, "frat5")):
        found = found.join_asof(given, on="day", by="series", strategy="nearest", check_sortedness=False)
    return found.drop(KEY)


def inventories(listed: pl.DataFrame, keys: pl.DataFrame) -> list[str]:
    """For each series, a name for the seats that it sells. Fare classes share them, as do the pairs of a line."""
    for_whole_train = (pl.col("timetable_cabin") == "").filter(pl.col("capacity").is_not_null())
    sharing = listed.group_by("series").agg(
        pairs_share=_HAS_STOPS.any(), cabins_share=for_whole_train.any() & for_whole_train.all()
    )
    parts = [
        pl.col("service"),
        pl.when("pairs_share").then(pl.lit("")).otherwise(pl.format("{}>{}", "origin", "destination")),
        pl.when("cabins_share").then(pl.lit("")).otherwise("cabin"),
    ]
    found = keys.join(sharing, on="series", how="left", maintain_order="left")
    return found.select(pl.concat_str(parts, separator="\t")).to_series().to_list()
