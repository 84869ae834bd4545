"""Scoring the issued forecasts as their departures leave."""

from datetime import timedelta

import polars as pl
from sqlalchemy import Connection, select

from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.store import bulk, derived
from paxcast.revenue.forecasts import context, finals
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.issued.schemas import Outcomes, ScoreIssuedForecasts
from paxcast.revenue.forecasts.issued.tables import issued_forecasts
from paxcast_models import metrics

SCORED_DAYS = 90

_NAME = "issued outcomes"


def outcomes(conn: Connection) -> Outcomes:
    """Of the forecasts issued in the last `SCORED_DAYS`, those whose finals are in."""
    scores = derived.frame(conn, _NAME, forecasts.stamp(conn), lambda: _score(conn))
    over_all_days = pl.col("issued_on").is_null()
    return Outcomes(by_lead=scores.filter(over_all_days).to_dicts(), by_day=scores.remove(over_all_days).to_dicts())


def _score(conn: Connection) -> pl.DataFrame:
    """Scores by `days_before`, and then by `issued_on` too."""
    as_of, row = context.of(conn).as_of, issued_forecasts.c
    recent = select(issued_forecasts).where(row.as_of >= as_of - timedelta(SCORED_DAYS), row.departure_date <= as_of)
    scored = finals.of(conn, bulk.read(conn, recent)).drop_nulls("actual")
    scored = scored.with_columns(
        issued_on="as_of", days_before=(pl.col("departure_date") - pl.col("as_of")).dt.total_days()
    )
    scores = {
        "forecasts": pl.len(),
        "wape": metrics.wape("actual", "forecast"),
        "bias": metrics.bias("actual", "mean"),
        "coverage": metrics.coverage("actual", "low", "high"),
    }
    groups = ["days_before"], ["issued_on", "days_before"]
    return pl.concat([scored.group_by(by).agg(**scores).sort(by) for by in groups], how="diagonal")


def _run(job: Job, _: ScoreIssuedForecasts) -> Save:
    job.progress(0, "Scoring the issued forecasts")
    with job.db.read() as conn:
        as_of, stamp, scores = context.of(conn).as_of, forecasts.stamp(conn), _score(conn)

    def save(conn: Connection) -> dict[str, object]:
        derived.keep(conn, _NAME, stamp, scores)
        return {"as_of": as_of}

    return save


def _is_due(conn: Connection) -> bool:
    """Only after the forecasts' own job, whose finals it reads."""
    if conn.scalar(select(issued_forecasts.c.as_of).limit(1)) is None:
        return False
    assert forecasts.REFRESH.is_due
    return not derived.is_kept(conn, _NAME, forecasts.stamp(conn)) and not forecasts.REFRESH.is_due(conn)


JOB = JobKind(ScoreIssuedForecasts, _run, _is_due)
