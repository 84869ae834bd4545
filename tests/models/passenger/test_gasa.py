import numpy as np
import pytest

from paxcast_models.passenger import gasa


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def nearness(weights):
    return 1 / ((weights.astype(float) - 0.5) ** 2).mean(axis=1)


def test_a_gene_is_a_weight_in_eight_bits():
    assert gasa.encode(np.array([-3, -1, 0.2, 1])).tolist() == [0, 0, 153, 255]
    assert gasa.decode(np.uint8([0, 153, 255])) == pytest.approx([-1, 0.2, 1], abs=1e-6)


def test_selection_keeps_the_best_and_draws_in_proportion(rng):
    chosen = gasa.select(np.array([1.0, 3.0] * 5000), rng)
    assert chosen[0] == 1
    assert (chosen % 2).mean() == pytest.approx(0.75, abs=0.02)


def test_adaptive_rates_by_hand():
    assert gasa.adaptive_rate(np.array([1.0, 3, 5, 7])) == pytest.approx([1, 1, 2 / 3, 0])
    assert gasa.adaptive_rate(np.ones(3)).tolist() == [1, 1, 1]


def test_the_metropolis_rule_by_hand():
    assert gasa.acceptance(np.array([1.0, 0, -2]), temperature=4) == pytest.approx([1, 1, 0.60653], abs=1e-5)
    assert gasa.acceptance(np.array([-1e-9]), temperature=0) == [0]


def test_crossover_swaps_one_stretch_of_bits(rng):
    pair = np.uint8([[0] * 20, [255] * 20])
    gasa.cross(pair, np.ones(2), rng)
    left, right = np.unpackbits(pair, axis=1)
    assert (left != right).all()
    assert np.count_nonzero(np.diff(left, prepend=0, append=0)) == 2


def test_mutation_flips_one_bit_in_a_hundred(rng):
    pair = np.zeros((2, 100), np.uint8)
    gasa.mutate(pair, np.array([1.0, 0.0]), rng)
    assert np.unpackbits(pair, axis=1).sum(axis=1).tolist() == [8, 0]


def test_genes_from_the_rbm_change_half_as_often(rng):
    *_, children = gasa.evolve(-np.ones((4000, 40)), [nearness], 20, False, rng)
    changed = children.chromosomes.reshape(4000, 2, 20).any(axis=2).mean(axis=0)
    assert changed == pytest.approx([0.25, 0.5], abs=0.03)


def test_the_best_is_never_lost_and_annealing_lifts_the_mean(rng):
    weights, means = rng.uniform(-1, 1, (80, 30)), {}
    for anneal in (False, True):
        generations = list(gasa.evolve(weights, [nearness] * 50, 10, anneal, rng))
        best = [generation.fitness.max() for generation in generations]
        assert len(best) == 51
        assert best == sorted(best)
        assert best[-1] > 3 * best[0]
        means[anneal] = generations[-1].fitness.mean() / best[-1]
    assert means[True] > means[False]
