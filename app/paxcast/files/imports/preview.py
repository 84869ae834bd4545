"""What a dry run shows of a file, and of what it would store."""

from datetime import date

import polars as pl

from paxcast.data.sales import series
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import Sample
from paxcast.files.imports.schemas import FileColumn, Preview
from paxcast.files.imports.wording import printable

_SAMPLES, _ROWS, _SERIES = 3, 5, 20
OVERWRITES = 10


def file_columns(layout: Layout, sample: Sample) -> list[FileColumn]:
    fields = {at: field for field, at in layout.positions.items()}
    fields |= {at: field for field, parts in layout.split_fields.items() for at in parts}
    fields |= {at: f"D-{day}" if layout.day_field == "days_before" else day for at, day in layout.days.items()}
    return [
        FileColumn(
            name=layout.name(at),
            samples=[printable(text[:60]) for text in sample.distinct(at).head(_SAMPLES)],
            field=fields.get(at),
        )
        for at in range(len(layout.header))
    ]


def add_rows(preview: Preview, rows: pl.DataFrame) -> None:
    """Take in some of the `rows` that would be stored."""
    shown = rows.head(_ROWS - len(preview.rows)).select(column.name for column in rows if column.count())
    preview.rows += shown.with_columns(pl.selectors.temporal().cast(pl.String)).to_dicts()
    if "departure_date" in rows:
        departures = rows["departure_date"]
        preview.first_departure, preview.last_departure = _widened(
            departures, preview.first_departure, preview.last_departure
        )
    if "days_before" in rows or "as_of" in rows:
        observed = rows["as_of"] if "as_of" in rows else (departures.cast(int) - rows["days_before"]).cast(pl.Date)
        preview.first_observed, preview.last_observed = _widened(
            observed, preview.first_observed, preview.last_observed
        )


def add_series(preview: Preview, names: pl.DataFrame) -> None:
    labels = names.select(label(names.columns).unique().sort()).to_series()
    preview.series_count, preview.series = len(labels), labels.head(_SERIES).to_list()


def label(columns: list[str]) -> pl.Expr:
    """A series' names in one text."""
    names = pl.col(name for name in series.NAMES if name in columns).replace("", None)
    return pl.concat_str(names, separator=" ", ignore_nulls=True)


def _widened(days: pl.Series, first: date | None, last: date | None) -> tuple[date | None, date | None]:
    ends = pl.concat([days, pl.Series([first, last], dtype=pl.Date)]).to_frame("day")
    return ends.select(first=pl.min("day"), last=pl.max("day")).row(0)
