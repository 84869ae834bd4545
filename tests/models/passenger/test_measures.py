"""Calibration, the threshold, the blend's weights, reasons and the report's figures."""

import numpy as np
import pytest
from scipy.special import expit

from paxcast_models.passenger.blend import PRIOR_WEIGHTS, choose_weights
from paxcast_models.passenger.calibration import Calibration, best_threshold
from paxcast_models.passenger.reasons import Reasons
from paxcast_models.passenger.report import Quality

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

    assert weight_of_the_only_good_member(100) < 0.5
    assert weight_of_the_only_good_member(20_000) > 0.9


def test_reasons_are_what_the_model_rewards():
    rng, names = np.random.default_rng(0), ("age", "spend", "trips")
    inputs = {name: rng.random(2000) for name in names}
    reasons = Reasons.fit(inputs, names, inputs["spend"] - 2 * inputs["age"])
    asked = {"age": np.array([0.0, np.nan, 1]), "spend": np.array([1.0, 1, 0]), "trips": np.ones(3)}
    assert [[reasons.texts[place] for place in row if place >= 0] for row in reasons(asked)] == [
        ["Is younger than most", "Spent more than most in the window"],
        ["Spent more than most in the window"],
        ["No single trait stands out: several small ones add up"],
    ]
