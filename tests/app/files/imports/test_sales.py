import io

import pytest

from paxcast.files.imports import records, service
from paxcast.files.imports.schemas import Kind, Options
from paxcast.platform.schemas import Page

LONG = "service,departure_date,days_before,cumulative_sales\n"
CURVE = "days_before cumulative_sales"


@pytest.mark.parametrize(
    "days",
    ["D-30,D-7,D-0", "30,7,0", "30_SeatsSold_sum,7_SeatsSold_sum,0_SeatsSold_sum", "提前30天,提前7天,发车当天"],
)
def test_wide_tables(store, days):
    report = store.load("sales", f"service,departure_date,Target,{days}\nG7,2024-03-13,999,10,,50")
    assert store.rows("sales", CURVE) == ["30 10", "0 50"]
    assert report.unused_columns == ["Target"]


def test_a_wide_table_by_snapshot_date(store):
    report = store.load(
        "sales", "departure_date,12/03/2024,13/03/2024,14/03/2024\n2024-03-13,40,50,50\n2024-03-20,4,5,6"
    )
    assert store.rows("sales", CURVE) == ["1 40", "0 50", "8 4", "7 5", "6 6"]
    assert report.ignored == {"snapshots after departure": 1}


def test_zeros_that_fill_the_days_to_come_are_not_sales(store):
    store.load("sales", "departure_date,D-2,D-1,D-0\n2024-03-13,0,45,50\n2024-03-14,30,35,0\n2024-03-15,20,0,0")
    assert store.rows("sales", CURVE) == ["2 0", "1 45", "0 50", "2 30", "1 35", "2 20"]


def test_collection_points_must_be_mapped_to_days(store):
    content = "departure_date,DCP1,DCP2\n2024-03-13,12,30"
    assert "map=DCP1=D-63" in str(store.refusal("sales", content))
    store.load("sales", content, map=["DCP1=D-63", "DCP2=D-56"])
    assert store.rows("sales", CURVE) == ["63 12", "56 30"]


def test_a_later_import_corrects_an_earlier_one_whatever_the_case(store):
    store.load("sales", f"{LONG}G7,2024-03-13,2,30\ng7,2024-03-13,1,40\nG7,2024-03-13,3,20")
    report = store.load(
        "sales", f"{LONG} g7 ,2024-03-13,2,30\nｇ７,2024-03-13,1,41\ng7,2024-03-13,0,50\ng7,2024-03-13,3,"
    )
    assert store.rows("sales", f"service {CURVE}") == ["G7 3 20", "G7 2 30", "G7 1 41", "G7 0 50"]
    assert (report.new, report.changed, report.unchanged, report.ignored) == (1, 1, 1, {"no sales figure": 1})


def test_a_stray_full_stop_makes_no_second_series(store):
    store.load("sales", f"{LONG}G7.,2024-03-13,2,30\nG7,2024-03-13,1,40\nG7,2024-03-13,0,50")
    assert store.rows("sales", "service") == ["G7"] * 3


def test_repeated_rows_count_once_and_conflicting_ones_are_named(store):
    content = f"{LONG}G7,2024-03-13,2,30\nG7,2024-03-13,2,30\nG7,2024-03-13,1,40\ng7,2024-03-13,1,41"
    assert [(fault["row"], fault["value"]) for fault in store.refusal("sales", content).errors] == [
        (4, "40"),
        (5, "41"),
    ]
    assert store.load("sales", content, skip_bad_rows=True).ignored == {"repeated rows": 1, "faulty": 2}
    assert store.rows("sales", CURVE) == ["2 30"]


def test_booking_letters_add_up_only_as_the_user_maps_them(store):
    content = "rbd,departure_date,D-0\nJ,2024-03-13,5\nC,2024-03-13,5\nY,2024-03-13,90"
    store.load("sales", content, cabin=["J,c=business"])
    assert store.rows("sales", "cabin cumulative_sales") == ["Y 90", "business 10"]


