import numpy as np
import pytest

from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.sponsors import choose_sponsor, relative_size
from tests.models.booking.making import MONDAY, _, live

TODAY = np.array([MONDAY + 100])
LONG, RETIRED, NEW = range(60, 102), range(40), [101]


def network(*series):
    """Each of `series` is its description, its days after MONDAY, and the curve that they all have."""
    rows = [(n, MONDAY + day, curve) for n, (_, days, curve) in enumerate(series) for day in days]
    number, day, sales = map(np.array, zip(*rows, strict=True))
    return Curves([member for member, *_ in series], number, day, sales.astype(np.float32))


@pytest.mark.parametrize(
    ("better", "days", "worse"),
    [
        (Series(7, "elsewhere", sponsor_only=True), LONG, (Series(1, "here", "north", "first"), LONG)),
        (Series(2, "here", "south", "first"), RETIRED, (Series(1, "here", "north", "second"), LONG)),
        (Series(2, "here", "south", "first"), LONG, (Series(1, "here", "north", "first"), RETIRED)),
        (Series(2, "here", "north", "first"), LONG, (Series(1, "here", "south", "first"), LONG)),
        (Series(2, "here", "south", "second"), LONG, (Series(1, "elsewhere", "north", "first"), LONG)),
    ],
)
def test_the_sponsor_is_the_named_one_or_the_markets_closest(better, days, worse):
    new = Series(0, "here", "north", "first", sponsor=7)
    curves = network((new, NEW, [_, 5]), (*worse, [9, 5]), (better, days, [9, 5]))
    assert choose_sponsor(curves, 0, TODAY) == [2]


def test_a_new_series_is_scaled_by_its_sales_in_hand():
    curves = network((Series(0, "here"), NEW, [_, 390]), (Series(1, "here"), LONG, [250, 190]))
    size = (390 + 10) / (190 + 10)
    assert relative_size(curves, np.array([0]), TODAY, np.array([1]))[0] == pytest.approx([size])
    row = live(curves, "additive-pickup", TODAY[0]).row(0, named=True)
    assert (row["sponsor_id"], row["forecast"]) == (1, pytest.approx(390 + size * 60))


def test_its_first_departures_correct_the_scale():
    curves = network((Series(0, "here"), [99, 100, 101], [349, 100]), (Series(1, "here"), LONG, [160, 100]))
    by_sales, by_pickup = (349 + 349 + 100 + 10) / (160 + 160 + 100 + 10), (249 + 3) / (60 + 3)
    assert relative_size(curves, np.array([2]), TODAY, np.array([1]))[0] == pytest.approx(
        [(by_sales * by_pickup) ** 0.5]
    )


def test_a_new_series_that_has_only_just_opened_is_sized_by_its_seats_with_a_wide_interval():
    curves = network((Series(0, "here"), [102], [_, _, 0]), (Series(1, "here"), range(60, 103), [160, 120, 80]))
    curves.capacity = np.where(curves.series == 0, 400, 200) * np.ones_like(curves.sales)
    row = live(curves, "additive-pickup", TODAY[0]).row(0, named=True)
    assert row["forecast"] == pytest.approx(2 * 80)
    assert row["low"] < 80 < 240 < row["high"]
