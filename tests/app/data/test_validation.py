from datetime import date, datetime

import polars as pl
import pytest

from paxcast.data.sales import service as sales
from paxcast.data.trips import service as trips
from paxcast.data.validation import SALES, TRIPS
from paxcast.platform.errors import Invalid

OBSERVATION = {"service": "G1", "departure_date": date(2024, 3, 13), "days_before": 3, "cumulative_sales": 7}
TRIP = {"passenger_id": "a", "departure_date": date(2024, 3, 13), "fare": 10.0}


def test_a_frame_is_typed_as_pandas_or_a_csv_reader_leaves_it():
    given = {"service": 7, "days_before": "3", "cumulative_sales": 7.0, "capacity": float("nan")}
    for day in ("2024-03-13", datetime(2024, 3, 13, 9, 30)):  # noqa: DTZ001
        typed = SALES.validate(pl.DataFrame([given | {"departure_date": day}]))
        assert typed.select(*SALES.schema).schema == SALES.schema
        assert typed.select(*OBSERVATION, "capacity").row(0) == ("7", date(2024, 3, 13), 3, 7, None)


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("cumulative_sales", -7, "is negative"),
        ("cumulative_sales", 7.5, "is not a whole number"),
        ("cumulative_sales", 2**40, "is not a whole number"),
        ("cumulative_sales", None, "has no value"),
        ("days_before", 1101, "is past the limit"),
        ("departure_date", 19_000, "is not a date"),
        ("departure_date", date(1800, 1, 1), "is not a date between"),
        ("service", "G\0", "null character"),
    ],
)
def test_a_bad_value_is_named(field, value, reason):
    with pytest.raises(Invalid, match=f"Row 1 of the sales, column {field}: .*{reason}"):
        SALES.validate(pl.DataFrame([OBSERVATION | {field: value}]))


def test_a_missing_column_is_named():
    with pytest.raises(Invalid, match="lack the column fare"):
        TRIPS.validate(pl.DataFrame([TRIP]).drop("fare"))


@pytest.mark.parametrize(
    ("data", "row"),
    [
        (sales, OBSERVATION | {"cumulative_sales": -7}),
        (trips, TRIP | {"fare": float("inf")}),
        (trips, TRIP | {"passenger_id": None}),
        (trips, TRIP | {"birth_year": 2025}),
    ],
)
def test_nothing_is_stored_unchecked(db, data, row):
    with pytest.raises(Invalid), db.write() as conn:
        data.merge(conn, pl.DataFrame([row]))
