"""Keeping an output's rows current, and reading them.

A job stores the latest day's rows, each series' with a stamp of what they were worked out from. A reader gets the
stored rows, and itself works out any market whose stamp has changed since, so that it never waits for the job.
Each process keeps the markets that it has read.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Connection, delete, select

from paxcast.data.sales import series
from paxcast.platform.jobs.context import Job, JobKind, S, Save
from paxcast.platform.store import bulk, costly, revisions
from paxcast.platform.store.database import Database, lock
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts import context, loading, markets, outputs
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.learning import Fitted
from paxcast.revenue.forecasts.markets import Market, Roster
from paxcast.revenue.forecasts.outputs import NO_EXTRA, Frames, Output, Task
from paxcast.revenue.forecasts.schemas import ForecastFilter
from paxcast.revenue.forecasts.tables import packed_results, result_stamps
from paxcast_models import codec

Stamped = dict[str, tuple[str, pl.DataFrame]]  # by market name

_outputs: dict[str, Output] = {}  # those that have a job, by name, for its shards to find


@dataclass(frozen=True)
class Refresh:
    """Some markets' new results, ready to be stored."""

    output: Output
    used: Context
    roster: Roster
    done: Sequence[Market]
    frames: Frames
    extra: pl.DataFrame


def read(conn: Connection, output: Output, name: str, wanted: ForecastFilter) -> pl.DataFrame:
    """The rows of one of the output's tables that match, with their series' names, by series and date."""
    used = context.asked(conn, wanted)
    roster = markets.roster(conn, used.as_of)
    ids = roster.matching(wanted)
    parts = of_markets(conn, output, name, used, roster.markets(ids))
    if len(ids) == 1:  # what other systems ask for all day, and a slice costs a tenth of a filter
        days, (first, last) = parts[0]["departure_date"].to_numpy(), map(np.datetime64, wanted.span())
        (chosen,) = np.nonzero((parts[0]["series_id"].to_numpy() == ids[0]) & (days >= first) & (days <= last))
        return parts[0].slice(int(chosen[0]) if len(chosen) else 0, len(chosen))
    rows = pl.concat(parts or [_named(output, name, output.schemas[name].to_frame(), roster)], rechunk=True)
    rows = rows.filter(pl.col("series_id").is_in(ids), pl.col("departure_date").is_between(*wanted.span()))
    rank = pl.col("series_id").replace_strict(roster.names["series_id"], np.arange(roster.names.height))
    return rows.sort(rank, maintain_order=True) if len(parts) > 1 else rows


def frame(conn: Connection, output: Output, name: str, used: Context, wanted: Sequence[Market]) -> pl.DataFrame:
    """All that the `wanted` markets have of one frame, market by market."""
    parts = of_markets(conn, output, name, used, wanted)
    return pl.concat(parts or [_named(output, name, output.schemas[name].to_frame(), markets.roster(conn, used.as_of))])


def of_markets(
    conn: Connection, output: Output, name: str, used: Context, wanted: Sequence[Market]
) -> list[pl.DataFrame]:
    extra = output.extra(conn, used.as_of) if output.extra else NO_EXTRA
    stamps = _stamps(output, used, wanted, extra)
    if not used.is_usual:
        found = _work_out(conn, output, used, wanted, extra, asked=tuple(stamps))[name]
        return [found[market.name][1] for market in wanted]

    kept: dict[str, Stamped] = remember(conn, ("results", output.name), None, lambda: defaultdict(dict))
    found = {market.name: kept[name].get(market.name, ("", NO_EXTRA)) for market in wanted}
    if missing := [market for market in wanted if found[market.name][0] != stamps[market.name]]:
        outdated = _outdated(conn, output, missing, stamps)
        current = [market for market in missing if market.name not in outdated]
        stored = _read_stored(conn, output, name, current, markets.roster(conn, used.as_of))
        for market, rows in zip(current, stored, strict=True):
            found[market.name] = kept[name][market.name] = stamps[market.name], rows
        if outdated:
            fresh = _work_out(conn, output, used, list(outdated.values()), extra, asked=(name, *stamps))
            for each, frames in fresh.items():
                kept[each] |= frames
            found |= fresh[name]
    return [found[market.name][1] for market in wanted]


