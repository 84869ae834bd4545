"""Seeded properties: an export imports again unchanged, and neither row order nor block size changes a result."""

import csv
import io
import re
from contextlib import suppress
from datetime import date

import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from paxcast.data.sales import service as sales
from paxcast.files.exports import files
from paxcast.files.imports import spool
from paxcast.files.imports.formats import delimited
from paxcast.files.imports.values import words
from paxcast.platform.errors import Refusal
from paxcast_models.simulation import simulate_sales, simulate_trips

# Each example takes several imports, which makes shrinking too slow.
few = settings(max_examples=12, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])


def is_storable(text):
    with suppress(words.Unreadable):
        return words.identifier(text) is not None


AWKWARD = [
    "007",
    "7",
    "=1+1",
    "'=A",
    "@x",
    "-2",
    'a"b',
    "a,b;c",
    "北京南",
    "Total",
    "#1",
    "<r>x</r>",
    "110000000000000123",
]
NAMES = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=8
).filter(is_storable)
DAYS = st.dates(date(2024, 1, 1), date(2024, 1, 3))
TRIPS = st.lists(
    st.fixed_dictionaries(
        {"passenger_id": NAMES, "departure_date": DAYS, "fare": st.integers(0, 10**7).map(lambda n: n / 1000)},
        optional={
            **dict.fromkeys(["service", "origin", "cabin"], NAMES),
            "departure_time": st.times().map(lambda time: f"{time:%H:%M:%S}"),
            "discount": st.integers(0, 1000).map(lambda n: n / 1000),
            "birth_year": st.integers(1900, 2023),
        },
    ),
    min_size=1,
    max_size=12,
)
SALES = st.lists(
    st.fixed_dictionaries(
        {"service": NAMES, "departure_date": DAYS, "days_before": st.integers(0, 1100)}
        | {"cumulative_sales": st.integers(0, 10**7)},
        optional={"cabin": NAMES, "capacity": st.integers(0, 2000)},
    ),
    min_size=1,
    max_size=12,
    unique_by=lambda row: row["days_before"],
)
TABLES = st.tuples(st.just("trips"), TRIPS) | st.tuples(st.just("sales"), SALES)


def stored_from(store, kind, content, **options):
    store.empty()
    store.load(kind, content, **options)
    return store.frame(kind).sort(pl.all())


def as_json(rows):
    return pl.DataFrame(rows).write_json().encode()


def exported_and_imported_again(store, kind, rows, file_format):
    paid = ["discount=discount"] * any("discount" in row for row in rows)  # which only an export needn't say
    stored, out = stored_from(store, kind, as_json(rows), map=paid), io.BytesIO()
    files.render(stored, file_format, out)
    exported = out.read()
    assert stored_from(store, kind, exported).equals(stored)
    return exported


@few
@given(table=TABLES)
def test_a_csv_export_imports_again_unchanged_and_holds_no_formula(store, table):
    exported = exported_and_imported_again(store, *table, "csv")
    assert store.load(table[0], exported).unchanged == len(table[1])
    cells = [cell for row in csv.reader(io.StringIO(exported.decode("utf-8-sig"))) for cell in row]
    assert not any(re.match("[=+@-]", cell) for cell in cells)


def test_an_exported_fare_cannot_be_taken_for_thousands(store):
    rows = [{"passenger_id": "a", "departure_date": "2024-03-13", "fare": fare} for fare in (1.054, 640.0)]
    assert b",640.0," in exported_and_imported_again(store, "trips", rows, "csv")


@settings(few, max_examples=6)
@given(table=TABLES)
def test_a_workbook_export_imports_again_unchanged(store, table):
    assert exported_and_imported_again(store, *table, "xlsx").startswith(b"PK")


@few
@given(table=TABLES, random=st.randoms(use_true_random=True))
def test_row_order_changes_nothing(store, table, random):
    kind, rows = table
    assert stored_from(store, kind, as_json(rows)).equals(
        stored_from(store, kind, as_json(random.sample(rows, len(rows))))
    )


@pytest.mark.parametrize("kind", ["sales", "bookings", "trips"])
def test_a_file_that_spills_to_disk_in_many_parts_gives_the_same(store, monkeypatch, kind):
    table = simulate_sales(series=3, days=30, lead=10) if kind == "sales" else simulate_trips(passengers=100)
    if kind == "trips":
        table = table.with_columns(ticket_number=pl.row_index() // 2, coupon=pl.row_index() % 2 + 1, ticket_total=500)
        table = pl.concat([table, table.head(50)])
    if kind == "bookings":
        table = table.select("origin", "departure_date", "booking_date").tail(500)
    content = table.sample(fraction=1, shuffle=True, seed=1).write_csv().encode()
    whole = stored_from(store, kind, content)
    monkeypatch.setattr(delimited, "CELLS_PER_BLOCK", 3000)
    monkeypatch.setattr(sales, "_CURVES_PER_STEP", 50)
    for name, value in {"ROWS_PER_PART": 200, "_SAMPLE_STEP": 10, "_BYTES_IN_MEMORY": 1000}.items():
        monkeypatch.setattr(spool, name, value)
    assert stored_from(store, kind, content).equals(whole)


CELLS = st.sampled_from(
    ["", " ", "0", "7", "1.000", "1,5", "-1", "2024-03-13", "3/4/24", "13.03.2024 09:12", "a", "void", '"', "€5", "\0"]
)
HEADERS = {
    "sales": "service route departure_date days_before snapshot_date sold capacity D-1 D-0 2024-03-12",
    "bookings": "cabin departure_date booking_date cancelled_date seats status",
    "trips": "passenger_id trip_id ticket_no coupon departure_date time fare ticket_total status dob currency",
}


@settings(few, max_examples=60)
@given(kind=st.sampled_from(list(HEADERS)), data=st.data(), skip=st.booleans())
def test_any_table_is_stored_or_refused_in_words(store, kind, data, skip):
    names = HEADERS[kind].split()
    header = [name for name in names if name not in data.draw(st.sets(st.sampled_from(names), max_size=3))]
    rows = data.draw(st.lists(st.lists(CELLS, min_size=len(header) - 1, max_size=len(header) + 1), max_size=5))
    content = "\n".join(";".join(row) for row in [header, *rows]).encode()
    try:
        outcome = store.load(kind, content, skip_bad_rows=skip, dry_run=True).summary()
    except Refusal as refusal:
        outcome = str(refusal)
    assert outcome.endswith(".")


def test_an_export_of_deep_discounts_imports_again_without_a_question(store):
    rows = [{"passenger_id": name, "departure_date": date(2024, 1, 1), "fare": 9, "discount": 0.2} for name in "abc"]
    assert exported_and_imported_again(store, "trips", rows, "csv").count(b"0.2") == 3
