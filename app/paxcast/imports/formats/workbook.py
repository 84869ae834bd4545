"""Excel workbooks, new and old."""

import zipfile
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

import numpy as np
import polars as pl

from paxcast.errors import Invalid
from paxcast.imports import limits
from paxcast.imports.formats import xlsx_parts
from paxcast.imports.formats.blocks import (
    CELLS_PER_BLOCK,
    HEAD_ROWS,
    THREE_DECIMALS,
    Block,
    Hints,
    find_header,
    numbered,
)
from paxcast.imports.schemas import quoted

if TYPE_CHECKING:
    import fastexcel

_SIXTEEN_DIGITS = r"^(\d)(\d{15,})$"


def read(file: IO[bytes], hints: Hints) -> Iterator[Block]:
    """The sheets that are asked for; by default, the visible ones whose header fits best."""
    import fastexcel

    content = file.read(limits.WORKBOOK_BYTES + 1)
    limits.check(len(content), limits.WORKBOOK_BYTES, "bytes in a workbook", "Send CSV or Parquet.")
    oddities = xlsx_parts.inspect(zipfile.ZipFile(file)) if content.startswith(b"PK") else {}
    try:
        book = fastexcel.read_excel(content)
        names = [name for name in book.sheet_names if hints.sheet in (None, "*", name)]
        if not names:
            raise Invalid(f"The workbook has no such sheet, only {', '.join(map(quoted, book.sheet_names))}.")
        for position, name in enumerate(names):
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.width and (sheet.visible == "visible" or hints.sheet == name):
                limits.check(sheet.width, limits.COLUMNS, "columns")
                cells = _with_numbers_marked(book, name, sheet.to_polars())
                yield from _blocks(cells, oddities.get(name, xlsx_parts.Oddities()), hints, name, position, len(names))
    except fastexcel.FastExcelError as error:
        raise Invalid("The workbook is damaged, has a password, or is not an XLSX or XLS file.") from error


def _blocks(
    cells: pl.DataFrame, oddities: xlsx_parts.Oddities, hints: Hints, sheet: str, position: int, sheets: int
) -> Iterator[Block]:
    _, above, header = find_header(cells.head(HEAD_ROWS).rows(), hints)
    cells = _mended(cells, oddities, above + 1)
    step = CELLS_PER_BLOCK // cells.width
    for start in range(above + 1, max(cells.height, above + 2), step):
        share = (position + start / cells.height) / sheets
        yield Block(header, numbered(cells.slice(start, step), start + 1), share, "workbook", sheet, is_report=True)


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
