"""Reading markets' curves and timetables, a shard at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TypeVar

import polars as pl
from joblib import Parallel, delayed
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.sales import curves
from paxcast.data.timetable import departures as timetable
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts import markets
from paxcast.revenue.forecasts.assembly import Loaded, Shard, assemble
from paxcast.revenue.forecasts.markets import Market, Roster
from paxcast_models.booking.curves import HISTORY, Series
from paxcast_models.booking.seasons import day_number
from paxcast_models.calendar import Calendar

In = TypeVar("In")
Out = TypeVar("Out")

SHARD_SERIES = 36
LOOKAHEAD = timedelta(366)  # a timetable's later departures are not forecast until they have sales


@dataclass(frozen=True)
class Network:
    """The series as they stood on a `day`, without their curves: enough to plan the work."""

    day: date
    roster: Roster
    calendar: Calendar
    latest_day: date  # with sales

    def shards(self, wanted: Sequence[Market], as_of: date, days: int = HISTORY) -> list[Shard]:
        """Pack markets, to be read from `days` before the network's own day, and up to `as_of`."""
        packs: list[dict[int, Series]] = []
        for market in wanted:
            if not packs or not _fits(market, packs[-1]):
                packs.append({})
            packs[-1] |= {one.id: one for one in market.members if not (one.sponsor_only and one.id in packs[-1])}
        names, keys = self.roster.names, self.roster.keys
        position = {series_id: n for n, series_id in enumerate(names["series_id"])}
        dates = self.day - timedelta(days), as_of, min(as_of, self.latest_day), day_number(self.day)
        shards = []
        for pack in packs:
            rows = [position[series_id] for series_id in pack]
            shards.append(Shard(list(pack.values()), names[rows], keys[rows], self.calendar, *dates))
        return shards


def _fits(market: Market, pack: dict[int, Series]) -> bool:
    """A series may be offered as a sponsor to several parts of its market, but is in only one of a shard's."""
    has_room = len(pack) + len(market.members) <= SHARD_SERIES
    return has_room and all(pack.get(one.id, one).market == one.market for one in market.members)


def network(conn: Connection, as_of: date) -> Network:
    return Network(as_of, markets.roster(conn, as_of), calendars.load(conn), curves.latest_day(conn) or as_of)


def load(db: Database, shard: Shard) -> Loaded:
    """The connection is held only for the reading."""
    with db.read() as conn:
        found = read(conn, shard)
    return assemble(shard, *found)


def read(conn: Connection, shard: Shard) -> tuple[curves.Curves, pl.DataFrame]:
    """What `assemble` takes."""
    listed = timetable.history(conn, shard.names["service"].unique(), shard.first, shard.as_of + LOOKAHEAD, shard.as_of)
    return curves.read(conn, shard.names["series_id"], shard.first), listed


def each(work: Callable[[In], Out], tasks: Sequence[In]) -> list[Out]:
    """`work` on each task, on every core. Jobs use `Job.map` instead."""
    parallel = Parallel(n_jobs=-1 if len(tasks) > 1 else 1, prefer="threads", batch_size=1)
    return list(parallel(delayed(work)(task) for task in tasks))
