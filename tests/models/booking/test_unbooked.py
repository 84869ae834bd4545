"""Departures that are scheduled, but have no snapshot yet."""

import numpy as np
import pytest

from tests.models.booking.making import MONDAY, _, live, one_series

HISTORY = {day: [50 + 30 * (day % 7 == 4) + day % 3, 30, 2] for day in range(70)}


def forecast(day, scheduled=True):
    curves = one_series(HISTORY | {day: [_, _, _]})
    curves.scheduled = (lambda departures, _: np.ones(len(departures), bool)) if scheduled else None
    return live(curves, origin=MONDAY + 69)


def test_one_within_the_curves_is_forecast_from_nothing_in_hand():
    row = forecast(71).row(0, named=True)
    assert (row["sales_in_hand"], row["snapshot_date"], row["days_before"]) == (0, None, 2)
    assert 40 < row["forecast"] < 50  # its weekday goes on to sell 49, and it is a little behind


@pytest.mark.parametrize(("day", "final"), [(280, 51), (284, 81)])
def test_one_beyond_every_curve_gets_the_usual_final_of_its_weekday(day, final):
    row = forecast(day).row(0, named=True)
    assert row["low"] < row["forecast"] == pytest.approx(final, abs=1)


def test_one_that_is_not_scheduled_is_not_forecast():
    assert forecast(71, scheduled=False).is_empty()
