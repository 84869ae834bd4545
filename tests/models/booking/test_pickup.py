"""The standard methods and similar pickup, against cases worked by hand."""

import pytest

from paxcast_models.booking import pickup
from paxcast_models.booking.similar import similar_pickup
from tests.models.booking.making import _, last_departure, one_series

# Two Mondays and a Tuesday have left. The third Monday has 30 in hand, two days out.
WEEKS = {0: [40, 30, 20], 1: [100, 50, 30], 7: [40, 24, 10], 14: [_, _, 30]}


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (pickup.seasonal_naive, 40),
        (pickup.additive, 30 + (20 + 30) / 2),
        (pickup.multiplicative, 30 * (40 + 40) / (20 + 10)),
        (pickup.advanced, 30 + (10 + 14) / 2 + (10 + 16) / 2),
        (pickup.regression, 60 + 3 * (30 - 20)),  # through the means (20, 60), with slope 600 / 200
    ],
)
def test_a_standard_method_gives_the_textbook_answer(method, expected):
    found = method(last_departure(one_series(WEEKS), 2))
    assert found.final == pytest.approx([expected])
    assert found.weights.sum() == pytest.approx(1)


def test_advanced_pickup_learns_from_departures_that_are_still_on_sale():
    # The first Monday sold 1 a day. The second is one day out, and sold 5 a day so far; what it sells next is unknown.
    rows = {0: list(range(18, 9, -1)), 7: [999, *range(45, 9, -5)], 14: [_] * 8 + [10]}
    assert pickup.advanced(last_departure(one_series(rows), 8)).final == pytest.approx([10 + 7 * (1 + 5) / 2 + 1])


def test_multiplicative_pickup_adds_when_past_departures_had_sold_nothing_yet():
    assert pickup.multiplicative(last_departure(one_series({0: [8, 0], 7: [_, 3]}), 1)).final == pytest.approx([11])


def test_a_weekday_that_never_ran_goes_by_the_other_days():
    assert pickup.additive(last_departure(one_series({0: [8, 2], 1: [9, 5], 3: [_, 3]}), 1)).final == pytest.approx([8])


def test_similar_pickup_weighs_curves_by_weekday_and_age():
    # Both past curves are exactly like this one, so only their days tell them apart: a Monday and a Saturday.
    found = similar_pickup(last_departure(one_series({0: [30, 10], 5: [20, 10], 7: [_, 10]}), 1))
    monday, saturday = (1 + 6 / 200) ** -2, (1.5 * 1.25 * (1 + 1 / 200)) ** -2
    share = monday / (monday + saturday)
    assert found.weights[:2, 0] == pytest.approx([share, 1 - share])
    assert found.final == pytest.approx([10 + 10 + share * (20 - 10)])  # the median, interpolated between the two


def test_similar_pickup_can_leave_the_range_of_past_finals():
    rows = {day: [held + 15, held] for day, held in enumerate([10, 20, 30, 40])} | {4: [_, 100]}
    assert similar_pickup(last_departure(one_series(rows), 1)).final == pytest.approx([115])
