"""The table of open departures' forecasts, worked out a market at a time and kept until that market changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from sqlalchemy import Connection, select

from paxcast.data.sales.series import TRIP_NAMES
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.store import derived
from paxcast.platform.store.memory import remember
from paxcast.platform.store.tables import derived_frames
from paxcast.revenue.forecasts import context, markets
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.markets import Market, Roster, Shard
from paxcast.revenue.forecasts.schemas import LEVEL, Forecast, RefreshForecasts
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.methods import AUTO
from paxcast_models.booking.outlook import SCHEMA, outlook
from paxcast_models.booking.seasons import day_number
from paxcast_models.booking.sponsors import THIN

COLUMNS = [name for name in Forecast.model_fields if not name.startswith("override")]
ORDER = [*TRIP_NAMES, "departure_date"]

_ROWS, _MARKETS = "forecast rows", "forecast markets"  # kept together: rows, and the stamps of the markets in them
_FEW_MARKETS = 4


@dataclass(frozen=True)
class Variant:
    """One way of asking. The default one is kept in the store, for every process to use."""

    context: Context
    method: str = AUTO
    level: float = LEVEL

    @property
    def stamp(self) -> str:
        return f"{self.context.stamp} {self.method} {self.level}"


@dataclass(frozen=True)
class Task:
    shard: Shard
    forecaster: Forecaster


def stamp(conn: Connection, variant: Variant) -> str:
    """Text that changes whenever any row of the variant may have."""
    return f"{variant.stamp} {markets.stamp(conn)}"


def everything(conn: Connection) -> pl.DataFrame:
    """The default variant."""
    variant = Variant(context.of(conn))
    roster = markets.roster(conn, variant.context.as_of)
    return remember(conn, "open departures", stamp(conn, variant), lambda: _rows(conn, variant, roster.markets()))


def covering(conn: Connection, variant: Variant, wanted: Sequence[Market]) -> pl.DataFrame:
    """Rows in ORDER that include all those of the `wanted` markets."""
    if len(wanted) > _FEW_MARKETS:
        if variant == Variant(context.of(conn)):
            return everything(conn)
        state = stamp(conn, variant), [market.name for market in wanted]
        return remember(conn, "other forecasts", repr(state), lambda: _rows(conn, variant, wanted))

    def of_market(market: Market) -> pl.DataFrame:
        name, state = ("forecasts", market.name), (variant.stamp, market.stamp)
        return remember(conn, name, state, lambda: _rows(conn, variant, [market]))

    if len(wanted) == 1:
        return of_market(wanted[0])
    return pl.concat(map(of_market, wanted)).sort(ORDER) if wanted else _rows(conn, variant, [])


def named(rows: pl.DataFrame, roster: Roster, method: str) -> pl.DataFrame:
    """Rows of `outlook` as COLUMNS, in ORDER."""
    past, lender = pl.col("past_departures"), pl.col("borrowed_from")
    counted = pl.format("{} past departure{}", past, pl.when(past == 1).then(pl.lit("")).otherwise(pl.lit("s")))
    note = (
        pl.when(pl.col("forecast").is_null())
        .then(pl.lit("No history: neither this series nor its market has past departures to go by. Name a lender."))
        .when(lender.is_not_null())
        .then(pl.format("Borrows the history of {}, having {} of its own.", lender, counted))
        .when(past < THIN)
        .then(pl.format("Thin history: only {}.", counted))
    )
    lenders = roster.names.select(lender_id="series_id", borrowed_from="label")
    rows = roster.names.join(rows.sort("departure_date"), on="series_id", maintain_order="left_right")
    rows = rows.join(lenders, on="lender_id", how="left", maintain_order="left")
    return rows.with_columns(method=pl.lit(method), note=note).select(COLUMNS)


def _rows(conn: Connection, variant: Variant, wanted: Sequence[Market]) -> pl.DataFrame:
    current, outdated = _split_outdated(conn, variant, wanted)
    day, parts = day_number(variant.context.as_of), []
    if outdated:
        fitted = context.forecaster(conn, variant.context)
        parts = markets.each(conn, outdated, lambda curves: outlook(curves, fitted, day, variant.method, variant.level))
    roster = markets.roster(conn, variant.context.as_of)
    return named(pl.concat([current, *parts]), roster, variant.method)


def _split_outdated(conn: Connection, variant: Variant, wanted: Sequence[Market]) -> tuple[pl.DataFrame, list[Shard]]:
    """The kept rows of `outlook` that still hold for the `wanted` markets, and the shards that are left to do."""
    rows, stamps = pl.DataFrame(schema=SCHEMA), set[str]()
    if derived.is_kept(conn, _ROWS, variant.stamp):
        state = conn.scalar(select(derived_frames.c.stamp).filter_by(name=_MARKETS))
        rows, stamps = remember(
            conn, _ROWS, state, lambda: (derived.read(conn, _ROWS), set(derived.read(conn, _MARKETS)["stamp"]))
        )
    current = [
        member.id for market in wanted if market.stamp in stamps for member in market.members if not member.sponsor_only
    ]
    outdated = [market for market in wanted if market.stamp not in stamps]
    return rows.filter(pl.col("series_id").is_in(current)), markets.shards(
        conn, outdated, variant.context.as_of, HISTORY
    )


def forecast_shard(job: Job, task: Task) -> pl.DataFrame:
    job.checkpoint()
    with job.db.read() as conn:
        curves = markets.load(conn, task.shard)
    return outlook(curves, task.forecaster, day_number(task.shard.as_of), AUTO, LEVEL)


def refresh(job: Job, settings: RefreshForecasts) -> Save:
    with job.db.read() as conn:
        variant = Variant(context.of(conn))
        wanted, sales = markets.roster(conn, variant.context.as_of).markets(), markets.stamp(conn)
        current, outdated = _split_outdated(conn, variant, wanted)
        fitted = context.forecaster(conn, variant.context) if outdated else None
    tasks = [Task(shard, fitted) for shard in outdated if fitted]
    rows = pl.concat([current, *job.map(forecast_shard, tasks, "Forecasting", job.progress)])

    def save(conn: Connection) -> dict[str, object]:
        keep(conn, variant, sales, wanted, rows)
        return {"as_of": variant.context.as_of, "departures": rows.height, "unchanged": current.height}

    return save


def keep(conn: Connection, variant: Variant, sales: str, done: Sequence[Market], rows: pl.DataFrame) -> None:
    """Store the `outlook` of all markets, as they were when `markets.stamp` was `sales`."""
    derived.keep(conn, _ROWS, variant.stamp, rows.rechunk())
    derived.keep(conn, _MARKETS, f"{variant.stamp} {sales}", pl.DataFrame({"stamp": [market.stamp for market in done]}))


def _is_due(conn: Connection) -> bool:
    variant = Variant(context.of(conn))
    return variant.context.model_version is not None and not derived.is_kept(conn, _MARKETS, stamp(conn, variant))


REFRESH = JobKind(RefreshForecasts, refresh, _is_due)
