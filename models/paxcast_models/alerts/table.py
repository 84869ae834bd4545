"""The columns of an alert, and the limits that all kinds share."""

import numpy as np
import polars as pl

WEEKS = 8  # of earlier departures, which say what is usual
HISTORY = 7 * WEEKS
MIN_SEATS = 10  # fewer at stake are not worth a look
FRESH = 2  # days for which a snapshot is news

SCHEMA = pl.Schema(
    {
        "cause": pl.String,
        "series_id": pl.Int64,
        "day": pl.Date,  # of the departure; for a feed, of its last snapshot
        "days_before": pl.Int64,
        "observed": pl.Float64,
        "usual": pl.Float64,
        "seats": pl.Float64,  # at stake
        "revenue": pl.Float64,  # the same at the series' usual fare
    }
)


def alerts_where(cause: str, raised: np.ndarray, *columns: np.ndarray) -> pl.DataFrame:
    """The `raised` (n,) entries of `columns` (n,), which follow `cause` in `SCHEMA`, up to `seats`."""
    values = {name: column[raised] for name, column in zip(SCHEMA.names()[1:-1], columns, strict=True)}
    frame = pl.DataFrame(values, nan_to_null=True).with_columns(cause=pl.lit(cause), revenue=None)
    return frame.select(SCHEMA.names()).cast(SCHEMA)
