"""Tables that are read with no database."""

import io

import pandas as pd
import polars as pl
import pytest

from paxcast.files.imports import frames
from paxcast.files.imports.schemas import Kind
from paxcast.platform.errors import Invalid
from paxcast_models.simulation import simulate_sales

SALES = simulate_sales(series=2, days=5, lead=4)


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        pl.DataFrame.to_pandas,
        lambda table: table.to_pandas().set_index("service").rename(columns={"cumulative_sales": "Seats Sold"}),
        lambda table: io.BytesIO(table.write_csv().encode()),
    ],
)
def test_a_frame_gives_what_an_import_stores(store, form):
    store.load("sales", SALES.write_csv())
    stored = store.frame("sales")
    read = frames.read(Kind.SALES, form(SALES)).select(stored.columns).with_columns(pl.col(pl.String).fill_null(""))
    assert read.sort(pl.all()).rows() == stored.with_columns(pl.col(pl.String).fill_null("")).sort(pl.all()).rows()


def test_a_frame_passes_the_validator():
    table = pd.DataFrame({"departure_date": ["2024-03-13", pd.Timestamp("2024-03-14")], "D-0": [5, -7]})
    with pytest.raises(Invalid, match="row 2, column D-0: “-7” is negative"):
        frames.read(Kind.SALES, table)


def test_posted_trips_are_read_as_an_import_reads_them():
    rows = [
        {"passenger_id": 9, "departure_date": "15MAR24", "fare": "¥1,310", "cabin": "二等座"},
        {"passenger_id": "8", "departure_date": "2024-03-16", "fare": 10.5, "status": "void"},
    ]
    read = frames.read(Kind.TRIPS, rows).select("passenger_id", "fare", "cabin", "refunded")
    assert read.rows() == [("9", 1310.0, "economy", False), ("8", 10.5, None, True)]


def test_the_kind_of_a_file_is_told_by_its_columns():
    file = io.BytesIO(b"member_no,recency,flights,spend\n7,1,2,30")
    assert frames.kind_of(file, [Kind.TRIPS, Kind.FEATURES]) == Kind.FEATURES
    assert frames.read(Kind.FEATURES, file).select("passenger_id", "as_of", "trips").rows() == [("7", None, 2)]
