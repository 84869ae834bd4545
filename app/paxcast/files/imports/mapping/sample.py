"""The first block of a table, as evidence of what each of its columns holds."""

from collections.abc import Mapping

import polars as pl

from paxcast.files.imports.formats.blocks import NESTED, Block, as_text
from paxcast.files.imports.values import words
from paxcast.files.imports.values.columns import Column
from paxcast.files.imports.values.parsers import Parser

MOST = 0.8
"""The share of a column's values that shows what it holds, since any column may have some odd ones."""

_TRIED = 60  # distinct values of a column


class Sample:
    """Columns go by position, and are parsed only when they are asked about."""

    def __init__(self, block: Block, parsers: Mapping[str, Parser]) -> None:
        self._cells, self._parsers = block.cells, parsers
        self._texts: dict[int, pl.Series] = {}

    @property
    def height(self) -> int:
        return self._cells.height

    def keep_dated(self, position: int) -> None:
        """Drop the rows with no date in that column: blanks, totals and repeated headers."""
        is_dated = self.text(position).str.contains(r"\d.*\d.*\d").fill_null(False)
        self._cells, self._texts = self._cells.filter(is_dated), {}

    def text(self, position: int) -> pl.Series:
        """Null where a cell is empty, or says that it is."""
        if position not in self._texts:
            text = as_text(self._cells[str(position)]).str.strip_chars()
            self._texts[position] = text.set(text.is_in(["", NESTED, *words.PLACEHOLDERS]).fill_null(False), None)
        return self._texts[position]

    def distinct(self, position: int) -> pl.Series:
        """The first few different values."""
        return self.text(position).drop_nulls().unique(maintain_order=True).head(_TRIED)

    def values(self, position: int, parser: str) -> pl.Series:
        """Null where `parser` cannot read a cell."""
        return self._parsed(self.text(position), parser)

    def distinct_values(self, position: int, parser: str) -> pl.Series:
        return self._parsed(self.distinct(position), parser)

    def fit(self, position: int, parser: str) -> float:
        """The share of the column's different values that `parser` reads. An empty column has none."""
        values = self.distinct_values(position, parser)
        return values.count() / max(len(values), 1)

    def matches(self, position: int, pattern: str) -> bool:
        return share(self.distinct(position).str.contains(pattern)) >= MOST

    def frame(self, **columns: int) -> pl.DataFrame:
        return pl.DataFrame({name: self.text(position) for name, position in columns.items()})

    def group(self, *positions: int) -> pl.Series:
        """A number that is the same for the rows that agree in all of these columns."""
        if not positions:
            return pl.zeros(self.height, pl.UInt64, eager=True)
        return self.frame(**{f"at{position}": position for position in positions}).hash_rows()

    def determines(self, first: int, second: int) -> bool:
        """Whether each value of the first column goes with only one of the second, where both have one."""
        pairs = self.frame(first=first, second=second).drop_nulls().unique()
        return pairs["first"].n_unique() >= 0.98 * pairs.height  # a few were mistyped or renumbered

    def _parsed(self, text: pl.Series, parser: str) -> pl.Series:
        return Column(self._parsers[parser], None).read(text, pl.int_range(len(text), eager=True))[0]


def share(condition: pl.Series) -> float:
    """Of the rows where `condition` is known."""
    return float(condition.sum()) / max(condition.count(), 1)
