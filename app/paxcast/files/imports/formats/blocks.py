"""What every format gives the reader, and how those with title rows find their header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from paxcast.files.imports import limits
from paxcast.platform.errors import Invalid

HEAD_ROWS = 100  # the header is among these
CELLS_PER_BLOCK = 1_000_000

# How a number reads that could be taken for thousands. Formats that know it to be a number add a zero.
_THREE_DECIMALS = re.compile(r"^(-?[1-9]\d{0,2}\.\d{3})$")

NESTED = "{…}"
"""Stands for a list or an object, which no field takes."""

Header = tuple[str, ...]
HeaderScore = tuple[int, int]
"""How well a row would serve as the header: the fields that it names, and the cells that name them."""


@dataclass(frozen=True)
class Hints:
    score: Callable[[Header], HeaderScore]
    knows: Callable[[str], bool]  # whether a column of that name may be used
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Block:
    """Rows below one header. `cells` has `row`, and a column for each cell of the header, named by its position."""

    header: Header
    cells: pl.DataFrame
    share: float  # of the file, once these rows are read
    format: str
    sheet: str = ""
    is_report: bool = False  # laid out for people, so that it may have totals and footnotes
    separator: str = ""
    ragged: Sequence[int] = ()  # the rows whose cells do not line up with the header
    merges: Sequence[tuple[int, int, int]] = ()  # the column, first row and last row of merged cells
    counts_from_1904: bool = False  # the day from which a workbook numbers its dates, if not 1900


def find_header(rows: Sequence[Sequence[str | None]], hints: Hints) -> tuple[tuple[int, ...], int, Header]:
    """The rank, position and names of the row that best serves as the header. `rows` is not empty.

    A name that spans two rows leaves the lower cell empty, so a row may borrow from the one above.
    """
    candidates = []
    above: dict[int, str] = {}
    for position, row in enumerate(rows):
        own = tuple((cell or "").strip() for cell in row)
        for borrowed, names in enumerate([own, tuple(name or above.get(at, "") for at, name in enumerate(own))]):
            if not borrowed or (names != own and any(own)):
                candidates.append(((*hints.score(names), -borrowed, sum(map(bool, own)), -position), position, names))
        above = dict(enumerate(own))
    return max(candidates)


def numbered(cells: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """`cells` as a `Block` holds them."""
    named = cells.rename({name: str(position) for position, name in enumerate(cells.columns)})
    return named.with_columns(row=pl.int_range(first_row, first_row + cells.height, eager=True))


def float_text(number: float) -> str:
    return f"{number}0" if _THREE_DECIMALS.match(repr(number)) else repr(number)


def as_text(column: pl.Series) -> pl.Series:
    """Typed values as the text that says the same, so that one set of parsers serves every format."""
    dtype = column.dtype
    if dtype.is_float() or dtype.is_decimal():
        return column.cast(pl.String).str.replace(_THREE_DECIMALS.pattern, "${1}0")
    if dtype == pl.Duration:
        return column.dt.total_days(fractional=True).cast(pl.String)
    try:
        text = column.cast(pl.String)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Invalid(f"Column {int(column.name) + 1} holds {dtype} values that cannot be read as text.") from None
    # One long text can be stored once and used in every row.
    limits.check(int(text.str.len_bytes().cast(pl.Int64).sum()), 128 * limits.MIB, "bytes in a stretch of one column")
    return text
