"""Recording each day's forecasts, and scoring them as their departures leave.

A backtest shows what a model would have said. This shows what was said, with the data as it stood that day.
"""

from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from paxcast.data.sales import curves
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.store import derived
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.issued.schemas import IssueForecasts, Outcomes
from paxcast.revenue.forecasts.issued.tables import issued_forecasts
from paxcast_models import codec

LEADS = (1, 3, 7, 14, 28)  # the days before departure at which a forecast is recorded
SCORED_DAYS = 90

_NAME = "issued outcomes"
_RECORD = pl.Schema(
    {"series_id": pl.Int64, "departure_date": pl.Date, "days_before": pl.Int64}
    | dict.fromkeys(("forecast", "low", "high"), pl.Float32)
)
_DAY = ["issued_on", "days_before"]


def outcomes(conn: Connection) -> Outcomes:
    """Of the forecasts issued in the last `SCORED_DAYS`, those whose finals are in."""
    tallies = derived.frame(conn, _NAME, forecasts.stamp(conn), lambda: _tally(conn))
    by_lead = tallies.drop("issued_on").group_by("days_before").sum().sort("days_before")
    return Outcomes.model_validate({"by_lead": _rates(by_lead), "by_day": _rates(tallies)})


def _rates(tallies: pl.DataFrame) -> list[dict[str, object]]:
    sold = pl.col("sold").replace(0, None)
    rates = {"wape": pl.col("missed") / sold, "bias": pl.col("excess") / sold}
    return tallies.with_columns(coverage=pl.col("covered") / pl.col("forecasts"), **rates).to_dicts()


def _tally(conn: Connection) -> pl.DataFrame:
    as_of = context.of(conn).as_of
    since = as_of - timedelta(SCORED_DAYS)
    days = conn.execute(select(issued_forecasts).where(issued_forecasts.c.as_of >= since)).all()
    issued = pl.concat([_RECORD.to_frame(), *(codec.decode(day.forecasts, pl.DataFrame) for day in days)])
    scored = issued.join(_finals(conn, since if days else as_of, as_of), on=["series_id", "departure_date"])
    error, actual = pl.col("forecast") - pl.col("actual"), pl.col("actual")
    return (
        scored.with_columns(issued_on=pl.col("departure_date") - pl.duration(days="days_before"))
        .group_by(_DAY)
        .agg(
            forecasts=pl.len(),
            sold=actual.sum(),
            missed=error.abs().sum(),
            excess=error.sum(),
            covered=actual.is_between("low", "high").sum(),
        )
        .sort(_DAY)
    )


def _finals(conn: Connection, first: date, last: date) -> pl.DataFrame:
    left = curves.read(conn, first=first, last=last, max_lead=0)
    finals = {"series_id": left.series_id, "departure_date": left.departure_date, "actual": left.sales[:, 0]}
    return pl.DataFrame(finals).cast({"series_id": pl.Int64, "actual": pl.Float64}).drop_nans("actual")


def _run(job: Job, _: IssueForecasts) -> Save:
    """A day's record is replaced whenever its forecasts change, until the next day's sales arrive."""
    job.progress(0, "Recording the day's forecasts")
    with job.db.read() as conn:
        as_of, stamp, tallies = context.of(conn).as_of, forecasts.stamp(conn), _tally(conn)
        served = forecasts.open_departures(conn).filter(pl.col("days_before").is_in(LEADS))
    record = served.select(_RECORD.names()).cast(_RECORD).drop_nulls()

    def save(conn: Connection) -> dict[str, object]:
        derived.keep(conn, _NAME, stamp, tallies)
        if record.height:
            conn.execute(delete(issued_forecasts).filter_by(as_of=as_of))
            conn.execute(insert(issued_forecasts).values(as_of=as_of, forecasts=codec.encode(record)))
        return {"as_of": as_of, "forecasts": record.height}

    return save


def _is_due(conn: Connection) -> bool:
    return context.of(conn).model_version is not None and not derived.is_kept(conn, _NAME, forecasts.stamp(conn))


JOB = JobKind(IssueForecasts, _run, _is_due)