def test_every_fault_is_named_at_once_and_skipping_lists_them(store):
    content = f"{LONG}G7,2024-03-13,3,20\nG7,2024-03-13,2,-4\nG7,2024-02-30,1,sixty\nG7,2024-03-13,,50"
    expected = [(3, "cumulative_sales", "-4"), (4, "departure_date", "2024-02-30"), (4, "cumulative_sales", "sixty")]
    expected.append((5, "days_before", None))
    refusal = store.refusal("sales", content)
    assert [(fault["row"], fault["column"], fault.get("value")) for fault in refusal.errors] == expected
    assert "row 3, column cumulative_sales: “-4” is negative" in str(refusal)
    report = store.load("sales", content, skip_bad_rows=True)
    assert [(fault.row, fault.column, fault.value) for fault in report.skipped] == expected
    assert store.rows("sales", CURVE) == ["3 20"]


def test_snapshots_after_departure_and_days_to_come_are_passed_over(store):
    rows = "2024-03-13,2024-03-13,5\n2024-03-13,2024-03-14,4\n2124-03-13,2124-03-12,3"
    report = store.load("sales", f"departure_date,as_of,sold\n{rows}")
    assert (store.rows("sales", CURVE), report.ignored) == (
        ["0 5"],
        {"snapshots after departure": 1, "dated after today": 1},
    )


def test_classes_fares_revenue_and_closures_are_kept(store):
    header = "cabin,booking_class,departure_date,days_before,sold,price,cum_revenue,closed"
    store.load("sales", f"{header}\neconomy,M,2024-03-13,0,10 PAX,€89.50,850,True\neconomy,Y,2024-03-13,0,4,200,800,no")
    stored = store.rows("sales", "fare_class cumulative_sales fare cumulative_revenue closed")
    assert stored == ["M 10 89.5 850.0 True", "Y 4 200.0 800.0 False"]


def test_a_dry_run_shows_the_file_and_what_it_would_overwrite(store):
    store.load("sales", f"{LONG}G7,2024-03-13,1,40")
    shown = store.load("sales", f"{LONG}G7,2024-03-13,1,41\nG9,2024-03-15,1,5", dry_run=True).preview
    assert shown.columns[0].model_dump() == {"name": "service", "samples": ["G7", "G9"], "field": "service"}
    assert (shown.series, shown.first_departure.day, shown.last_observed.day) == (["G7", "G9"], 13, 14)
    assert shown.rows[0] == {"service": "G7", "departure_date": "2024-03-13", "days_before": 1, "cumulative_sales": 41}
    assert [(old.series, old.old, old.new) for old in shown.overwritten] == [("G7", 40, 41)]


def test_the_columns_of_a_file_that_would_be_refused_can_be_seen(store):
    columns = service.peek(store.db, Kind.SALES, io.BytesIO(b"Zug,Tag,\nG7,2024-03-13,1"), Options())
    assert [(column.name, column.samples, column.field) for column in columns] == [
        ("Zug", ["G7"], "service"),
        ("Tag", ["2024-03-13"], None),
        ("#3", ["1"], None),
    ]


def test_a_dry_run_counts_exactly_and_leaves_no_trace(store):
    store.load("sales", f"{LONG}G7,2024-03-13,1,40")
    report = store.load("sales", f"{LONG}G7,2024-03-13,1,41\nG9,2024-03-13,1,5", dry_run=True, save_profile="x")
    assert (report.id, report.new, report.changed, report.columns["service"]) == (None, 1, 1, "service")
    assert store.rows("sales", CURVE) == ["1 40"]
    with store.db.read() as conn:
        assert [record.new for record in records.list_imports(conn, Page())] == [1]


def test_daily_sales_are_not_taken_for_running_totals(store):
    rows = "".join(f"2024-03-13,{lead},{5 + lead * 7 % 11}\n" for lead in range(30))
    content = f"departure_date,days_before,tickets\n{rows}"
    assert "running totals" in str(store.refusal("sales", content))
    assert store.load("sales", content, map=["tickets=cumulative_sales"]).notes


def test_names_left_blank_by_a_pivot_table_are_not_a_series(store):
    content = f"{LONG}G7,2024-03-13,0,40\n,2024-03-14,0,41\n,2024-03-15,0,42"
    assert "pivot table" in str(store.refusal("sales", content))
