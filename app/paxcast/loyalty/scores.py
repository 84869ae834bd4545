"""Stored passengers' scores: the scoring job's rows or, while those are out of date, the same in memory."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import Connection, select

from paxcast.loyalty import scorer as scorers
from paxcast.loyalty import tables
from paxcast.loyalty.scorer import Scorer
from paxcast.platform.store import bulk, costly
from paxcast.platform.store.database import Database
from paxcast_models.passenger.columns import FEATURES, RFM
from paxcast_models.passenger.features import as_columns

_UNREAD = [name for name in FEATURES if name not in RFM]  # kept for SQL alone
TOTALS = pl.Schema({"segment": pl.String(), **dict.fromkeys((*RFM, "passengers", "travelled"), pl.Float64())})


def score(scorer: Scorer, features: pl.DataFrame) -> pl.DataFrame:
    """The columns of `tables.scores` but `run_id`, for `passenger_id` and the `FEATURES`."""
    model, segment = scorer.model, pl.col("segment")
    is_high, was_high = segment == "high", pl.col("previous_segment") == "high"
    chance = pl.coalesce("probability", "lapse_probability")
    flagged = (chance >= pl.when(is_high).then(model.lapse_threshold).otherwise(model.threshold)).fill_null(False)

    def by_list(keep: pl.Expr, win_back: pl.Expr, grow: pl.Expr) -> pl.Expr:
        return (
            pl.when(is_high)
            .then(keep)
            .when(segment == "dormant")
            .then(None)
            .when(was_high)
            .then(win_back)
            .otherwise(grow)
        )

    return features.hstack(model.score(as_columns(features), scorer.rules).frame()).with_columns(
        pl.col(*FEATURES).cast(pl.Float64),
        segment=pl.when(flagged & ~is_high).then(pl.lit("potential_high")).otherwise(segment),
        high=pl.when(segment != "dormant").then(is_high),
        list=by_list(pl.lit("keep"), pl.lit("win_back"), pl.lit("grow")),
        chance=chance,
        flagged=flagged,
        at_stake=by_list(chance * pl.col("spend"), chance * pl.col("previous_spend"), pl.col("expected_spend")).round(
            2
        ),
    )


def of(conn: Connection, scorer: Scorer, passenger_ids: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """A row for each id, in their order, with nulls for an unknown one."""
    ids = passenger_ids.alias("passenger_id").to_frame()
    sought = ids.filter(~pl.col("passenger_id").str.contains("\0", literal=True)).unique()  # PostgreSQL refuses NUL
    if scorer.run_id is None:
        found = score(scorer, scorer.context.features_of(conn, sought.to_series())).select("passenger_id", *columns)
    else:
        stored = tables.scores.c
        wanted = stored.run_id == scorer.run_id, bulk.among(conn, sought, stored.passenger_id)
        found = bulk.read(conn, select(stored.passenger_id, *stored[*columns]).where(*wanted))
    return ids.join(found, on="passenger_id", how="left", maintain_order="left")


def everyone(conn: Connection, scorer: Scorer, columns: Sequence[str]) -> pl.DataFrame:
    """In order of id."""
    if scorer.run_id is None:
        return in_memory(conn, scorer).select("passenger_id", *columns)
    stored = tables.scores.c
    rows = bulk.read(conn, select(stored.passenger_id, *stored[*columns]).filter_by(run_id=scorer.run_id))
    return rows.sort("passenger_id")


def in_memory(conn: Connection, scorer: Scorer) -> pl.DataFrame:
    """`score` of every stored passenger in order of id, for a scorer that has no run."""

    def compute(db: Database) -> pl.DataFrame:
        with db.read() as own:
            parts = list(scorer.context.batches(own))
        return pl.concat(score(scorer, part).drop(_UNREAD) for part in parts).sort("passenger_id")

    stamp = scorers.stamp(conn), scorer.context.as_of
    return costly.result(conn, ("passenger scores", scorer.asked_day), stamp, compute, past=bool(scorer.asked_day))


def totals(conn: Connection, scorer: Scorer) -> pl.DataFrame:
    """`segment_totals` of every stored passenger."""
    if scorer.run_id is None:
        return segment_totals(in_memory(conn, scorer))
    return pl.DataFrame(conn.scalar(select(tables.runs.c.totals).filter_by(id=scorer.run_id)), TOTALS)


def segment_totals(scored: pl.DataFrame) -> pl.DataFrame:
    """For each segment, the number of its `passengers` and of those who have `travelled`, and the sums of `RFM`."""
    sums = scored.group_by("segment").agg(pl.col(*RFM).sum(), passengers=pl.len(), travelled=pl.count(RFM[0]))
    return sums.cast(TOTALS)
