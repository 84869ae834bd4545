"""From a file's blocks to checked rows in the hands of an importer. Nothing here touches the database."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Generic, Protocol, TypeVar

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import SHEET_STRIDE, Findings
from paxcast.files.imports.formats.blocks import Block, Hints
from paxcast.files.imports.layout import Layout, Mapper
from paxcast.files.imports.schemas import Kind, Options, translations
from paxcast.files.imports.values import parsers
from paxcast.files.imports.values.columns import Column
from paxcast.files.imports.wording import quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress, silent


class Collector(Protocol):
    def add(self, rows: Batch) -> None: ...


C = TypeVar("C", bound=Collector)
Source = Callable[[Hints], Generator[Block, None, None]]
"""Gives the blocks of one file from its start, each time that it is called."""


def read(
    kind: Kind,
    source: Source,
    options: Options,
    importer: Callable[[Options, Findings], C],
    progress: Progress = silent,
) -> "ReadPass[C]":
    """Read the file, and once more if its end shows that its start was read by the wrong convention."""
    done = ReadPass(kind, options, importer, {})
    done.run(source, progress)
    if any(column.was_misread for column in done.columns.values()):
        done = ReadPass(kind, options, importer, {key: column.convention for key, column in done.columns.items()})
        done.run(source, progress)
    done.findings.refuse_faults()
    for (_, field), column in done.columns.items():
        column.check_dates(done.layout.column(field))
        if column.convention and field in done.layout.fields:
            done.findings.formats[field] = (
                column.convention if "-" in column.convention else f"decimal {column.convention}"
            )
    return done


class ReadPass(Generic[C]):
    """One reading of a file from start to end."""

    def __init__(
        self,
        kind: Kind,
        options: Options,
        importer: Callable[[Options, Findings], C],
        conventions: dict[tuple[str, str], str | None],
    ) -> None:
        self.findings = Findings(options.skip_bad_rows)
        self.importer = importer(options, self.findings)
        self.layout = Layout(())
        self.columns: dict[tuple[str, str], Column] = {}  # by parser and field
        self._options, self._conventions, self._mapper = options, conventions, Mapper(kind, options)
        self._parsers = parsers.by_field(translations(options.cabin), translations(options.status))

    def run(self, source: Source, progress: Progress) -> None:
        findings, separator, lines = self.findings, "", 0
        with closing(source(Hints(self._mapper.fit, self._options.encoding, self._options.sheet))) as blocks:
            for block in self._wanted(blocks):
                progress(block.share, f"Reading, {findings.rows:,} rows so far")
                findings.formats["file"], separator = block.format, block.separator
                self.importer.add(Batch(block, self.layout, self._column, findings))
                limits.check(findings.rows, limits.ROWS, "rows")
                lines += block.cells.height
                limits.check(lines - findings.rows, limits.BLANK_ROWS + 3 * findings.rows, "blank rows", "Delete them.")
                if findings.is_full and not any(column.ambiguity for column in self.columns.values()):
                    break
        shown = [column.convention for column in self.columns.values() if column.convention]
        for (_, field), column in self.columns.items():
            if column.ambiguity:
                column.settle(
                    shown, separator, f"{findings.place(column.ambiguity.row)}, column {self.layout.column(field)}"
                )

    def _column(self, parser_name: str, field: str) -> Column:
        key, parser = (parser_name, field), self._parsers[parser_name]
        if key not in self.columns:
            given = getattr(self._options, parser.choice) if parser.choice else None
            self.columns[key] = Column(parser, given)
            self.columns[key].convention = given or self._conventions.get(key)
        return self.columns[key]

    def _wanted(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """The blocks of the sheets that hold such data. `layout` is that of the block that was last given."""
        sheets, unfit = self.findings.sheets, []
        for (sheet, header), run in groupby(blocks, lambda block: (block.sheet, block.header)):
            layout = self._mapper.lay_out(header)
            if sheet and self._mapper.lacks(layout):
                unfit.append(layout)
                self.findings.notes.append(f"Sheet {quoted(sheet)} was left out: it lacks the required columns.")
                continue
            self._mapper.check(layout)
            self.layout = layout
            if sheet and sheets and self._options.sheet != "*":
                raise Invalid(
                    f"Sheets {quoted(sheets[0])} and {quoted(sheet)} both hold such data.",
                    Remedy("Choose one", "sheet", "NAME"),
                    Remedy("Or take them all", "sheet", "*"),
                )
            if sheet:
                sheets.append(sheet)
                self.findings.formats["sheets"] = ", ".join(sheets)
            offset = max(len(sheets) - 1, 0) * SHEET_STRIDE
            yield from (replace(block, cells=block.cells.with_columns(pl.col("row") + offset)) for block in run)
        if unfit and not sheets:
            self._mapper.check(max(unfit, key=lambda layout: len(layout.fields)))
