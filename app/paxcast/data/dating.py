"""The first and the last day of the body of some data, which a few rows with stray dates do not move.

Days at the end are strays if they hold few rows for the gap that parts them from the rest. So one row cannot add a
day to a busy feed, nor a year to a quiet one, while a feed that resumes after a pause counts at once.
"""

from datetime import date

import numpy as np
import polars as pl
import sqlalchemy as sa

from paxcast.platform import clock
from paxcast.platform.store import bulk

_MOST_STRAY_DAYS = 10  # more days than these are a feed, however thin
_COMPARED_DAYS = 14  # the days with data that show what is usual
_SHARE_OF_EXPECTED = 0.05  # of the rows that the gap might have brought: what the days after it need
_SHARE_OF_ALL = 0.25  # of all the compared days' rows: enough after any gap
_EARLY_GAP = 28  # data often begins thinly, so early days are strays only beyond this many days without any


def span(dates: pl.Series) -> tuple[date, date] | None:
    """The first and the last day of the body of `dates`, one for each row. Days after today are passed over."""
    counted = dates.drop_nulls().alias("day").value_counts()
    last = latest(counted)
    return (min(earliest(counted), last), last) if last else None


def latest(counted: pl.DataFrame) -> date | None:
    """The body's last day, from a frame of days and their numbers of rows. Days after today are passed over."""
    days = counted.filter(pl.first() <= clock.today()).sort(pl.first())
    return None if days.is_empty() else days.item(_last_of_body(days.select(pl.all().to_physical()), 1), 0)


def earliest(counted: pl.DataFrame) -> date:
    days = counted.sort(pl.first(), descending=True)
    first: date = days.item(_last_of_body(days.select(-pl.first().to_physical(), pl.last()), _EARLY_GAP), 0)
    return first


def stored_span(conn: sa.Connection, counted: sa.Select[date, int], until: date) -> tuple[date, date] | None:
    """`span` for a query of days and their numbers of rows, of which only the two ends are read.

    If every day is after `until`, that is the answer.
    """
    day, needed = counted.selected_columns[0], _MOST_STRAY_DAYS + _COMPARED_DAYS
    opening = bulk.read(conn, counted.order_by(day).limit(needed))
    if opening.is_empty():
        return None
    last = latest(bulk.read(conn, counted.where(day <= until).order_by(day.desc()).limit(needed))) or until
    return min(earliest(opening), last), last


def _last_of_body(counted: pl.DataFrame, least_gap: int) -> int:
    """The position of the body's last day, among rising day numbers and their numbers of rows."""
    days, rows = (column.to_numpy() for column in counted)
    for last in range(max(len(days) - 1 - _MOST_STRAY_DAYS, 0), len(days) - 1):
        compared = slice(max(last + 1 - _COMPARED_DAYS, 0), last + 1)
        gap, usual_gap = days[last + 1] - days[last], np.median(np.diff(days[compared])) if last else 1
        # A feed may thin out from day to day, as a log does towards its last departure.
        expected = rows[last] if gap <= usual_gap else rows[compared].max() * gap / usual_gap
        needed = min(_SHARE_OF_EXPECTED * expected, _SHARE_OF_ALL * rows[compared].sum())
        if gap >= least_gap and rows[last + 1 :].sum() < needed:
            return last
    return len(days) - 1
