from datetime import date, timedelta

import numpy as np
import pytest

from paxcast.platform import clock

HEADER = "departure_date,booking_date,cancelled_date,party_size\n"
LOG = f"""{HEADER}2024-03-13,2024-03-10,,2
    2024-03-13,2024-03-10,,2
    2024-03-13,2024-03-11,2024-03-12,3
    2024-03-13,2024-03-13,2024-03-14,1
    2024-03-16,2024-03-13,,4
    """
CURVE = "days_before cumulative_sales"


def test_a_log_becomes_net_curves_that_end_at_its_last_event(store):
    report = store.load("bookings", LOG)
    assert store.rows("sales", CURVE) == ["3 4", "2 7", "1 4", "0 5", "3 4", "2 4"]
    assert report.formats["extract_date"] == "2024-03-14"


@pytest.mark.parametrize(("extract", "last"), [(date(2024, 3, 20), "0 4"), (date(2024, 3, 11), "2 7")])
def test_the_extract_date_can_be_given(store, extract, last):
    store.load("bookings", LOG, extract_date=extract)
    assert store.rows("sales", CURVE)[-1] == last


def test_curves_never_run_past_today(store):
    today = clock.today()
    rows = [f"{today + timedelta(5)},{today + timedelta(offset)},,1\n" for offset in (-1, 2)]
    assert store.load("bookings", HEADER + "".join(rows)).ignored == {"booked after the extract date": 1}
    assert store.rows("sales", CURVE) == ["6 1"]


def test_curves_equal_a_count_by_hand(store):
    rng, start = np.random.default_rng(3), date(2024, 3, 1)
    log = []
    for _ in range(200):
        departs = start + timedelta(int(rng.integers(6)))
        booked = departs - timedelta(int(rng.integers(15)))
        cancelled = booked + timedelta(int(rng.integers(20))) if rng.random() < 0.3 else ""
        log.append((departs, booked, cancelled, int(rng.integers(1, 5))))
    store.load("bookings", HEADER + "".join(",".join(map(str, row)) + "\n" for row in log))
    stored = store.frame("sales").select("departure_date", "days_before", "cumulative_sales").rows()
    assert len(stored) == 6 * 15
    for departure, lead, sold in stored:
        day = departure - timedelta(lead)
        assert sold == sum(
            n for departs, booked, off, n in log if departs == departure and booked <= day < (off or date.max)
        )


def test_a_whole_log_replaces_only_its_own_departures(store):
    store.load("bookings", LOG)
    store.load("bookings", f"{HEADER}2024-03-16,2024-03-13,2024-03-14,4\n2024-03-16,2024-03-16,,1")
    assert store.rows("sales", CURVE) == ["3 4", "2 7", "1 4", "0 5", "3 4", "2 0", "1 0", "0 1"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("2024-03-13,2024-03-13,,1", "had sold 5 by 2024-03-13"), ("2024-03-16,2024-03-13,,4", "extract_date=")],
)
def test_a_partial_log_needs_consent(store, rows, cause):
    store.load("bookings", LOG)
    assert cause in str(store.refusal("bookings", HEADER + rows))
    assert store.load("bookings", HEADER + rows, replace=True).removed


@pytest.mark.parametrize(("kept", "cancelled"), [(182, 0), (195, 0), (182, 60)])
def test_a_log_with_most_of_the_bookings_is_partial_too(store, kept, cancelled):
    def log(held):
        return HEADER + "2024-03-13,2024-03-13,,1\n" * held + "2024-03-13,2024-03-11,2024-03-12,1\n" * cancelled

    store.load("bookings", log(200))
    assert f"lacks {200 - kept} of their 200 seats" in str(store.refusal("bookings", log(kept)))
    assert "lacks 1 of the seats" in store.load("bookings", log(199)).notes[0]


@pytest.mark.parametrize("stray", ["2024-03-20,2024-03-13,2025-03-13,1", "2025-03-20,2025-03-13,,1"])
def test_a_stray_date_does_not_move_the_end_of_a_log(store, stray):
    rows = "".join(f"2024-03-20,2024-03-{day},,1\n" * 9 for day in (11, 12, 13))
    assert store.load("bookings", HEADER + rows + stray).formats["extract_date"] == "2024-03-13"
    assert store.rows("sales", "days_before") == ["9", "8", "7"]


def test_a_log_keeps_its_classes_fares_and_capacity(store):
    rows = "M,2024-03-13,2024-03-12,2,50,90\nM,2024-03-13,2024-03-13,1,80,90"
    store.load("bookings", f"fare_class,departure_date,booking_date,seats,fare,capacity\n{rows}")
    assert store.rows("sales", "fare_class fare cumulative_revenue capacity") == ["M 50.0 100.0 90", "M 80.0 180.0 90"]


def test_a_cancellation_without_a_date_is_never_counted_and_a_no_show_is(store):
    rows = "".join(f"2024-03-13,2024-03-13,{status}\n" for status in ("OK", "Cancelled", "No show"))
    assert store.load("bookings", f"departure_date,booking_date,status\n{rows}").ignored
    assert store.rows("sales", CURVE) == ["0 2"]


def test_events_out_of_order_are_faults(store):
    content = f"{HEADER}2024-03-13,2024-03-14,,1\n2024-03-13,2024-03-10,2024-03-09,1\n2024-03-13,2004-03-10,,1"
    columns = [fault["column"] for fault in store.refusal("bookings", content).errors]
    assert columns == ["booking_date", "cancelled_date", "booking_date"]
