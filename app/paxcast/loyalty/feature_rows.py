"""Feature rows that callers send: their fields, and the checks that they pass before they are scored."""

import math
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast.platform.errors import Invalid
from paxcast_models.passenger.columns import AT_LEAST, FEATURES, RANGES, RFM
from paxcast_models.passenger.features import Columns

LONGEST_ID = 200
PassengerId = Annotated[str, msgspec.Meta(max_length=LONGEST_ID)] | int

_LEAST, _MOST = np.array([RANGES[name] for name in FEATURES]).T[:, :, None]
_values = attrgetter(*FEATURES)

FeatureRow: Any = msgspec.defstruct(
    "FeatureRow",
    [
        ("passenger_id", PassengerId),
        *((name, float) if name in RFM else (name, float | None, math.nan) for name in FEATURES),
        ("as_of", str | None, None),  # an exported row has it
    ],
    forbid_unknown_fields=True,
    gc=False,
)

ID_SCHEMA = {"type": ["string", "integer"], "maxLength": LONGEST_ID}
ROW_SCHEMA = {
    "type": "object",
    "required": ["passenger_id", *RFM],
    "additionalProperties": False,
    "properties": {"passenger_id": ID_SCHEMA, "as_of": {"type": ["string", "null"], "description": "Not used."}}
    | {
        name: {"type": "number" if name in RFM else ["number", "null"], "minimum": least, "maximum": most}
        for name, (least, most) in RANGES.items()
    },
}


def from_structs(rows: list[Any]) -> Columns:
    values = np.fromiter(chain.from_iterable(map(_values, rows)), np.float64, len(rows) * len(FEATURES))
    return _checked(np.ascontiguousarray(values.reshape(-1, len(FEATURES)).T))


def from_frame(rows: pl.DataFrame) -> Columns:
    if missing := [name for name in RFM if name not in rows]:
        raise Invalid(f"The table lacks the required column {missing[0]}.")
    values = np.full((len(FEATURES), rows.height), np.nan)
    for column in (column for column in rows if column.name not in ("passenger_id", "as_of")):
        if column.name not in FEATURES:
            raise Invalid(f"The table has a column that is no feature: {column.name[:60]!r}.")
        if not column.dtype.is_numeric() and column.null_count() < len(column):
            raise Invalid(f"The column {column.name} must hold numbers.")
        if column.null_count() < len(column):
            values[FEATURES.index(column.name)] = column.to_numpy()
    return _checked(values)


def _checked(values: NDArray[np.float64]) -> Columns:
    """`values` has shape (features, rows)."""
    columns = dict(zip(FEATURES, values, strict=True))
    faulty = (values < _LEAST) | (values > _MOST)
    faulty[: len(RFM)] |= np.isnan(values[: len(RFM)])
    if faulty.any():
        row, feature = np.argwhere(faulty.T)[0]
        least, most = RANGES[FEATURES[feature]]
        raise _fault(row, FEATURES[feature], f"must be a number from {least:g} to {most:g}")
    for name, least_name, least in (
        *((name, other, columns[other]) for name, other in AT_LEAST.items()),
        ("lifetime_travel_days", "1", columns["trips"] > 0),
    ):
        if (too_small := columns[name] < least).any():
            raise _fault(too_small.argmax(), name, f"must be at least {least_name}")
    return columns


def _fault(row: np.intp, name: str, message: str) -> Invalid:
    field = f"passengers.{row}.{name}"
    return Invalid(f"{field}: {message}", errors=[{"field": field, "message": message}])
