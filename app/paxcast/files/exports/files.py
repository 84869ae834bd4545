"""Frames as CSV or XLSX."""

import codecs
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import polars as pl
import polars.selectors as cs

from paxcast.platform.errors import Invalid, TooLarge

Format = Literal["csv", "xlsx"]
Frames = pl.DataFrame | Iterable[pl.DataFrame]

FORMULA = r"'*\s*[=+\-@＝＋－＠]"
"""How text starts that a spreadsheet would run. A CSV file puts an apostrophe before it, which imports take off."""

_one_workbook = threading.Lock()  # at a time, since a full sheet takes gigabytes of memory
_SHEET_ROWS = 1_048_575
_CELL_FORMATS = {pl.String: "@", pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm"}


def write(frames: Frames, path: Path) -> int:
    """Write a workbook if `path` ends in .xlsx, and CSV otherwise. Returns the number of rows.

    The file appears only when it is complete. Until then, and after any failure, an earlier one stays as it was.
    """
    with tempfile.TemporaryFile() as body:  # it has no name, so nothing is left of it if the process is killed
        rows = render(frames, "xlsx" if path.suffix.lower() == ".xlsx" else "csv", body)
        try:
            with path.open("wb") if path.exists() and not path.is_file() else _replacing(path.resolve()) as out:
                shutil.copyfileobj(body, out)
        except OSError as error:
            raise Invalid(f"Cannot write {path}: {error.strerror}.") from error
    return rows


def render(frames: Frames, file_format: Format, out: IO[bytes]) -> int:
    """Write `frames`, of which there is at least one, to the empty file `out`. Returns the number of rows.

    `out` is left at the position from which to read it.
    """
    parts = map(_flat, [frames] if isinstance(frames, pl.DataFrame) else frames)
    return _workbook(parts, out) if file_format == "xlsx" else _csv(parts, out)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file beside `path`, which takes its place and its permissions once it is written."""
    with tempfile.TemporaryDirectory(prefix=".paxcast-", dir=path.parent) as folder:
        with (partial := Path(folder, path.name)).open("wb") as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        (cs.categorical() | cs.enum()).cast(pl.String),
        cs.list().cast(pl.List(pl.String)).list.join("; "),
        cs.float().fill_nan(None),
    ).with_columns(cs.string().replace("", None))


def _csv(frames: Iterator[pl.DataFrame], out: IO[bytes]) -> int:
    # Excel takes a file for UTF-8 only if it starts with this mark. Plain ASCII goes without it, for other programs.
    out.write(codecs.BOM_UTF8)
    rows, is_ascii = 0, True
    for position, frame in enumerate(frames):
        text = frame.with_columns(
            cs.string().str.replace(f"^({FORMULA})", "'${1}"),
            cs.time().dt.to_string("%H:%M:%S").str.strip_suffix(":00"),
        ).write_csv(include_header=position == 0, datetime_format="%Y-%m-%dT%H:%M:%S%.f")
        out.write(text.encode())
        rows, is_ascii = rows + frame.height, is_ascii and text.isascii()
    out.seek(len(codecs.BOM_UTF8) if is_ascii else 0)
    return rows


def _workbook(frames: Iterator[pl.DataFrame], out: IO[bytes]) -> int:
    import xlsxwriter

    parts, rows = [], 0
    for frame in frames:
        parts.append(frame)
        rows += frame.height
        if rows > _SHEET_ROWS:
            raise TooLarge(f"A workbook's sheet holds {_SHEET_ROWS:,} rows, and there are more. Export CSV instead.")
    table = pl.concat(parts, how="vertical_relaxed")
    table = table.with_columns(cs.by_dtype(pl.Float32).cast(pl.String).cast(pl.Float64))  # 0.1, not 0.100000001

    # Unless it works in memory, XlsxWriter puts the cells in named temporary files, which a killed process leaves.
    options = {"in_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    with _one_workbook, xlsxwriter.Workbook(out, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        for position, (name, dtype) in enumerate(table.schema.items()):
            style = book.add_format({"num_format": _CELL_FORMATS.get(dtype.base_type(), "General")})
            sheet.set_column(
                position, position, max(len(name) + 4, 20 if dtype in (pl.String, pl.Datetime) else 12), style
            )
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for position, row in enumerate(table.iter_rows(), start=1):
            sheet.write_row(position, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, table.width - 1)
    out.seek(0)
    return rows


def _write_text(sheet: Any, row: int, column: int, text: str, style: object = None) -> object:
    """Text is only ever text: never a formula, a link, or the markup for which XlsxWriter takes `<r>...</r>`."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style)
