"""Excel workbooks, new and old."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, TYPE_CHECKING

import numpy as np
import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats import subprocess_reader, xlsx_parts
from paxcast.files.imports.formats.blocks import (
    CELLS_PER_BLOCK,
    HEAD_ROWS,
    THREE_DECIMALS,
    Block,
    Hints,
    find_header,
    numbered,
)
from paxcast.files.imports.wording import quoted
from paxcast.platform.errors import Invalid

if TYPE_CHECKING:
    import fastexcel

_SIXTEEN_DIGITS = r"^(\d)(\d{15,})$"


def read(file: IO[bytes], hints: Hints) -> Iterator[Block]:
    """The sheet that is asked for, or every visible one, each below the row that best serves as its header."""
    limits.check(file.seek(0, io.SEEK_END), limits.WORKBOOK_BYTES, "bytes in a workbook", "Send CSV or Parquet.")
    oddities = xlsx_parts.inspect(zipfile.ZipFile(file)) if zipfile.is_zipfile(file) else {}
    file.seek(0)
    done = 0.0
    for sheet in subprocess_reader.read(_sheets, file, hints.sheet or "*"):
        _, above, header = find_header(sheet.cells.head(HEAD_ROWS).rows(), hints)
        cells = _mended(sheet.cells, oddities.get(sheet.sheet, xlsx_parts.Oddities()), above + 1)
        step = CELLS_PER_BLOCK // cells.width
        for start in range(above + 1, max(cells.height, above + 2), step):
            share = done + (sheet.share - done) * start / cells.height
            yield replace(sheet, header=header, cells=numbered(cells.slice(start, step), start + 1), share=share)
        done = sheet.share
    if not done:
        raise Invalid("The workbook is empty.")


def _sheets(file: IO[bytes], wanted: str) -> Iterator[Block]:
    """Whole sheets as text, with no header yet."""
    import fastexcel

    try:
        book = fastexcel.read_excel(file.read())
        names = [name for name in book.sheet_names if wanted in ("*", name.strip())]
        if not names:
            raise Invalid(f"The workbook has no such sheet, only {', '.join(map(quoted, book.sheet_names))}.")
        for count, name in enumerate(names, start=1):
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.width and (sheet.visible == "visible" or wanted != "*"):
                limits.check(sheet.width, limits.COLUMNS, "columns")
                limits.check(sheet.width * sheet.height, limits.WORKBOOK_CELLS, "cells in a sheet")
                cells = _with_numbers_marked(book, name, sheet.to_polars())
                yield Block((), cells, count / len(names), "workbook", name, is_report=True)
    except fastexcel.FastExcelError as error:
        raise Invalid("The workbook is damaged, has a password, or is not an XLSX or XLS file.") from error


def _with_numbers_marked(book: "fastexcel.ExcelReader", sheet: str, cells: pl.DataFrame) -> pl.DataFrame:
    """Respell the numeric cells that would mislead as text: 1.054, and long ids of which Excel keeps 15 digits."""
    doubtful = [text.name for text in cells if text.str.contains(f"{THREE_DECIMALS}|{_SIXTEEN_DIGITS}").any()]
    if not doubtful:
        return cells
    # Asked for booleans, the reader gives one for a number and none for a text.
    kinds = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    for name in doubtful:
        number = pl.col(name).str.replace(THREE_DECIMALS, "${1}0")
        exponent = number.cast(pl.Float64, strict=False).cast(pl.String).str.replace(r"^(\d{16})\.0$", "${1}E+0")
        marked = pl.when(number.str.contains(_SIXTEEN_DIGITS)).then(exponent).otherwise(number)
        cells = cells.with_columns(pl.when(kinds[name].is_not_null()).then(marked).otherwise(name).alias(name))
    return cells


def _mended(cells: pl.DataFrame, oddities: xlsx_parts.Oddities, first_row: int) -> pl.DataFrame:
    """A cell that is merged down several rows belongs to each, and a broken one must not pass for empty."""
    for column, rows in oddities.broken.items():
        if 0 <= column < cells.width:
            name = cells.columns[column]
            cells = cells.with_columns(
                pl.when(pl.row_index().is_in(rows)).then(pl.lit("#VALUE!")).otherwise(name).alias(name)
            )
    for column, spans in oddities.merges.items():
        if 0 <= column < cells.width:
            source = np.arange(cells.height)
            for top, bottom in spans:
                if first_row <= top < cells.height:
                    source[top : bottom + 1] = top
            cells = cells.with_columns(cells.to_series(column).gather(source))
    return cells
