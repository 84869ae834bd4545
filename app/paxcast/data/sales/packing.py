"""The stored form of a curve: for each measure, an array of little-endian integers by days before departure.

-1 is unknown. An array ends at its last known cell, and is null if it has none. This layout is what users' databases
hold and what the view `report_sales` reads, so changing it takes a migration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

UNKNOWN = -1
Cells = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True)
class Measure:
    column: str  # in the table of curves
    field: str  # in imports and exports
    cell: np.dtype[Any]
    scale: int = 1  # cells to one unit of the field

    def cells(self, values: pl.Series) -> Cells:
        """The known `values` of the field as cells."""
        return np.asarray(((values * self.scale).round() if self.scale > 1 else values).to_numpy(), self.cell)

    def values(self, cells: Cells) -> NDArray[np.floating[Any]]:
        """`cells` in the field's unit, with NaN for the unknown. Money needs double precision, and counts do not."""
        values = cells / self.scale if self.scale > 1 else cells.astype(np.float32)
        values[cells == UNKNOWN] = np.nan
        return values

    def leads(self, packed: Sequence[bytes | None]) -> int:
        """The number of cells in the longest array."""
        return max(map(len, filter(None, packed)), default=0) // self.cell.itemsize

    def unpack(self, packed: Sequence[bytes | None], leads: int) -> Cells:
        """Stored arrays as a read-only (n, leads) matrix, cut or filled out to that width."""
        size = leads * self.cell.itemsize
        joined = b"".join([(cells or b"")[:size].ljust(size, b"\xff") for cells in packed])
        return np.frombuffer(joined, self.cell).reshape(len(packed), leads)

    def pack(self, cells: Cells) -> pl.Series:
        known = cells != UNKNOWN
        lengths = (cells.shape[1] - known[:, ::-1].argmax(axis=1)) * known.any(axis=1)
        packed = [row[:length].tobytes() or None for row, length in zip(cells, lengths.tolist(), strict=True)]
        return pl.Series(self.column, packed, pl.Binary)


_MILLIONTHS = 10**6

SOLD = Measure("sales", "cumulative_sales", np.dtype("<i4"))
CAPACITY = Measure("capacity", "capacity", np.dtype("<i4"))
FARE = Measure("fare", "fare", np.dtype("<i8"), _MILLIONTHS)
REVENUE = Measure("revenue", "cumulative_revenue", np.dtype("<i8"), _MILLIONTHS)
CLOSED = Measure("closed", "closed", np.dtype("i1"))

MEASURES = (SOLD, CAPACITY, FARE, REVENUE, CLOSED)
