"""Feature rows: what a team already knows of each passenger on some date, such as its member table."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from sqlalchemy import Connection

from paxcast.data.features import rows as stored
from paxcast.data.features import service
from paxcast.data.validation import FEATURES
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.kinds.importer import Importer
from paxcast.files.imports.schemas import Kind
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress, silent

_KEY = ["passenger_id", "as_of"]
_ONE_DATE = (
    "Training needs rows of the same passengers from a second date, one window (the days that trips and spend count) "
    "earlier or later."
)


class Features(Importer):
    kind = Kind.FEATURES

    def _read(self, rows: Batch) -> pl.DataFrame:
        for field in (*FEATURES.schema, "earlier_spend"):
            rows.read(field)
        for field in FEATURES.required:
            if rows.has(field):
                rows.require(field)
        if not rows.has("spend"):  # a member table gives each of two years
            rows.derive("spend", "earlier_spend", pl.col("earlier_spend") + pl.col("recent_spend"))
            rows.ignore(pl.col("spend").is_null(), "no spend for one half of the window")
        rows.validate(FEATURES)
        return rows.finish().select(*FEATURES.schema, "row")

    def store(self, conn: Connection, source: str, progress: Progress) -> Counter[str]:
        if self._spool.rows and "as_of" not in self._layout.fields:
            raise Invalid(
                "No column was found for as_of, the date that each row describes.",
                Remedy("Name the right column", "map", "COLUMN=as_of"),
                Remedy("Or give every row one date", "set", "as_of=YYYY-MM-DD"),
            )
        writer = service.Writer(conn, source)
        for part in self._parts(progress):
            self._show(part.drop("row"))
            writer.write(part.drop("row"))
        self._findings.ignored += writer.ignored
        if len(stored.days(conn)) == 1:
            self._findings.notes.append(_ONE_DATE)
        return writer.counts

    def frame(self) -> pl.DataFrame:
        empty = FEATURES.schema.to_frame().with_columns(row=pl.lit(0, pl.Int64))
        return pl.concat([empty, *self._parts(silent)]).sort("row").drop("row")

    def _parts(self, progress: Progress) -> Iterator[pl.DataFrame]:
        figures = [name for name in FEATURES.schema if name not in _KEY]
        for part in self._grouped(pl.col("passenger_id"), progress):
            yield self._deduplicated(part, _KEY, figures, "passenger and date")
        self._findings.refuse_faults()
