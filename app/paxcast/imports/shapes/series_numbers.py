"""Numbers for the series of one file, so that its rows need not carry four names each."""

from collections.abc import Mapping

import polars as pl
from sqlalchemy import Connection

from paxcast.imports import limits
from paxcast.imports.rows import Rows
from paxcast.sales import series


def read_names(rows: Rows) -> None:
    rows.read("service")
    rows.read_route()
    rows.read("cabin")


class SeriesNumbers:
    def __init__(self, cabins: Mapping[str, str]) -> None:
        self._cabins = cabins
        self._by_spelling: dict[tuple[str | None, ...], tuple[int, int]] = {}
        self._by_key: dict[str, int] = {}
        self._names: list[tuple[str, ...]] = []  # by number
        self._letters: dict[str, int] = {}

    def numbered(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add each row's `series`, and its `letter`, which tells apart the booking letters of one cabin."""
        names = [name for name in series.NAMES if frame[name].count()] or ["service"]
        spellings = frame.select(series.NAMES).unique(names)
        numbers = [self._by_spelling.get(spelling) or self._add(spelling) for spelling in spellings.iter_rows()]
        known = spellings.select(names).hstack(
            pl.DataFrame(numbers, {"series": pl.Int32, "letter": pl.Int32}, orient="row")
        )
        return frame.join(known, on=names, how="left", nulls_equal=True, maintain_order="left")

    def name(self, number: int) -> str:
        return " ".join(filter(None, self._names[number]))

    def register(self, conn: Connection) -> pl.Series:
        """The stored series' ids, by number."""
        return series.register(conn, pl.DataFrame(self._names, dict.fromkeys(series.NAMES, pl.String), orient="row"))

    def _add(self, spelling: tuple[str | None, ...]) -> tuple[int, int]:
        *others, written = (name or "" for name in spelling)
        letter = series.fold(written)
        names = (*others, self._cabins.get(letter, written))
        number = self._by_key.setdefault(series.key_of(names), len(self._names))
        limits.check(len(self._by_spelling), limits.SERIES, "series", "Is a column of ids taken for the service?")
        # Of several spellings the least is kept, whatever the order of the rows.
        self._names[number : number + 1] = [min([names, *self._names[number : number + 1]])]
        self._by_spelling[spelling] = number, self._letters.setdefault(letter, len(self._letters))
        return self._by_spelling[spelling]
