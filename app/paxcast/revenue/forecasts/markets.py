"""Series grouped into markets: the unit in which curves are read and forecast.

Series that share seats are in one market, and a market's forecasts depend on no curves but its members'. So it makes
no difference which markets are worked on together, or by which worker.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import curves, series, tables
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.data.timetable import departures as timetable
from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts.tables import sponsors
from paxcast_models.booking.curves import Series
from paxcast_models.booking.pattern import NEVER
from paxcast_models.booking.seasons import day_number

MARKET_SERIES = 60  # a larger market is dealt into parts
ESTABLISHED = timedelta(42)  # six weekly departures: a service that is younger may have to borrow its history

Row = dict[str, Any]


@dataclass(frozen=True)
class Market:
    """The services between two places, either way, with the series from elsewhere whose history they may use."""

    name: str
    members: list[Series]
    own: list[int]  # the ids of the members that are forecast here
    starts: list[int]  # the first departure day of each of those
    stamp: str  # changes with any member's curves or timetable


@dataclass(frozen=True)
class Roster:
    """Every series, as things stood on one day."""

    names: pl.DataFrame  # series_id, the names and a `label` of them all, sorted by name
    market_of: dict[int, Market]  # by series id

    @classmethod
    def of(cls, known: pl.DataFrame, services: pl.DataFrame, as_of: date) -> "Roster":
        """`known` has series_id, the names, revision, sponsor_id and the `start` of departures, null without sales.

        `services` has the timetable's service_key, stops, continues_key and known_from.
        """
        start = pl.col("start").cast(pl.Int32).fill_null(NEVER)
        folded = series_keys(known).with_columns(known.select("revision", "sponsor_id", start))
        rows = folded.sort("start", *series.NAMES).to_dicts()
        found = _group(rows, services.filter(pl.col("known_from") <= as_of), day_number(as_of - ESTABLISHED))
        label = pl.concat_str(pl.col(series.NAMES).replace("", None), separator=" ", ignore_nulls=True)
        names = known.sort(series.NAMES).select("series_id", *series.NAMES, label=label)
        return cls(names, {series_id: market for market in found for series_id in market.own})

    def matching(self, wanted: SeriesFilter) -> list[int]:
        """The ids of the series with these names, and this `series_id` if there is one. To name none is an error."""
        given = wanted.given_names.items()
        found = sorted((self._index.get((name, series.fold(value)), set()) for name, value in given), key=len)
        ids = set.intersection(*found) if found else self.market_of.keys()
        if given and not ids:
            raise series.no_such(self.names, wanted)
        if (series_id := getattr(wanted, "series_id", None)) is None:
            return list(ids)
        if series_id not in ids:
            raise NotFound("There is no such series.", field="series_id")
        return [series_id]

    def only(self, wanted: SeriesFilter) -> int:
        """The id of the one series that is meant."""
        ids = self.matching(wanted)
        if len(ids) != 1:
            raise Invalid(
                f"{len(ids):,} series match. Give the service, origin, destination, cabin and fare class of one."
            )
        return ids[0]

    def markets(self, series_ids: Iterable[int] | None = None) -> list[Market]:
        """The markets of these series, or all, in order of name."""
        found = self.market_of.values() if series_ids is None else [self.market_of[n] for n in series_ids]
        return sorted({market.name: market for market in found}.values(), key=lambda market: market.name)

    @cached_property
    def keys(self) -> pl.DataFrame:
        return series_keys(self.names)

    @cached_property
    def _index(self) -> dict[tuple[str, str], set[int]]:
        index = defaultdict(set)
        for row in self.keys.iter_rows(named=True):
            for name in series.NAMES:
                index[name, row[name]].add(row["series_id"])
        return index


def series_keys(names: pl.DataFrame) -> pl.DataFrame:
    """`series_id` and the names, without case or padding."""
    return names.select("series_id", *(series.folded(names[name]) for name in series.NAMES))


def stamp(conn: sa.Connection) -> str:
    """Text that changes with any market."""
    return revisions.stamp(conn, "sales", "sponsors")


def roster(conn: sa.Connection, as_of: date) -> Roster:
    def group() -> Roster:
        return Roster.of(_read_series(conn), timetable.services(conn), as_of)

    return remember(conn, ("roster", as_of == curves.latest_day(conn)), (stamp(conn), as_of), group)


def _read_series(conn: sa.Connection) -> pl.DataFrame:
    row, curve = tables.series.c, tables.curves.c
    start = sa.select(sa.func.min(curve.departure_date)).where(curve.series_id == row.id).scalar_subquery()
    columns = (row.id.label("series_id"), row.revision, *(row[name] for name in series.NAMES))
    select = sa.select(*columns, sponsors.c.sponsor_id, start.label("start"))
    found = bulk.read(conn, select.outerjoin_from(tables.series, sponsors, sponsors.c.series_id == row.id))
    unsold = timetable.unsold_series(conn)["series_id"].to_list()
    return found.filter(pl.col("start").is_not_null() | pl.col("series_id").is_in(unsold))


def _group(rows: list[Row], services: pl.DataFrame, established_by: int) -> list[Market]:
    """`rows` are series with folded names, in order of `start`."""
    ends = _ends_of_lines(rows, services)
    by_places: dict[str, dict[object, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        places = " - ".join(sorted(ends.get(row["service"], (row["origin"], row["destination"]))))
        by_places[places][row["service"] or (row["origin"], row["cabin"])].append(row)
    parts = {
        f"{places}\t{number}": part
        for places, by_service in by_places.items()
        for number, part in enumerate(_deal(list(by_service.values()), established_by))
    }
    members = {row["series_id"]: _member(row, name) for name, (own, _) in parts.items() for row in own}
    revision, elsewhere = {row["series_id"]: row["revision"] for row in rows}, _history_elsewhere(rows, services)

    markets = []
    for name, (own, offered) in parts.items():
        present = {row["series_id"]: members[row["series_id"]] for row in own}
        present |= {row["series_id"]: replace(_member(row, name), sponsor_only=True) for row in offered}
        for other in (other for row in own for other in elsewhere[row["series_id"]] if other in members):
            present.setdefault(other, replace(members[other], sponsor_only=True))
        state = repr([(member.id, member.sponsor, revision[member.id]) for member in present.values()])
        ids, starts = [row["series_id"] for row in own], [row["start"] for row in own]
        markets.append(Market(name, list(present.values()), ids, starts, hashlib.sha256(state.encode()).hexdigest()))
    return markets


def _ends_of_lines(rows: list[Row], services: pl.DataFrame) -> dict[str, tuple[str, str]]:
    """The two ends of each service that stops on the way.

    One that has no stops, but sells several pairs of such a line and no others, goes with it: it may be its new number.
    """
    lines = services.filter(pl.col("stops").list.len() > 2).sort(pl.col("stops").list.len(), "stops")
    ends = {service: (stops[0], stops[-1]) for service, stops in lines.select("service_key", "stops").iter_rows()}
    pairs = defaultdict(set)
    for row in rows:
        pairs[row["service"]].add((row["origin"], row["destination"]))
    by_pairs = {frozenset(pairs[line]): ends[line] for line in sorted(ends, key=lambda line: (len(pairs[line]), line))}
    for service, sold in pairs.items():
        if service and service not in ends and len(sold) > 1:
            shortest = next((found for offered, found in by_pairs.items() if sold <= offered), None)
            ends |= {service: shortest} if shortest else {}
    return ends


def _deal(services: list[list[Row]], established_by: int) -> list[tuple[list[Row], list[Row]]]:
    """Whole services in parts, each with the series of the first part that are offered to it as sponsors.

    Services that start later come last, and so leave the others where they are. Once a part is twice its usual size,
    young services go to parts of their own, so that their cost grows with their number and not with its square.
    """
    established = [service for service in services if service[0]["start"] <= established_by]
    count = max(min(math.ceil(sum(map(len, established)) / MARKET_SERIES), len(established)), 1)
    parts: list[list[Row]] = [[] for _ in range(count)]
    overflow: list[list[Row]] = []
    for rank, service in enumerate(services):
        if rank < len(established) or len(parts[rank % count]) < 2 * MARKET_SERIES:
            parts[rank % count] += service
        elif overflow and len(overflow[-1]) < MARKET_SERIES:
            overflow[-1] += service
        else:
            overflow.append(list(service))
    offered = parts[0][: max(MARKET_SERIES, len(services[0]))]
    return [(part, []) for part in parts] + [(part, offered) for part in overflow]


def _member(row: Row, market: str) -> Series:
    route = f"{row['origin']}>{row['destination']}"
    names = {name: row[name] for name in ("cabin", "fare_class", "service")}
    return Series(row["series_id"], market, route, sponsor=row["sponsor_id"], **names)


def _history_elsewhere(rows: list[Row], services: pl.DataFrame) -> dict[int, list[Any]]:
    """For each series, its named sponsor and the same series under its service's earlier numbers, or Nones."""
    earlier = dict(services.drop_nulls("continues_key").sort("known_from")["service_key", "continues_key"].iter_rows())
    by_names = {tuple(row[name] for name in series.NAMES): row["series_id"] for row in rows}
    found = {}
    for row in rows:
        numbers = [row["service"]]
        while (number := earlier.get(numbers[-1])) and number not in numbers:
            numbers.append(number)
        rest = [row[name] for name in series.NAMES[1:]]
        found[row["series_id"]] = [row["sponsor_id"], *(by_names.get((number, *rest)) for number in numbers[1:])]
    return found
