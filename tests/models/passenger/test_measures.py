"""Calibration, the threshold, the blend's weights, reasons and the report's figures."""

import numpy as np
import pytest
from scipy.special import expit

from paxcast_models.passenger.blend import PRIOR_WEIGHTS, choose_weights
from paxcast_models.passenger.calibration import Calibration, best_threshold
from paxcast_models.passenger.columns import FEATURES
from paxcast_models.passenger.quality import Baseline, Quality
from paxcast_models.passenger.reasons import RISING, Reasons

CHANCES = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.25, 0.2, 0.15, 0.1, 0.05])
ROSE = np.array([1, 0, 1, 0, 0, 0, 1, 0, 0, 0], bool)


def test_the_report_figures_by_hand():
    quality = Quality.measure(CHANCES, ROSE, threshold=0.6)
    assert quality.roc_auc == pytest.approx((7 + 6 + 3) / 21)
    assert quality.pr_auc == pytest.approx((1 + 2 / 3 + 3 / 7) / 3)
    assert vars(quality.at_base_rate) == pytest.approx(
        {"threshold": 0.6, "precision": 0.5, "recall": 2 / 3, "f1": 4 / 7}
    )
    # Above the base rate of 0.3 are 2 of the 3 who rose and 3 of the 7 who did not.
    assert (quality.balanced.precision, quality.balanced.recall) == pytest.approx((14 / 23, 2 / 3))
    assert [decile.lift for decile in quality.deciles] == pytest.approx(ROSE / 0.3)


def test_the_threshold_is_half_of_the_best_f1():
    assert best_threshold(CHANCES, ROSE) == 0.3333  # flagging three gives an F1 of 2/3


def test_a_weak_model_flags_only_those_likelier_than_average():
    assert best_threshold(np.linspace(0.45, 0.35, 100), np.arange(100) % 5 < 2) == 0.4


def test_the_margin_of_a_lead_covers_no_difference_as_often_as_it_says():
    rng = np.random.default_rng(0)

    def is_within_chance():
        labels = rng.random(600) < 0.1
        one, other = labels + rng.normal(0, 1, 600) + rng.normal(0, 0.5, (2, 600))
        baseline = Baseline.measure("spend", one, other, labels)
        return abs(baseline.lead) <= baseline.margin

    assert np.mean([is_within_chance() for _ in range(1000)]) == pytest.approx(0.95, abs=0.02)


def test_calibration_finds_the_real_rate_and_keeps_the_order():
    rng = np.random.default_rng(0)
    truth = np.sort(rng.normal(-2.5, 1, 30_000))
    overconfident = 2 * truth + 5
    probability = Calibration.fit(overconfident, rng.random(len(truth)) < expit(truth))(overconfident)
    assert np.abs(probability - expit(truth)).mean() < 0.005
    assert (np.diff(probability) >= 0).all()


def test_weights_stay_steady_until_there_is_evidence():
    def weight_of_the_only_good_member(rows):
        rng = np.random.default_rng(0)
        log_odds = {name: rng.normal(-2, 1, rows) for name in PRIOR_WEIGHTS}
        return choose_weights(log_odds, rng.random(rows) < expit(log_odds["boosting"]), forward=True)["boosting"]

    assert weight_of_the_only_good_member(40) < 0.6
    assert weight_of_the_only_good_member(20_000) > 0.9


def test_reasons_are_what_the_model_rewards_with_the_passengers_own_figures():
    rng, names = np.random.default_rng(0), ("age", "spend", "trips")
    inputs = {name: rng.random(2000) for name in names}
    reasons = Reasons.fit(inputs, names, inputs["spend"] - 2 * inputs["age"], RISING)
    asked = {"age": np.array([0.0, np.nan, 1]), "spend": np.array([1.0, 1, 0]), "trips": np.ones(3)}
    features = dict.fromkeys(FEATURES, np.ones(3)) | {
        "age": np.array([19, np.nan, 80]),
        "spend": np.array([4200, 4100, 90]),
    }
    assert reasons(asked, features) == [
        "Spent more than most in the window: 4,200; Is younger than most: 19",
        "Spent more than most in the window: 4,100",
        "No single trait stands out: spent 90 in the window",
    ]
