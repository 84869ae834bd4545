"""From a file's blocks to checked rows in the hands of an importer. Nothing here touches the database."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby

import polars as pl

from paxcast.files.imports import limits, preview
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.findings import SHEET_STRIDE, Findings
from paxcast.files.imports.formats.blocks import Block, Hints
from paxcast.files.imports.kinds import IMPORTERS
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.mapper import Mapper, lacking
from paxcast.files.imports.mapping.sample import Sample
from paxcast.files.imports.schemas import FileColumn, Kind, Options, translations
from paxcast.files.imports.values import parsers
from paxcast.files.imports.values.columns import Column
from paxcast.files.imports.wording import listed, quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy
from paxcast_models.progress import Progress, silent

Source = Callable[[Hints], Generator[Block, None, None]]
"""Gives the blocks of one file from its start, each time that it is called."""


def read(kind: Kind, source: Source, options: Options, progress: Progress = silent) -> "Reader":
    """Read the file, and once more if its end shows that its start was read by the wrong convention."""
    done = Reader(kind, options)
    done.run(source, progress)
    if any(column.was_misread for column in done.columns.values()):
        done = Reader(kind, options, {key: column.convention for key, column in done.columns.items()})
        done.run(source, progress)
    done.findings.refuse_faults()
    for (_, field), column in done.columns.items():
        column.check_dates(done.layout.column(field))
        if column.convention and field in done.layout.fields:
            done.findings.formats[field] = (
                column.convention if "-" in column.convention else f"decimal {column.convention}"
            )
    return done


class Reader:
    """One reading of a file from start to end."""

    def __init__(
        self, kind: Kind, options: Options, conventions: dict[tuple[str, str], str | None] | None = None
    ) -> None:
        self.findings = Findings(options.skip_bad_rows)
        self.importer = IMPORTERS[kind](options, self.findings)
        self.layout = Layout(kind)
        self.columns: dict[tuple[str, str], Column] = {}  # by parser and field
        self.file_columns: list[FileColumn] = []  # for a dry run
        self._options, self._conventions, self._mapper = options, conventions or {}, Mapper(kind, options)
        self._parsers = parsers.by_field(translations(options.cabin), translations(options.status))
        self._hints = Hints(self._mapper.score, self._mapper.knows, options.encoding, options.sheet)

    def run(self, source: Source, progress: Progress) -> None:
        findings, separator, lines = self.findings, "", 0
        with closing(source(self._hints)) as blocks:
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
                place = f"{findings.place(column.ambiguity.row)}, column {self.layout.column(field)}"
                column.settle(shown, separator, place)

    def peek(self, source: Source) -> tuple[Layout, Sample]:
        """The first table that holds such data, or failing that the nearest. Its mapping may be faulty."""
        nearest = Layout(self.layout.kind), Sample(Block((), pl.DataFrame(), 0, ""), self._parsers)
        with closing(source(self._hints)) as blocks:
            for layout, sample, first, _ in self._tables(blocks):
                if not first.sheet or not lacking(layout):
                    return layout, sample
                nearest = max((layout, sample), nearest, key=lambda table: len(table[0].fields))
        return nearest

    def _column(self, parser_name: str, field: str) -> Column:
        key, parser = (parser_name, field), self._parsers[parser_name]
        if key not in self.columns:
            given = getattr(self._options, parser.choice) if parser.choice else None
            self.columns[key] = Column(parser, given)
            self.columns[key].convention = given or self._conventions.get(key)
        return self.columns[key]

    def _tables(self, blocks: Iterable[Block]) -> Iterator[tuple[Layout, Sample, Block, Iterator[Block]]]:
        """Each run of blocks under one header: its layout and sample, its first block and the others."""
        for (_, header), run in groupby(blocks, lambda block: (block.sheet, block.header)):
            first = next(run)
            sample = Sample(first, self._parsers)
            yield self._mapper.lay_out(header, sample), sample, first, run  # noqa: B031 - the rest of it

    def _wanted(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """The blocks of the sheets that hold such data. `layout` is that of the block that was last given."""
        sheets, unfit = self.findings.sheets, {}
        for layout, sample, first, rest in self._tables(blocks):
            if first.sheet and lacking(layout):
                unfit[first.sheet] = layout, sample
                self.findings.notes.append(f"Sheet {quoted(first.sheet)} was left out: it lacks the required columns.")
                continue
            self._mapper.check(layout, sample)
            self.layout = layout
            if self._options.dry_run:
                self.file_columns = preview.file_columns(layout, sample)
            if first.sheet:
                self._take_sheet(first.sheet)
            row = pl.col("row") + max(len(sheets) - 1, 0) * SHEET_STRIDE
            yield from (replace(block, cells=block.cells.with_columns(row)) for block in chain([first], rest))
        if unfit and not sheets:
            self._refuse_sheets(unfit)

    def _take_sheet(self, sheet: str) -> None:
        sheets = self.findings.sheets
        if sheets and self._options.sheet != "*":
            raise Invalid(
                f"Sheets {quoted(sheets[0])} and {quoted(sheet)} both hold such data.",
                Remedy("Take the first", "sheet", sheets[0]),
                Remedy("Or the second", "sheet", sheet),
                Remedy("Or all that hold such data", "sheet", "*"),
            )
        sheets.append(sheet)
        self.findings.formats["sheets"] = ", ".join(sheets)

    def _refuse_sheets(self, unfit: dict[str, tuple[Layout, Sample]]) -> None:
        nearest = max(unfit, key=lambda sheet: (len(unfit[sheet][0].fields), unfit[sheet][1].height))
        try:
            self._mapper.check(*unfit[nearest])
        except Invalid as error:
            sheets = f"None of the sheets {listed(unfit)} holds such data. The nearest is {quoted(nearest)}. "
            raise Invalid(sheets * (len(unfit) > 1) + error.message, *error.remedies) from None
