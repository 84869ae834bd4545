import doctest

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from paxcast_models.passenger import bpnn, estimator, network, rbm
from paxcast_models.passenger.estimator import RbmGasaBpnnClassifier

X = np.random.default_rng(0).random((400, 3))
Y = X.sum(axis=1) > 1.5


@parametrize_with_checks([RbmGasaBpnnClassifier(hidden_units=8, population=4, generations=1)])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(rbm, "MAX_EPOCHS", 3)
    monkeypatch.setattr(bpnn, "_UPDATES", 100)
    monkeypatch.setattr(bpnn, "_BATCH_ROWS", 50)
    check(estimator)


def test_the_example_runs():
    assert doctest.testmod(estimator) == (0, 4)


def test_rbm_bpnn_starts_from_the_rbms_weights_as_they_are(monkeypatch):
    machines, starts = [], []
    monkeypatch.setattr(network, "fit_rbm", lambda *given: machines.append(rbm.fit_rbm(*given)) or machines[0])
    monkeypatch.setattr(bpnn, "train", lambda networks, *_, **__: starts.append(networks))
    RbmGasaBpnnClassifier("rbm-bpnn", preset="paper", random_state=0).fit(X, Y)
    weights = machines[0][0].weights
    assert np.abs(weights).max() > 1
    assert np.array_equal(starts[0].first[0, :, :-1], weights.T)


@pytest.mark.parametrize(("preset", "is_last"), [("paper", True), ("default", False)])
def test_only_the_papers_network_keeps_the_weights_of_its_last_update(monkeypatch, preset, is_last):
    updates, descend = [], bpnn.descend
    monkeypatch.setattr(
        bpnn, "descend", lambda *given, **named: updates.append(descend(*given, **named)) or updates[-1]
    )
    model = RbmGasaBpnnClassifier("bpnn", preset=preset, random_state=0).fit(X, Y)
    assert np.array_equal(model.network_.networks.first, updates[-1].first) == is_last
