"""One odd booking changes no other departure's curve."""

from datetime import date, timedelta

import pytest

from paxcast.platform import clock

START = date(2024, 3, 1)
LOG = "service,departure_date,booking_date,cancelled_date\n" + "".join(
    f"G1,{START + timedelta(departs)},{START + timedelta(departs - lead)},\n"
    for departs in range(30)
    for lead in range(max(departs - 20, 0), 15)
)


@pytest.mark.parametrize(
    "odd_rows",
    [
        f"G2,{START},{START - timedelta(1096)},",
        f"G2,{START},{START - timedelta(400)},\nG2,{START},{START - timedelta(200)},",
        f"G2,{START},{START},2026-03-01",
        f"G2,{START},{START},{clock.today() + timedelta(9000)}",
        "G2,2025-03-05,2025-03-01,",
    ],
    ids=["booked years ahead", "two far ahead", "cancelled far later", "cancelled in the future", "a mistyped year"],
)
def test_an_odd_booking_leaves_the_other_curves_alone(api, odd_rows):
    api.load("bookings", LOG)
    clean = api.export("sales")
    api.undo()
    api.load("bookings", LOG + odd_rows, skip_bad_rows=True)
    assert api.export("sales", service="G1").equals(clean)


def test_a_booking_far_ahead_is_counted_from_its_own_day(api):
    api.load("bookings", f"{LOG}G2,{START},{START - timedelta(1096)},")
    assert api.rows("sales", "cumulative_sales", service="G2") == ["1"] * 1097
