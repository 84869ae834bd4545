from datetime import date, time

import numpy as np
import polars as pl
import pytest

from paxcast_models.calendar import Calendar
from paxcast_models.passenger.columns import ATTRIBUTES, CABIN_SHARES
from paxcast_models.passenger.features import passenger_features
from paxcast_models.simulation import simulate_trips

DAY = date(2024, 10, 20)
COLUMNS = ["passenger_id", "departure_date", "departure_time", "cabin", "fare", "discount", "birth_year"]


def features(*trips, window=20, country="CN"):
    frame = pl.DataFrame([("a", *trip) for trip in trips], COLUMNS[: len(trips[0]) + 1], orient="row")
    return passenger_features(frame, DAY, window, Calendar(country)).row(0, named=True)


def test_a_history_worked_by_hand():
    row = features(
        (date(2024, 9, 30), time(12), "first", 800.0, 0.1, 1984),  # 20 days ago: just outside the window
        (date(2024, 10, 1), time(6, 59), "first", 400.0, 1.0, 1984),  # National Day
        (date(2024, 10, 12), time(7), "business", 300.0, 0.8, 1984),  # a Saturday that China worked
        (date(2024, 10, 20), time(11), "economy", 200.0, 0.5, 1984),  # a Sunday
        (date(2024, 10, 20), time(21), "premium economy", 100.0, None, None),
        (date(2024, 10, 21), time(9), "first", 9999.0, 1.0, 1984),  # tomorrow
    )
    fading = 0.5 ** (np.array([20, 19, 8, 0, 0]) / 20)
    assert row == pytest.approx(
        {"passenger_id": "a", "days_since_last_trip": 0, "trips": 4, "spend": 1000, "age": 40}
        | {"holiday_share": 0.25, "workday_share": 0.25, "weekend_share": 0.5}
        | {"idle_share": 0.5, "normal_share": 0.25, "busy_share": 0.25}
        | {"first_share": 0.25, "business_share": 0.25, "economy_share": 0.5, "mean_discount": 2.3 / 3}
        | {"days_since_first_trip": 20, "lifetime_trips": 5, "lifetime_travel_days": 4, "lifetime_spend": 1800}
        | {"recent_trips": 3, "recent_spend": 600}
        | {"weighted_trips": fading.sum(), "weighted_spend": fading @ [800, 400, 300, 200, 100]}
        | {"last_gap_days": 8, "gap_deviation_days": np.std([1, 11, 8], ddof=1), "last_fare": 200, "highest_fare": 800}
        | {"previous_days_since_last_trip": 0, "previous_trips": 1, "previous_spend": 800},
        abs=2e-4,
    )


def test_what_the_trips_do_not_say_stays_unknown():
    bare = pl.DataFrame({"passenger_id": ["a"], "departure_date": [DAY], "fare": [5.0]})
    row = passenger_features(bare, DAY, 20, Calendar()).row(0, named=True)
    assert [name for name in ATTRIBUTES if row[name] is not None] == ["holiday_share", "workday_share", "weekend_share"]


def test_booking_letters_and_placeholder_birth_years_are_not_guessed_at():
    row = features((DAY, time(9), "J", 1.0, 1.0, 1900))
    assert [row[name] for name in ("age", *CABIN_SHARES)] == [None] * 4


def test_someone_who_has_yet_to_travel_has_no_trips():
    row = features((date(2024, 11, 1), time(9), "first", 100.0))
    assert (row["days_since_last_trip"], row["trips"], row["spend"], row["lifetime_travel_days"]) == (None, 0, 0, 0)


def test_the_order_of_the_trips_changes_no_bit():
    trips = simulate_trips(200, 500).with_columns(pl.col("fare") * 1.0137)
    day = trips["departure_date"].max()
    shuffled = trips.sample(fraction=1, shuffle=True, seed=1)
    assert passenger_features(trips, day, 200, Calendar()).equals(passenger_features(shuffled, day, 200, Calendar()))
