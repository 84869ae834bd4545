import numpy as np
import pytest

from paxcast_models.passenger import rbm


def test_one_step_of_contrastive_divergence_by_hand():
    machine = rbm.RBM(np.array([[np.log(3)], [0.0]]), np.zeros(2), np.zeros(1))
    machine.contrast(np.array([[1.0, 0.0]]), draws=np.array([[0.7]]), rate=0.1)
    # P(h) = 3/4, so the draw turns it on. The reconstruction is (3/4, 1/2), and P(h) again is 1 / (1 + 3^-0.75).
    again = 1 / (1 + 3**-0.75)
    assert machine.weights.ravel() == pytest.approx([np.log(3) + 0.1 * (0.75 - 0.75 * again), -0.1 * 0.5 * again])
    assert machine.visible_bias == pytest.approx([0.025, -0.05])
    assert machine.hidden_bias == pytest.approx([0.1 * (0.75 - again)])


def test_training_stops_at_two_percent_or_at_the_cap():
    rng = np.random.default_rng(0)
    patterns = rng.integers(0, 2, (4, 60)).astype(np.float32)
    _, errors = rbm.fit_rbm(patterns[rng.integers(0, 4, 400)], 20, rng)
    assert errors[-1] <= 0.02 < min(errors[:-1], default=1)
    _, errors = rbm.fit_rbm(rng.integers(0, 2, (400, 60)).astype(np.float32), 5, rng)
    assert len(errors) == rbm.MAX_EPOCHS
