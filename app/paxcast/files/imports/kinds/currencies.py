"""The currency of a file's prices, which must be one since they are added up."""

import polars as pl

from paxcast.files.imports.batch import Batch
from paxcast.files.imports.fields import PRICES
from paxcast.files.imports.schemas import Kind
from paxcast.files.imports.values import words
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy


class Currencies:
    def __init__(self) -> None:
        self._signs: set[str] = set()

    def read(self, rows: Batch, unless: pl.Expr | None = None) -> None:
        """Note the rows' `currency`, which has been read, and the signs beside their prices."""
        prices = list(filter(rows.has, PRICES))[: 1 if rows.layout.kind == Kind.TRIPS else None]  # a total may differ
        for price in prices:
            rows.read(f"{price}_sign", "sign", source=price, excused=pl.lit(True))
        counted = rows.frame.lazy() if unless is None else rows.frame.lazy().remove(unless)
        for name in ("currency", *(f"{price}_sign" for price in prices)):
            self._signs.update(counted.select(pl.col(name).drop_nulls().unique()).collect().to_series())

    def possible(self, *remedies: Remedy) -> set[str]:
        """What all of the file's codes and signs can stand for. Empty if it has none."""
        meanings = [words.currencies_named(sign) or {sign} for sign in self._signs]
        if meanings and not set.intersection(*meanings):
            raise Invalid(
                f"The fares are in more than one currency ({', '.join(sorted(self._signs)[:10])}), and cannot be "
                "added up. Convert them to one currency.",
                *remedies,
            )
        return set.intersection(*meanings) if meanings else set()
