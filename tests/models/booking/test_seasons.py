from datetime import date

import numpy as np
import polars as pl
import pytest

from paxcast_models.booking.seasons import Seasons, day_date, day_number
from paxcast_models.calendar import Calendar, Event, is_region, regions
from paxcast_models.simulation import simulate_sales
from tests.models.booking.making import curves_of, replayed, wape


def counterpart(calendar, day):
    return day_date(Seasons.of(calendar, np.array([day_number(day)])).counterpart[0])


def test_moving_holidays_line_up_by_distance():
    # Spring Festival fell on 2024-02-10 and 2025-01-29; Easter on 2024-03-31 and 2025-04-20.
    assert counterpart(Calendar("CN"), date(2025, 1, 29)) == date(2024, 2, 10)
    assert counterpart(Calendar("CN"), date(2025, 1, 25)) == date(2024, 2, 6)
    assert counterpart(Calendar("FR"), date(2025, 4, 18)) == date(2024, 3, 29)


@pytest.mark.parametrize(
    ("country", "day", "expected"),
    [
        ("CN", date(2027, 2, 10), date(2026, 2, 21)),  # an observed day of Spring Festival
        ("US", date(2026, 7, 2), date(2025, 7, 2)),  # the eve of Independence Day (observed)
        ("GB-ENG", date(2022, 12, 27), date(2021, 12, 27)),
        ("EG", date(2031, 1, 24), date(2030, 2, 4)),  # Eid al-Fitr (estimated)
        ("CO", date(2026, 1, 12), date(2025, 1, 6)),  # Epiphany, moved to a Monday
    ],
)
def test_observed_and_estimated_holidays_line_up_with_last_years(country, day, expected):
    assert counterpart(Calendar(country), day) == expected


def test_a_day_near_any_holiday_is_compared_with_last_year():
    days = np.arange(day_number(date(2022, 1, 1)), day_number(date(2029, 1, 1)))
    for country in ("AE", "CN", "ID", "JP", "KR", "US"):
        assert (np.abs(days - Seasons.of(Calendar(country), days).counterpart - 365) <= 40).all()


@pytest.mark.parametrize(("country", "expected"), [(None, [4, 5, 6]), ("SA", [3, 4, 5])])
def test_the_weekend_is_the_countrys(country, expected):
    week = day_number(date(2025, 1, 6)) + np.arange(7)
    assert np.flatnonzero(Seasons.of(Calendar(country), week).long_weekend).tolist() == expected


def test_regions_are_named_and_accepted():
    assert regions()["GB-ENG"] == "United Kingdom: England"
    assert all(map(is_region, regions()))


def test_an_ordinary_day_lines_up_with_its_weekday_a_year_before():
    assert counterpart(Calendar("CN"), date(2025, 7, 16)) == date(2024, 7, 17)


def test_an_event_lines_up_with_the_last_one_of_its_name():
    fairs = tuple(Event("Fair", day, day) for day in (date(2025, 3, 4), date(2025, 9, 18)))
    assert counterpart(Calendar(events=fairs), date(2025, 9, 17)) == date(2025, 3, 3)


def test_the_calendar_improves_forecasts_around_simulated_holidays():
    rows = simulate_sales(2, 600, lead=30, seed=8).drop("capacity")
    holidays = pl.col("departure_date").is_between(date(2025, 1, 24), date(2025, 2, 7))
    knowing, not_knowing = (
        wape(replayed(curves_of(rows, calendar), 160, [14, 28]).filter(holidays))
        for calendar in (Calendar("CN"), Calendar())
    )
    assert knowing < 0.95 * not_knowing