def job(output: Output, settings: type[S], then: Callable[[Connection, Refresh], object] | None = None) -> JobKind[S]:
    """The job that keeps `output` current. `then` does more in the transaction that stores it."""
    _outputs[output.name] = output

    def plan(conn: Connection) -> tuple[Context, list[Market], pl.DataFrame]:
        used = context.of(conn)
        wanted = markets.roster(conn, used.as_of).markets()
        extra = output.extra(conn, used.as_of) if output.extra else NO_EXTRA
        return used, list(_outdated(conn, output, wanted, _stamps(output, used, wanted, extra)).values()), extra

    def is_due(conn: Connection) -> bool:
        used, outdated, _ = plan(conn)
        return bool(outdated or _gone(conn, output, markets.roster(conn, used.as_of)))

    def run(job: Job, _: S) -> Save:
        with job.db.read() as conn:
            used, outdated, extra = plan(conn)
            roster, tasks = markets.roster(conn, used.as_of), _tasks(conn, output, used, outdated, extra)
        parts = job.map(run_task, [(output.name, task) for task in tasks], f"Working out {output.name}", job.progress)
        refresh = Refresh(output, used, roster, outdated, output.joined(parts), extra)

        def save(conn: Connection) -> dict[str, object]:
            store(conn, refresh)
            if then:
                then(conn, refresh)
            return {"as_of": used.as_of, "markets": len(roster.markets()), "changed": len(outdated)}

        return save

    return JobKind(settings, run, is_due)


def run_task(job: Job, named: tuple[str, Task]) -> Frames:
    name, task = named
    job.checkpoint()
    return _outputs[name].run(task, loading.load(job.db, task.shard))


def store(conn: Connection, refresh: Refresh) -> None:
    """Replace the markets' rows, and remove those of series that are gone. Readers see all of it, or none."""
    output, used, done = refresh.output, refresh.used, refresh.done
    lock(conn, f"results {output.name}")
    revisions.bump(conn, f"results {output.name}")  # so that workers look again, should this be an outdated refresh
    stamps = _stamps(output, used, done, refresh.extra)
    stamped = [(output.name, series_id, _digest(stamps[market.name])) for market in done for series_id in market.own]
    replaced = [series_id for _, series_id, _ in stamped] + _gone(conn, output, refresh.roster)

    for name, table in output.tables.items():
        conn.execute(delete(table).where(series.has_id(conn, table.c.series_id, replaced)))
        version = pl.lit(used.model_version, pl.Int64)
        rows = refresh.frames[name].with_columns(as_of=used.as_of, model_version=version)
        bulk.insert(conn, table, rows.sort(table.primary_key.columns.keys()))
    for name in output.packed:
        theirs = series.has_id(conn, packed_results.c.series_id, replaced)
        conn.execute(delete(packed_results).filter_by(name=name).where(theirs))
        parts = zip(done, outputs.by_market(refresh.frames[name], done), strict=True)
        packed = [(name, market.own[0], codec.encode(rows)) for market, rows in parts]
        bulk.insert(conn, packed_results, pl.DataFrame(packed, packed_results.c.keys(), orient="row"))
    theirs = series.has_id(conn, result_stamps.c.series_id, replaced)
    conn.execute(delete(result_stamps).filter_by(output=output.name).where(theirs))
    bulk.insert(conn, result_stamps, pl.DataFrame(stamped, result_stamps.c.keys(), orient="row"))


def _stamps(output: Output, used: Context, wanted: Sequence[Market], extra: pl.DataFrame) -> dict[str, str]:
    """By market name: text that changes with anything that its results depend on."""
    common = used.stamp if output.uses_model else f"{used.day_stamp} {used.model_version}"  # rows name it
    stamps = {market.name: f"{common} {market.stamp}" for market in wanted}
    if extra.height:
        name_of = {series_id: market.name for market in wanted for series_id in market.own}
        for row in extra.sort(extra.columns).iter_rows(named=True):
            if row["series_id"] in name_of:
                stamps[name_of[row["series_id"]]] += repr(row)
    return stamps


