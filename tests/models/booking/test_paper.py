"""The paper's formulas, against cases worked by hand and against the standard library."""

from statistics import correlation

import numpy as np
import pytest

from paxcast_models.booking import paper
from paxcast_models.booking.correlation import FLOOR, Correlations, lag_correlation, lead_correlation
from tests.models.booking.making import MONDAY, _, last_departure, one_series

# One day out, the last departure has sold 10, and had sold 4 the day before. The gaps at j = 1 and 2 are
# (2, 2) three days earlier, (-1, 0) two days earlier and (0, 2) one day earlier.
THREE_DAYS = {0: [20, 12, 6], 1: [12, 9, 4], 2: [16, 10, 6], 3: [_, 10, 4]}
FINALS = [20, 12, 16]


def inverse_distance_mean(distances, finals=FINALS):
    return sum(final / d for final, d in zip(finals, distances, strict=True)) / sum(1 / d for d in distances)


def test_simple_weighs_every_lead_alike():
    found = paper.simple(last_departure(one_series(THREE_DAYS), 1))
    assert found.final == pytest.approx([(20 / 8 + 12 / 1 + 16 / 4) / (1 / 8 + 1 + 1 / 4)])
    assert found.weights[:3, 0] == pytest.approx([2 / 11, 8 / 11, 1 / 11])


def test_model_divides_by_the_square_of_the_lead_and_multiplies_by_the_lag():
    distances = [3 * (4 + 4 / 4), 2 * (1 + 0), 1 * (0 + 4 / 4)]
    assert paper.model(last_departure(one_series(THREE_DAYS), 1)).final == pytest.approx(
        [inverse_distance_mean(distances)]
    )


def test_model_1_weighs_each_lead_by_its_correlation_with_the_final():
    c1, c2 = correlation([12, 9, 10], FINALS), correlation([6, 4, 6], FINALS)
    distances = [3 * (4 * c1 + 4 * c2), 2 * c1, 4 * c2]
    assert paper.model_1(last_departure(one_series(THREE_DAYS), 1)).final == pytest.approx(
        [inverse_distance_mean(distances)]
    )


def test_model_2_divides_by_the_correlation_of_finals_that_many_days_apart():
    rng = np.random.default_rng(0)
    rows = {day: (np.array([60, 40, 20]) + day + rng.integers(0, 15, 3)).tolist() for day in range(43)}
    finals = [rows[day][0] for day in range(42)]
    c = {j: correlation([rows[day][j] for day in range(42)], finals) for j in (1, 2)}
    distances = []
    for k in range(1, 7):
        mondays = range(7, 42, 7)
        closeness = correlation([finals[day] for day in mondays], [finals[day - k] for day in mondays])
        distances.append(sum(c[j] * (rows[42 - k][j] - rows[42][j]) ** 2 for j in c) / max(closeness, FLOOR))
    expected = inverse_distance_mean(distances, finals[:-7:-1])
    assert paper.model_2(last_departure(one_series(rows), 1)).final == pytest.approx([expected])


def test_exact_matches_are_averaged():
    rows = THREE_DAYS | {0: [20, 10, 4], 2: [17, 10, 4]}
    assert paper.simple(last_departure(one_series(rows), 1)).final == pytest.approx([18.5])


def test_further_out_only_departed_days_and_known_leads_count():
    rows = {0: [20, 12, 6], 1: [12, 9, 3], 2: [99, 99, 4], 3: [99, 99, 4]}
    assert paper.simple(last_departure(one_series(rows), 2)).final == pytest.approx(
        [inverse_distance_mean([4, 1], [20, 12])]
    )


def test_a_negative_or_undefined_correlation_counts_as_the_floor():
    curves = one_series({0: [10, 9, 3, 5], 1: [20, 19, 2, 5], 2: [30, 29, 1, 5]})
    assert lead_correlation(curves, 0, MONDAY + 2, np.arange(4)) == pytest.approx([1, 1, FLOOR, FLOOR])


def test_correlations_come_from_the_21_weeks_around_this_day_last_year_if_there_are_any():
    rng = np.random.default_rng(1)
    finals = 100 + rng.integers(-3, 4, 500).cumsum()
    early = finals - rng.integers(0, 20, 500)
    curves = one_series({day: [finals[day], early[day]] for day in range(500)})
    period = range(499 - 364 - 73, 499 - 364 + 74)
    found = Correlations.of(curves, MONDAY + 499)
    assert found.last_year.tolist() == [True]
    assert found.by_lead[0, 1] == pytest.approx(correlation(early[period].tolist(), finals[period].tolist()), rel=1e-4)
    fridays = np.array([day for day in period if day % 7 == 4])
    assert found.by_lag[0, 4, 1] == pytest.approx(
        correlation(finals[fridays].tolist(), finals[fridays - 2].tolist()), rel=1e-4
    )

    assert Correlations.of(curves, MONDAY + 200).last_year.tolist() == [False]
    trailing = lag_correlation(curves, np.array([0]), np.array([MONDAY + 200]), np.array([MONDAY]), np.array([[1]]))
    assert trailing.item() == pytest.approx(correlation(finals[7:201:7].tolist(), finals[6:200:7].tolist()), rel=1e-4)
