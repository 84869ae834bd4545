"""CSV and its kin, with any usual separator."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import CELLS_PER_BLOCK, HEAD_ROWS, Block, Header, Hints, find_header, numbered
from paxcast.files.imports.formats.text import Text
from paxcast.platform.errors import Invalid

_SEPARATORS = ",;\t|，^~ "


def read(text: Text, hints: Hints) -> Iterator[Block]:
    head = text.chunk(10 * HEAD_ROWS)
    separator, header, width, lines_above, row = _shape(head, hints)
    limits.check(width, limits.COLUMNS, "columns")
    text.put_back("".join(islice(io.StringIO(head), lines_above, None)))
    most_lines = CELLS_PER_BLOCK // max(width, 8)
    chunk = text.chunk(most_lines)
    while True:
        cells, ragged = _regular(chunk, separator, width), list[int]()
        if cells is None:
            cells, ragged = _irregular(chunk, text, separator, width, row)
        cells = numbered(cells, row)
        yield Block(
            header,
            cells.drop(map(str, range(len(header), width))),
            text.share,
            f"text, {text.encoding}, separated by {separator!r}",
            is_report=True,
            separator=separator,
            ragged=[*ragged, *_ragged(cells, len(header), width)],
        )
        row += cells.height
        if not (chunk := text.chunk(most_lines)):
            return


def _shape(head: str, hints: Hints) -> tuple[str, Header, int, int, int]:
    """The separator, the header, the cells in a row, the lines that end with the header, and the next row's number."""
    shapes: list[tuple[tuple[int, ...], tuple[str, Header, int, int, int]]] = []
    for separator in [mark for mark in _SEPARATORS if mark in head] or ",":
        reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        rows, line_counts = [], []
        with suppress(csv.Error):  # the rows before it are enough here; the fault is named when its row is read
            for cells in islice(reader, HEAD_ROWS):
                rows.append(cells[: limits.COLUMNS + 1])
                line_counts.append(reader.line_num)
        if rows:
            rank, position, header = find_header(rows, hints)
            # Some systems end every row but the header with a separator.
            below = Counter(len(cells) for cells in rows[position + 1 :] if len(cells) > 1)
            width = max(len(header), min(below, default=0))
            # Spaces part any sentence into many cells, so they are the last resort.
            if separator != " " or (rank[0] >= 3 and all(other[0] < 2 for other, _ in shapes)):
                shapes.append((rank, (separator, header, width, line_counts[position], position + 2)))
    if not shapes:
        raise Invalid("The file does not hold a table: no row of column names was found.")
    return max(shapes, key=lambda shape: shape[0])[1]


def _regular(chunk: str, separator: str, width: int) -> pl.DataFrame | None:
    """The cells of text that keeps to RFC 4180, as nearly all does, by a parser twenty times faster than `csv`."""
    if separator in " ，" or not chunk or chunk.isspace():
        return None
    if '"' in chunk:
        mark = f"\\x{ord(separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}\\n]*)'
        if not pl.Series([chunk]).str.contains(f"^{cell}(?:[{mark}\\n]{cell})*$").item():
            return None
    first_line = separator * (width - 1) + "-\n"  # sets the width, so that a longer line is an error
    try:
        cells = pl.read_csv((first_line + chunk).encode(), has_header=False, separator=separator, infer_schema=False)
    except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
        return None
    return cells[1:]


def _irregular(chunk: str, text: Text, separator: str, width: int, first_row: int) -> tuple[pl.DataFrame, list[int]]:
    """The cells of `chunk`, and its rows that have too many. A quoted cell may run on into the `text` that follows."""
    lines = io.StringIO(chunk).readlines()
    reader = csv.reader(chain(lines, text.lines()), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        while reader.line_num < len(lines):
            rows.append(next(reader))
    except csv.Error:
        raise Invalid(
            f"Row {first_row + len(rows)} has a quotation mark that is not closed, text after a closing one, "
            f"or a cell of more than {csv.field_size_limit():,} characters."
        ) from None
    too_long = [row for row, cells in enumerate(rows, first_row) if len(cells) > width and "".join(cells).strip()]
    columns = islice(zip_longest([""] * width, *rows), width)
    cells = pl.DataFrame([pl.Series(str(at), column[1:], pl.String) for at, column in enumerate(columns)])
    return cells.with_columns(pl.all().replace("", None)), too_long


def _ragged(cells: pl.DataFrame, named: int, width: int) -> list[int]:
    """The rows with a value beyond the header's last name, or with another separator than the header's."""
    beyond = [pl.col(str(position)).str.strip_chars() != "" for position in range(named, width)]
    rows = cells.filter(pl.any_horizontal(beyond))["row"].to_list() if beyond else []
    if width > 1 and cells["1"].has_nulls():
        lone = cells.filter(pl.col("1").is_null())
        rows += lone.filter(pl.col("0").str.count_matches(r"[,;\t|]") >= max(2, named - 1))["row"].to_list()
    return rows
