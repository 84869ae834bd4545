"""Feature rows that callers send: their fields, and the checks that they pass before they are scored."""

import math
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast.files.imports.values.numbers import HIGHEST_SHARE
from paxcast.platform.errors import Invalid
from paxcast_models.passenger.columns import CABIN_SHARES, DAY_SHARES, FEATURES, HOUR_SHARES, OLDEST, RFM
from paxcast_models.passenger.features import Columns

LONGEST_ID = 200
PassengerId = Annotated[str, msgspec.Meta(max_length=LONGEST_ID)] | int

_RANGES = (
    dict.fromkeys(FEATURES, (0.0, 1e7))
    | dict.fromkeys((*DAY_SHARES, *HOUR_SHARES, *CABIN_SHARES), (0.0, 1.0))
    | {name: (-1e18, 1e18) for name in FEATURES if name.endswith("spend")}
    | {"age": (0.0, OLDEST), "mean_discount": (0.0, HIGHEST_SHARE)}
)
_LEAST, _MOST = np.array([_RANGES[name] for name in FEATURES]).T[:, :, None]
_values = attrgetter(*FEATURES)

FeatureRow: Any = msgspec.defstruct(
    "FeatureRow",
    [
        ("passenger_id", PassengerId),
        *((name, float) if name in RFM else (name, float | None, math.nan) for name in FEATURES),
    ],
    forbid_unknown_fields=True,
    gc=False,
)

ID_SCHEMA = {"type": ["string", "integer"], "maxLength": LONGEST_ID}
ROW_SCHEMA = {
    "type": "object",
    "required": ["passenger_id", *RFM],
    "additionalProperties": False,
    "properties": {"passenger_id": ID_SCHEMA}
    | {
        name: {"type": "number" if name in RFM else ["number", "null"], "minimum": least, "maximum": most}
        for name, (least, most) in _RANGES.items()
    },
}


def from_structs(rows: list[Any]) -> Columns:
    values = np.fromiter(chain.from_iterable(map(_values, rows)), np.float64, len(rows) * len(FEATURES))
    return _checked(np.ascontiguousarray(values.reshape(-1, len(FEATURES)).T))


def from_frame(rows: pl.DataFrame) -> Columns:
    if missing := [name for name in RFM if name not in rows]:
        raise Invalid(f"The table lacks the required column {missing[0]}.")
    values = np.full((len(FEATURES), rows.height), np.nan)
    for column in (column for column in rows if column.name != "passenger_id"):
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
        least, most = _RANGES[FEATURES[feature]]
        raise _fault(row, FEATURES[feature], f"must be a number from {least:g} to {most:g}")
    for name, least_name, least in (
        ("days_since_first_trip", "days_since_last_trip", columns["days_since_last_trip"]),
        ("lifetime_trips", "trips", columns["trips"]),
        ("lifetime_travel_days", "1", columns["trips"] > 0),
    ):
        if (too_small := columns[name] < least).any():
            raise _fault(too_small.argmax(), name, f"must be at least {least_name}")
    return columns


def _fault(row: np.intp, name: str, message: str) -> Invalid:
    field = f"passengers.{row}.{name}"
    return Invalid(f"{field}: {message}", errors=[{"field": field, "message": message}])
