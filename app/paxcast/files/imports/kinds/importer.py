"""What the importers of all kinds share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator

import polars as pl
from sqlalchemy import Connection

from paxcast.files.imports import preview
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import MOST_LISTED, Findings
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.schemas import Kind, Options, Preview
from paxcast.files.imports.spool import Spool
from paxcast_models.progress import Progress, silent


class Importer(ABC):
    """Takes a file's rows with `add`. Then it either writes them all with `store`, or gives them as one `frame`."""

    kind: Kind

    def __init__(self, options: Options, findings: Findings) -> None:
        self.preview = Preview() if options.dry_run else None
        self._options, self._findings, self._spool, self._layout = options, findings, Spool(), Layout(self.kind)

    def add(self, rows: Batch) -> None:
        self._layout = rows.layout
        self._spool.add(self._read(rows))

    @abstractmethod
    def _read(self, rows: Batch) -> pl.DataFrame:
        """The sound rows, as they wait for the end of the file."""

    @abstractmethod
    def store(self, conn: Connection, source: str, progress: Progress) -> Counter[str]: ...

    @abstractmethod
    def frame(self) -> pl.DataFrame: ...

    def _grouped(self, key: pl.Expr, progress: Progress = silent) -> Iterator[pl.DataFrame]:
        done = 0
        for part in self._spool.grouped(key):
            progress(done / self._spool.rows, "Storing")
            done += part.height
            yield part

    def _show(self, rows: pl.DataFrame) -> None:
        if self.preview:
            preview.add_rows(self.preview, rows)

    def _deduplicated(self, rows: pl.DataFrame, key: list[str], figures: list[str], same: str) -> pl.DataFrame:
        """One row for each `key`. Repeats count once, and rows that disagree in one of the `figures` are faults."""
        is_repeated, row = pl.len().over(key) > 1, pl.col("row")
        repeated = rows.filter(is_repeated).sort(row)
        if repeated.is_empty():
            return rows
        repeated = repeated.with_columns(pl.col(figures).fill_null(pl.col(figures).max().over(key)))
        distinct = repeated.unique([*key, *figures], keep="first", maintain_order=True)
        self._findings.ignore(repeated.height - distinct.height, "repeated rows")
        differing = {name: pl.col(name).n_unique().over(key) > 1 for name in figures}
        disputed = distinct.filter(is_repeated).select(
            row,
            other=pl.when(row == row.min().over(key)).then(row.max().over(key)).otherwise(row.min().over(key)),
            column=pl.coalesce(pl.when(differing[name]).then(pl.lit(self._layout.column(name))) for name in figures),
            value=pl.coalesce(pl.when(differing[name]).then(pl.col(name).cast(pl.String)) for name in figures),
        )
        places = {other: self._findings.place(other) for other in disputed["other"].head(MOST_LISTED)}
        other = pl.col("other").replace_strict(places, default="another row", return_dtype=pl.String)
        reason = pl.format(f"conflicts with {{}}, which gives another value for the same {same}", other)
        self._findings.reject(disputed.with_columns(reason=reason))
        return pl.concat([rows.remove(is_repeated), distinct.remove(is_repeated)])
