"""Numbers for the series of one file, so that its rows need not carry four names each."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from paxcast.data.sales import series
from paxcast.files.imports import limits
from paxcast.files.imports.batch import Batch
from paxcast.platform.errors import Invalid

_NAMES = pl.col(series.NAMES)
_WITH_UNLISTED = 1.25  # a total may include a little that has no row of its own
_SUBTOTAL = (
    r"(?i)^\(?(?:all(?: (?:cabins|classes|flights|trains|services|routes))?|(?:.+ |sub-?)?totals?|sum|summe|gesamt|alle"
    r"|[合总小]计|全部|汇总)\)?$"
)


def read_names(rows: Batch) -> None:
    rows.read_service()
    rows.read_route()
    rows.read("cabin")
    rows.read("fare_class")
    # A pivot table names a group on its first row only, and the others must not pass for a series with no name.
    outermost = next((rows.frame[name] for name in series.NAMES if rows.frame[name].count()), None)
    if outermost is None or outermost[0] is None or outermost.null_count() <= outermost.count():
        return
    if not (outermost == outermost.shift()).any():
        raise Invalid(
            f"Column {rows.layout.column(outermost.name)} is filled on the first row of each group only, as in a pivot "
            "table. Repeat the name on every row."
        )


def ignore_subtotals(rows: Batch) -> None:
    """A cabin called All or Total, beside the cabins that it adds up, would count their seats twice."""
    totals = {}
    for name in series.NAMES:
        texts = rows.frame[name].unique()
        is_airport = (texts == "ALL") & (name in ("origin", "destination"))
        totals[name] = texts.filter(texts.str.contains(_SUBTOTAL) & ~is_airport).to_list()
    is_total = {name: pl.col(name).is_in(texts).fill_null(False) for name, texts in totals.items() if texts}
    sold, subtotals = pl.col("cumulative_sales").cast(pl.Int64), []
    for name in is_total:
        outer = series.NAMES[: series.NAMES.index(name)]
        parts = sold.filter(~pl.any_horizontal(is_total.values())).sum().over(*outer, "departure_date", "days_before")
        # Most of its figures show what the series is, since some of its parts may be in another block.
        adds_up = pl.when(parts > 0).then(sold.is_between(parts, _WITH_UNLISTED * parts))
        subtotals.append(is_total[name] & pl.col(f"adds_up_{name}").mean().over(series.NAMES).ge(0.5))
        rows.frame = rows.frame.with_columns(adds_up.alias(f"adds_up_{name}"))
    if subtotals:
        rows.ignore(pl.any_horizontal(subtotals).fill_null(False), "subtotals")


class SeriesNumbers:
    def __init__(self, cabins: Mapping[str, str]) -> None:
        self._cabins = cabins
        self._by_spelling: dict[tuple[str | None, ...], int] = {}
        self._by_key: dict[str, int] = {}
        self._uses: Counter[tuple[str | None, ...]] = Counter()

    def numbered(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add each row's `series`. The booking letters of one cabin have a number each."""
        # A series' rows mostly come together, so each run of them is looked up once.
        starts = (
            frame.lazy()
            .select(pl.any_horizontal(_NAMES.ne_missing(_NAMES.shift()), pl.row_index() == 0))
            .collect()
            .to_series()
        )
        runs = frame.select(_NAMES).filter(starts)
        run = starts.cum_sum() - 1
        spellings = runs.with_columns(uses=run.rle().struct.field("len")).group_by(_NAMES).sum()
        numbers = [self._number(tuple(spelling), uses) for *spelling, uses in spellings.iter_rows()]
        known = spellings.with_columns(series=pl.Series(numbers, dtype=pl.Int32))
        runs = runs.join(known, on=series.NAMES, how="left", nulls_equal=True, maintain_order="left")
        return frame.hstack(runs.select("series")[run])

    def names(self) -> pl.DataFrame:
        """By number. Of a series' spellings the commonest is kept, whatever the order of the rows."""
        ranked = sorted(
            (-uses, self._tidied(spelling), self._by_spelling[spelling]) for spelling, uses in self._uses.items()
        )
        commonest = {number: names for _, names, number in reversed(ranked)}
        rows = [commonest[number] for number in range(len(commonest))]
        return pl.DataFrame(rows, dict.fromkeys(series.NAMES, pl.String), orient="row")

    def _number(self, spelling: tuple[str | None, ...], uses: int) -> int:
        self._uses[spelling] += uses
        if spelling not in self._by_spelling:
            limits.check(len(self._by_spelling), limits.SERIES, "series", "Split the file by series.")
            key = series.key_of((name or "").rstrip(".") for name in spelling)  # a stray full stop makes no series
            self._by_spelling[spelling] = self._by_key.setdefault(key, len(self._by_key))
        return self._by_spelling[spelling]

    def _tidied(self, spelling: tuple[str | None, ...]) -> tuple[str, ...]:
        names = {field: name or "" for field, name in zip(series.NAMES, spelling, strict=True)}
        if self._cabins and not names["cabin"]:
            names["cabin"] = self._cabins.get(series.fold(names["fare_class"]), "")
        names["cabin"] = self._cabins.get(series.fold(names["cabin"]), names["cabin"])
        return tuple(names.values())