def _digest(stamp: str) -> str:
    return hashlib.sha256(stamp.encode()).hexdigest()[:32]


def _outdated(conn: Connection, output: Output, wanted: Sequence[Market], stamps: dict[str, str]) -> dict[str, Market]:
    """By name, the markets whose stored results are missing, or were worked out from something else."""
    theirs = series.has_id(conn, result_stamps.c.series_id, _own(wanted))
    query = select(result_stamps.c.series_id, result_stamps.c.stamp).filter_by(output=output.name).where(theirs)
    stored = dict(zip(*bulk.read_lists(conn, query), strict=True))
    return {one.name: one for one in wanted if set(map(stored.get, one.own)) != {_digest(stamps[one.name])}}


def _gone(conn: Connection, output: Output, roster: Roster) -> list[int]:
    stored = conn.scalars(select(result_stamps.c.series_id).filter_by(output=output.name))
    return [series_id for series_id in stored if series_id not in roster.market_of]


def _own(wanted: Sequence[Market]) -> list[int]:
    return [series_id for market in wanted for series_id in market.own]


def _read_stored(
    conn: Connection, output: Output, name: str, wanted: Sequence[Market], roster: Roster
) -> list[pl.DataFrame]:
    if not wanted:
        return []
    if name in output.packed:
        theirs = series.has_id(conn, packed_results.c.series_id, [market.own[0] for market in wanted])
        query = select(packed_results.c.series_id, packed_results.c.frame).filter_by(name=name).where(theirs)
        packed = dict(zip(*bulk.read_lists(conn, query), strict=True))
        return [codec.decode(packed[market.own[0]], pl.DataFrame) for market in wanted]
    table = output.tables[name]
    columns = select(*table.c[tuple(output.schemas[name].names())])
    rows = bulk.read(conn, columns.where(series.has_id(conn, table.c.series_id, _own(wanted))))
    return outputs.by_market(_named(output, name, rows, roster), wanted)


def _work_out(
    conn: Connection, output: Output, used: Context, wanted: Sequence[Market], extra: pl.DataFrame, asked: object
) -> dict[str, Stamped]:
    """Every frame of the `wanted` markets. A request waits without its connection, once for what it `asked`."""
    roster, stamps = markets.roster(conn, used.as_of), _stamps(output, used, wanted, extra)
    network, fitted = loading.network(conn, used.as_of), _fitted(conn, output, used, wanted)

    def compute(db: Database) -> dict[str, Stamped]:
        tasks = output.tasks(network, wanted, fitted, used.method, used.level, extra)
        made = output.joined(loading.each(lambda task: output.run(task, loading.load(db, task.shard)), tasks))
        split = {name: outputs.by_market(_named(output, name, rows, roster), wanted) for name, rows in made.items()}
        return {
            name: {market.name: (stamps[market.name], rows) for market, rows in zip(wanted, parts, strict=True)}
            for name, parts in split.items()
        }

    name = output.name, used.as_of, used.model_version, used.method, used.level, asked
    return costly.result(conn, name, tuple(stamps.values()), compute, past=not used.is_usual)


def _tasks(
    conn: Connection, output: Output, used: Context, wanted: Sequence[Market], extra: pl.DataFrame
) -> list[Task]:
    network = loading.network(conn, used.as_of)
    return output.tasks(network, wanted, _fitted(conn, output, used, wanted), used.method, used.level, extra)


def _fitted(conn: Connection, output: Output, used: Context, wanted: Sequence[Market]) -> Fitted | None:
    return context.fitted(conn, used) if wanted and output.uses_model else None


def _named(output: Output, name: str, rows: pl.DataFrame, roster: Roster) -> pl.DataFrame:
    """A table's rows with the names that they lack, in order of those names and of its key."""
    if name in output.packed:
        return rows
    names = roster.names.select("series_id", *(column for column in series.NAMES if column not in rows))
    return names.join(
        rows.sort(output.tables[name].primary_key.columns.keys()), "series_id", maintain_order="left_right"
    )
