import numpy as np
import pytest

from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.sources import plan_cutoffs

TOP_FIFTH, KMEANS = Settings(), Settings(labels="kmeans")


def people(days, trips, spend):
    days, trips, spend = np.array(np.broadcast_arrays(days, trips, spend), float)
    return {"days_since_last_trip": days, "trips": trips, "spend": spend, "days_since_first_trip": days}


EVEN = people(np.arange(100, -1, -1), np.arange(1, 102), np.arange(0, 1010, 10))  # the 99th percentiles: 100 and 990


def test_value_weights_scaled_recency_trips_and_spend():
    value = ValueRule.fit(EVEN, TOP_FIFTH).value(people([25, 0], [34, 500], [495, 1e9]))
    assert value == pytest.approx([0.0862 * 0.75 + 0.2701 / 3 + 0.6437 / 2, 1])


def test_the_top_fifth_is_high_and_the_dormant_do_not_count():
    dormant = people(np.full(50, 400), 0, 0)
    fitted = ValueRule.fit({name: np.append(EVEN[name], dormant[name]) for name in EVEN}, TOP_FIFTH)
    assert np.flatnonzero(fitted.is_high(EVEN)).tolist() == list(range(81, 101))


def test_the_later_label_keeps_the_earlier_line():
    doubled = EVEN | {"spend": 2 * EVEN["spend"]}
    # The line is 0.8071, and the nth is now worth n * (0.0862 / 100 + 0.2701 / 99 + 0.6437 * 2 / 99).
    assert np.argmax(ValueRule.fit(EVEN, TOP_FIFTH).is_high_later(doubled, TOP_FIFTH)) == 49


def test_one_enormous_spender_moves_nobody():
    whale = EVEN | {"spend": np.append(EVEN["spend"][:-1], 1e12)}
    assert (ValueRule.fit(whale, TOP_FIFTH).is_high(whale) == ValueRule.fit(EVEN, TOP_FIFTH).is_high(EVEN)).all()


@pytest.mark.parametrize("rule", ["top-fifth", "kmeans"])
def test_nobody_is_high_among_equals(rule):
    equals = people(np.full(30, 5), 1, 100)
    assert not ValueRule.fit(equals, Settings(labels=rule)).is_high(equals).any()


def test_a_cluster_is_high_only_if_it_beats_all_three_means():
    corners = np.array([(days, trips, spend) for days in (5, 300) for trips in (1, 20) for spend in (100, 9000)])
    everyone = people(*corners.repeat(10, axis=0).T)
    fitted = ValueRule.fit(everyone, KMEANS)
    assert corners[fitted.is_high(people(*corners.T))].tolist() == [[5, 20, 9000]]
    tenfold = everyone | {"spend": 10 * everyone["spend"]}  # the paper clusters afresh, so a general rise lifts nobody
    assert (fitted.is_high_later(tenfold, KMEANS) == fitted.is_high(everyone)).all()


def test_clusters_do_not_depend_on_the_order_of_the_passengers():
    rows = np.random.default_rng(0).gamma(2, [[30], [2], [500]], (3, 300))
    one, other = (ValueRule.fit(people(*order), KMEANS).clusters for order in (rows, rows[:, ::-1]))
    assert np.array_equal(one.centres, other.centres)


def test_cutoffs_reach_as_far_back_as_the_history_allows():
    assert plan_cutoffs(200, 100, whole_windows=False) == [(100, 100), (50, 50), (100, 50)]
    assert plan_cutoffs(300, 100, whole_windows=False) == [(100, 100), (150, 100), (200, 100)]
    assert plan_cutoffs(300, 100, whole_windows=True) == [(100, 100), (200, 100)]
