import numpy as np
import pytest
from scipy.special import expit

from paxcast_models.passenger import bpnn
from paxcast_models.passenger.bpnn import Networks, Sample
from paxcast_models.passenger.network import FITNESS_STEPS, HoldoutFitness
from paxcast_models.passenger.settings import Settings


def case(networks, rows, hidden=4, seed=0):
    """Random genes, and a sample of three one-hot inputs."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(0, 5, (rows, 3))
    bits = np.eye(5, dtype=np.float32)[levels].reshape(rows, 15)
    genes = rng.uniform(-1, 1, (networks, hidden * 16 + 2 * (hidden + 1))).astype(np.float32)
    return genes, Sample.balanced(bits, levels.sum(axis=1) + rng.normal(0, 1, rows) > 7)


def forward(first, second, x):
    """One network, as a textbook has it."""
    hidden = np.column_stack([expit(x @ first.T), np.ones(len(x))])
    return hidden, expit(hidden @ second.T)


def test_the_forward_pass_by_hand():
    # The hidden unit gives 3/4 for an input of 1, so the outputs are sigmoid(2) and sigmoid(-1).
    network = Networks(np.float32([[[np.log(3), 0]]]), np.float32([[[4, -1], [-4, 2]]]))
    sample = Sample(np.float32([[1, 1]]), np.float32([[1], [0]]), np.float32([1]))
    assert bpnn.squared_error(network, sample) == pytest.approx([(0.119203**2 + 0.268941**2) / 2], rel=1e-4)
    assert network.log_odds(np.float32([[1]])) == pytest.approx([1.5], abs=1e-3)


def test_the_gradient_equals_the_numeric_one():
    genes, sample = case(1, 700)

    def loss(genes):
        network = Networks.from_genes(genes[None], 4)
        outputs, targets = forward(network.first[0], network.second[0], sample.x)[1], sample.targets.T
        return -sample.weights @ np.log(np.where(targets, outputs, 1 - outputs)).sum(axis=1)

    numeric = [(loss(genes[0] + step) - loss(genes[0] - step)) / 2e-6 for step in 1e-6 * np.eye(genes.size)]
    slope = bpnn.gradient(Networks.from_genes(genes, 4), sample)
    assert np.append(slope.first, slope.second) == pytest.approx(np.array(numeric), abs=1e-6)


def test_a_population_trains_as_its_members_would_one_at_a_time():
    (genes, training), (_, judging) = case(45, 1300), case(1, 300, seed=1)

    def fitness_alone(first, second):
        for _ in range(FITNESS_STEPS):
            hidden, outputs = forward(first, second, training.x)
            miss = (outputs - training.targets.T) * training.weights[:, None]
            back = (miss @ second * hidden * (1 - hidden))[:, :-1]
            first, second = first - 0.35 * back.T @ training.x, second - 0.35 * miss.T @ hidden
        return 1 / (judging.weights @ ((forward(first, second, judging.x)[1] - judging.targets.T) ** 2).mean(axis=1))

    networks = Networks.from_genes(genes.astype(float), 4)
    together = HoldoutFitness.of(training, judging, Settings(hidden_units=4))(genes)
    assert together == pytest.approx(list(map(fitness_alone, networks.first, networks.second)), rel=1e-4)


def test_training_stops_at_the_target_error():
    genes, sample = case(2, 600)
    easy = Sample.balanced(sample.x[:, :-1], sample.x[:, 0] > 0)
    trained = bpnn.train(Networks.from_genes(genes, 4), easy, 0.05, 0.0, np.random.default_rng(0), averaged=True)
    further = bpnn.descend(trained, easy, 0.05, steps=1000)
    assert 5 * bpnn.squared_error(further, easy).max() < bpnn.squared_error(trained, easy).max() <= bpnn.TARGET_ERROR
