"""Series grouped into markets, and markets into shards: the units in which curves are read and forecast.

A market's forecasts depend on no other market's curves, but for named lenders. So it makes no difference how markets
are packed into shards, or which worker takes which.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
import sqlalchemy as sa
from joblib import Parallel, delayed

from paxcast.data.calendars import service as calendars
from paxcast.data.sales import curves as stored
from paxcast.data.sales import series, tables
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts.tables import lenders
from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.seasons import day_number
from paxcast_models.calendar import Calendar

T = TypeVar("T")

MARKET_SERIES = 60  # a larger market is dealt into parts
SHARD_SERIES = 36


@dataclass(frozen=True)
class Market:
    """The series between two places, either way, and as guests the lenders that they name elsewhere."""

    name: str
    members: list[Series]
    starts: list[int]  # the first departure day of each of its own series, in order
    stamp: str  # changes with any member's curves


@dataclass(frozen=True)
class Roster:
    """Every series, as things stood on one day."""

    names: pl.DataFrame  # series_id, the four names and a `label` of them all, sorted by name
    market_of: dict[int, Market]  # by series id

    def matching(self, wanted: SeriesFilter) -> list[int]:
        """The ids of the series with these names, found without asking the database."""
        given = [(name, value) for name in series.NAMES if (value := getattr(wanted, name)) is not None]
        found = sorted((self._index.get((name, series.fold(value)), set()) for name, value in given), key=len)
        return list(set.intersection(*found) if found else self.market_of)

    @cached_property
    def _index(self) -> dict[tuple[str, str], set[int]]:
        index = defaultdict(set)
        for name in series.NAMES:
            for series_id, value in self.names.select("series_id", name).iter_rows():
                index[name, series.fold(value)].add(series_id)
        return index

    def markets(self, series_ids: Iterable[int] | None = None) -> list[Market]:
        """The markets of these series, or all, in order of name."""
        found = self.market_of.values() if series_ids is None else [self.market_of[n] for n in series_ids]
        return sorted({market.name: market for market in found}.values(), key=lambda market: market.name)


@dataclass(frozen=True)
class Shard:
    """Whole markets, with their departures from `first` on as they were known at `as_of`."""

    members: list[Series]
    calendar: Calendar
    first: date
    as_of: date


def stamp(conn: sa.Connection) -> str:
    """Text that changes with any market."""
    return revisions.stamp(conn, "sales", "lenders")


def roster(conn: sa.Connection, as_of: date) -> Roster:
    def group() -> Roster:
        return _group(remember(conn, "series and lenders", stamp(conn), lambda: _read_series(conn)), as_of)

    return remember(conn, "roster", (stamp(conn), as_of), group)


def shards(conn: sa.Connection, markets: Sequence[Market], as_of: date, days: int) -> list[Shard]:
    """Pack `markets`, to be read from `days` before `as_of`."""
    packs: list[dict[int, Series]] = []
    for market in markets:
        if not packs or len(packs[-1]) + len(market.members) > SHARD_SERIES:
            packs.append({})
        packs[-1] |= {
            member.id: member for member in market.members if not (member.sponsor_only and member.id in packs[-1])
        }
    calendar, first = calendars.load(conn), as_of - timedelta(days)
    return [Shard(list(pack.values()), calendar, first, as_of) for pack in packs]


def load(conn: sa.Connection, shard: Shard) -> Curves:
    return _arrange(shard, _read_curves(conn, shard))


def each(conn: sa.Connection, parts: Sequence[Shard], work: Callable[[Curves], T]) -> list[T]:
    """`work` on each shard's curves, from one snapshot of the store and on every core. Jobs use `Job.map` instead."""

    def run(shard: Shard, found: stored.Curves) -> T:
        return work(_arrange(shard, found))

    parallel = Parallel(n_jobs=-1 if len(parts) > 1 else 1, prefer="threads", batch_size=1, pre_dispatch="n_jobs")
    return list(parallel(delayed(run)(shard, _read_curves(conn, shard)) for shard in parts))


def _read_curves(conn: sa.Connection, shard: Shard) -> stored.Curves:
    return stored.read(conn, [member.id for member in shard.members], shard.first)


def _arrange(shard: Shard, found: stored.Curves) -> Curves:
    """Put the series in the shard's order, which ids have no part in, and forget all that came after `as_of`."""
    ids = np.array([member.id for member in shard.members], int)
    by_id = ids.argsort()
    position = by_id[ids[by_id].searchsorted(found.series_id)]
    day = found.departure_date.astype(np.int64)
    ahead = np.flatnonzero(day > day_number(shard.as_of))
    unseen = day[ahead, None] - np.arange(found.sales.shape[1]) > day_number(shard.as_of)
    for values in (found.sales, found.capacity):
        if values is not None:
            values[ahead] = np.where(unseen, np.nan, values[ahead])
    order = position.argsort(kind="stable")
    capacity = None if found.capacity is None else found.capacity[order]
    return Curves(shard.members, position[order], day[order], found.sales[order], capacity, shard.calendar)


def _read_series(conn: sa.Connection) -> pl.DataFrame:
    row, curve = tables.series.c, tables.curves.c
    start = sa.select(sa.func.min(curve.departure_date)).where(curve.series_id == row.id).scalar_subquery()
    columns = (row.id.label("series_id"), row.key, row.revision, *(row[name] for name in series.NAMES))
    select = sa.select(*columns, lenders.c.lender_id, start.label("start"))
    found = bulk.read(conn, select.outerjoin_from(tables.series, lenders, lenders.c.series_id == row.id))
    return found.drop_nulls("start").sort("start", "key")


def _group(known: pl.DataFrame, as_of: date) -> Roster:
    by_places: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in known.iter_rows(named=True):
        by_places[" - ".join(sorted([series.fold(row["origin"]), series.fold(row["destination"])]))].append(row)
    members: dict[int, Series] = {}
    by_market: dict[str, list[Series]] = defaultdict(list)
    for places, rows in by_places.items():
        # Series that start later come last, and so leave the others where they are.
        parts = max(sum(row["start"] <= as_of for row in rows) - 1, 0) // MARKET_SERIES + 1
        for rank, row in enumerate(rows):
            name, route, cabin = f"{places}\t{rank % parts}", series.fold(row["origin"]), series.fold(row["cabin"])
            members[row["series_id"]] = Series(row["series_id"], name, route, cabin, row["lender_id"])
            by_market[name].append(members[row["series_id"]])

    revision = dict(known.select("series_id", "revision").iter_rows())
    start = dict(known.select("series_id", pl.col("start").cast(pl.Int32)).iter_rows())
    market_of: dict[int, Market] = {}
    for name, own in by_market.items():
        named = {member.sponsor: members[member.sponsor] for member in own if member.sponsor in members}
        present = own + [replace(lender, sponsor_only=True) for lender in named.values() if lender.market != name]
        state = repr([(member.id, member.sponsor, revision[member.id]) for member in present])
        market = Market(
            name, present, [start[member.id] for member in own], hashlib.sha256(state.encode()).hexdigest()[:16]
        )
        market_of |= {member.id: market for member in own}
    label = pl.concat_str(pl.col(series.NAMES).replace("", None), separator=" ", ignore_nulls=True)
    names = known.sort(series.NAMES).select("series_id", *series.NAMES, label=label)
    return Roster(names, market_of)
