"""What sales and booking logs share: both end as the observations of booking curves."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves, series
from paxcast.data.sales.service import Writer
from paxcast.data.validation import SALES
from paxcast.files.imports import preview
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.fields import PRICES
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.kinds.currencies import Currencies
from paxcast.files.imports.kinds.importer import Importer
from paxcast.files.imports.kinds.series_numbers import SeriesNumbers
from paxcast.files.imports.schemas import Kind, Options, Overwrite, Preview, translations
from paxcast_models.progress import Progress, silent


def curve_number(series_id: pl.Expr) -> pl.Expr:
    """One number for a series and a departure, whose days since 1970 lie within ±2^17."""
    return series_id.cast(pl.Int64) * 2**18 + pl.col("departure_date").cast(pl.Int64)


class CurveImporter(Importer):
    """Rows wait with the number that their `series` has in the file. Several of those may share a `series_id`."""

    def __init__(self, options: Options, findings: Findings) -> None:
        super().__init__(options, findings)
        self._series = SeriesNumbers(translations(options.cabin))
        self._currencies = Currencies()

    def _check_currency(self, rows: Batch) -> None:
        prices = [rows.layout.positions[field] for field in PRICES if field in rows.layout.positions]
        if prices:
            rows.read("currency", excused=pl.lit(True))
            self._currencies.read(rows)
            self._currencies.possible(*(rows.layout.remedy("Or leave the prices out", at) for at in prices))

    @abstractmethod
    def _observations(self, parts: Iterator[pl.DataFrame], conn: Connection | None) -> Iterator[pl.DataFrame]:
        """Frames for `Writer`, from parts that hold whole departures."""

    def store(self, conn: Connection, source: str, progress: Progress) -> Counter[str]:
        writer, names = Writer(conn, source, keep_other_days=self.kind == Kind.SALES), self._series.names()
        ids = writer.register(names)
        for observed in self._observations(self._parts(ids, progress), conn):
            if self.preview:
                self._show(_named(observed, names, ids))
                _add_overwrites(self.preview, conn, observed, names, ids)
            writer.write(observed)
        if self.preview:
            preview.add_series(self.preview, names)
        self._findings.notes += writer.notes
        return writer.finish()

    def frame(self) -> pl.DataFrame:
        names = self._series.names()
        ids = series.keys_of(names).rank("dense").cast(pl.Int64)
        parts = (_named(observed, names, ids) for observed in self._observations(self._parts(ids, silent), None))
        return pl.concat([SALES.schema.to_frame(), *(SALES.validate(part).select(*SALES.schema) for part in parts)])

    def _parts(self, ids: pl.Series, progress: Progress) -> Iterator[pl.DataFrame]:
        series_id = pl.lit(ids).gather(pl.col("series"))
        return (part.with_columns(series_id=series_id) for part in self._grouped(curve_number(series_id), progress))


def _named(rows: pl.DataFrame, names: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    by_id = names.with_columns(series_id=ids).unique("series_id", keep="first")
    named = by_id.with_columns(pl.col(series.NAMES).replace("", None)).join(rows, "series_id", maintain_order="right")
    return named.select(name for name in (*SALES.schema, "old") if name in named)


def _add_overwrites(shown: Preview, conn: Connection, rows: pl.DataFrame, names: pl.DataFrame, ids: pl.Series) -> None:
    if len(shown.overwritten) >= preview.OVERWRITES or rows.is_empty():
        return
    first, last = rows.select(first=pl.min("departure_date"), last=pl.max("departure_date")).row(0)
    stored = curves.read(conn, rows["series_id"].unique(), first, last)
    curve, lead = np.nonzero(~np.isnan(stored.sales))
    old = pl.DataFrame(
        {
            "series_id": stored.series_id[curve].astype(np.int64),
            "departure_date": stored.departure_date[curve],
            "days_before": lead,
            "old": stored.sales[curve, lead].astype(np.int64),
        }
    )
    key = old.columns[:3]
    changed = rows.cast({"days_before": pl.Int64}).join(old, key, maintain_order="left")
    changed = changed.filter(pl.col("old") != pl.col("cumulative_sales")).head(
        preview.OVERWRITES - len(shown.overwritten)
    )
    changed = _named(changed, names, ids).select(
        *key[1:], "old", new="cumulative_sales", series=preview.label(names.columns)
    )
    shown.overwritten += [Overwrite(**row) for row in changed.to_dicts()]
