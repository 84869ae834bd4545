"""Excel workbooks, new and old."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import IO, TYPE_CHECKING

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats import subprocess_reader
from paxcast.files.imports.formats.blocks import (
    CELLS_PER_BLOCK,
    HEAD_ROWS,
    Block,
    Hints,
    find_header,
    float_text,
    numbered,
)
from paxcast.files.imports.wording import listed
from paxcast.platform.errors import Invalid

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

INDEX = "xl/workbook.xml"
_FEWER_CELLS = "Delete stray cells far from the table, or send CSV or Parquet."
_EXACT_BELOW = 1e15  # Excel keeps 15 digits
_FROM_1904 = re.compile(rb"""date1904=["'](?:1|true)|\x22\0\x02\0\x01\0\x0e\0\x02\0""")  # in XLSX, and in XLS


def read(file: IO[bytes], hints: Hints) -> Iterator[Block]:
    """The sheet that is asked for, or every visible one, each below the row that best serves as its header."""
    size = file.seek(0, io.SEEK_END)
    limits.check(size, limits.WORKBOOK_BYTES, "bytes in a workbook", "Send CSV or Parquet.")
    if zipfile.is_zipfile(file):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_expansion(unpacked, size, limits.WORKBOOK_BYTES)
    file.seek(0)
    done = 0.0
    for sheet in subprocess_reader.read(_sheets, file, hints.sheet or "*"):
        _, above, header = find_header(sheet.cells.head(HEAD_ROWS).rows(), hints)
        cells, step = _unmerged(sheet, above + 1), CELLS_PER_BLOCK // sheet.cells.width
        for start in range(above + 1, max(cells.height, above + 2), step):
            share = done + (sheet.share - done) * start / cells.height
            yield replace(sheet, header=header, cells=numbered(cells.slice(start, step), start + 1), share=share)
        done = sheet.share
    if not done:
        raise Invalid("The workbook is empty.")


def _sheets(file: IO[bytes], wanted: str) -> Iterator[Block]:
    """Whole sheets as text, with no header yet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in book.sheets_metadata if wanted in ("*", sheet.name.strip())]
        if not sheets:
            raise Invalid(f"The workbook has no such sheet, only {listed(book.sheet_names)}.")
        from_1904 = _counts_from_1904(file)
        for count, about in enumerate(sheets, start=1):
            if about.typ != SheetTypeEnum.WorkSheet or (about.visible != SheetVisibleEnum.Visible and wanted == "*"):
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            if sheet.start:
                merges = [(left - sheet.start[1], top, end) for (top, left), (end, _) in sheet.merged_cell_ranges]
                block = Block((), _cells(sheet), count / len(sheets), "workbook", about.name, is_report=True)
                yield replace(block, merges=merges, counts_from_1904=from_1904)
    except CalamineError as error:
        if "limit exceeded" in str(error):  # the library's own, which is higher
            limits.check(limits.WORKBOOK_CELLS + 1, limits.WORKBOOK_CELLS, "cells in a sheet", _FEWER_CELLS)
        raise Invalid("The workbook is damaged, has a password, or is not an XLSX or XLS file.") from error


def _counts_from_1904(file: IO[bytes]) -> bool:
    """The library allows for this in cells that are formatted as dates, but does not tell it."""
    is_xlsx = zipfile.is_zipfile(file)
    file.seek(0)
    return bool(_FROM_1904.search(zipfile.ZipFile(file).read(INDEX) if is_xlsx else file.read()))


def _cells(sheet: "CalamineSheet") -> pl.DataFrame:
    """From the sheet's first row, and from the first column that is in use."""
    limits.check(sheet.width, limits.COLUMNS, "columns")
    limits.check(sheet.width * (sheet.total_height + 1), limits.WORKBOOK_CELLS, "cells in a sheet", _FEWER_CELLS)
    above = [None] * (sheet.total_height + 1 - sheet.height)
    columns = zip(*sheet.to_python(preserve_errors=True, empty_as_none=True), strict=True)
    return pl.DataFrame(
        [pl.Series(str(at), [*above, *map(_text, cells)], pl.String) for at, cells in enumerate(columns)]
    )


def _text(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        if abs(cell) >= _EXACT_BELOW:  # as an id it has been rounded, and must not pass for whole
            return f"{cell:.15E}"
        return str(int(cell)) if cell == int(cell) else float_text(round(cell, 9))
    if type(cell) is date:  # with a time, a date that the spreadsheet made is told from one that was left as text
        return f"{cell} 00:00:00"
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, must not pass for an empty cell


def _unmerged(sheet: Block, first_row: int) -> pl.DataFrame:
    """Below the header, a cell that is merged down several rows belongs to each."""
    sources: dict[int, list[int]] = {}
    for column, top, bottom in sheet.merges:
        if 0 <= column < sheet.cells.width and first_row <= top < bottom:
            rows = sources.get(column) or sources.setdefault(column, list(range(sheet.cells.height)))
            rows[top : bottom + 1] = [top] * len(rows[top : bottom + 1])
    return sheet.cells.with_columns(sheet.cells.to_series(column).gather(rows) for column, rows in sources.items())
