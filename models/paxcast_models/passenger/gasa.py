"""The genetic algorithm with simulated annealing that picks a network's starting weights (section 2.2 of the paper).

A chromosome is a row of bytes: each gene is one weight in [-1, 1], binary-coded in 8 bits. Its first genes may come
from the RBM, and those cross and mutate half as often as the rest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Chromosomes = NDArray[np.uint8]
Fitness = Callable[[NDArray[np.float32]], NDArray[np.float64]]
"""From weights with shape (individuals, genes) to each individual's fitness, which is positive."""

START_TEMPERATURE = 100.0
CROSSOVER = 1.0  # the paper's k1 and k2
MUTATION = 0.5  # k3 and k4
RBM_DAMPING = 0.5
FLIPPED_SHARE = 0.01


@dataclass(frozen=True)
class Generation:
    chromosomes: Chromosomes
    fitness: NDArray[np.float64]

    def best(self, count: int) -> NDArray[np.float32]:
        """The weights of the fittest distinct individuals, fittest first."""
        _, distinct = np.unique(self.chromosomes, axis=0, return_index=True)
        return decode(self.chromosomes[distinct[np.argsort(-self.fitness[distinct], kind="stable")[:count]]])


def encode(weights: NDArray[np.floating]) -> Chromosomes:
    return np.asarray(np.rint((np.clip(weights, -1, 1) + 1) * 127.5), np.uint8)


def decode(chromosomes: Chromosomes) -> NDArray[np.float32]:
    return chromosomes.astype(np.float32) / np.float32(127.5) - np.float32(1)


def evolve(
    weights: NDArray[np.floating],
    fitness_functions: list[Fitness],
    rbm_genes: int,
    anneal: bool,
    rng: np.random.Generator,
) -> Iterator[Generation]:
    """Yield the first population, made from `weights`, and then one generation for each of `fitness_functions`.

    `weights` has shape (individuals, genes). When the fitness function changes, the parents are evaluated again.
    Without `anneal` this is the plain genetic algorithm, in which every child replaces its parent.
    """
    chromosomes, temperature = encode(weights), START_TEMPERATURE
    groups = [(slice(0, rbm_genes), RBM_DAMPING)] if rbm_genes else []
    groups.append((slice(rbm_genes, None), 1.0))
    evaluate = _CachedFitness(fitness_functions[0])
    yield Generation(chromosomes, evaluate(chromosomes))
    for fitness_of in fitness_functions:
        if fitness_of is not evaluate.fitness_of:
            evaluate = _CachedFitness(fitness_of)
        fitness = evaluate(chromosomes)
        chosen = select(fitness, rng)
        parents, rate = chromosomes[chosen], adaptive_rate(fitness)[chosen]
        children = parents.copy()
        for genes, damping in groups:  # row 0 is the fittest, and is left as it is
            cross(children[1:, genes], CROSSOVER * damping * rate[1:], rng)
            mutate(children[1:, genes], MUTATION * damping * rate[1:], rng)
        if anneal:
            kept = rng.random(len(children)) < acceptance(evaluate(children) - fitness[chosen], temperature)
            children = np.where(kept[:, None], children, parents)
            temperature *= rng.uniform(1e-9, 1)
        chromosomes = children
        yield Generation(chromosomes, evaluate(chromosomes))


def select(fitness: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    """The fittest individual, then others drawn in proportion to their fitness."""
    return np.array([fitness.argmax(), *rng.choice(len(fitness), len(fitness) - 1, p=fitness / fitness.sum())])


def adaptive_rate(fitness: NDArray[np.float64]) -> NDArray[np.float64]:
    """min(1, (f_max - f) / (f_max - f_mean)): the fitter are changed less. All change when all are equally fit."""
    spread = fitness.max() - fitness.mean()
    return np.minimum(1.0, (fitness.max() - fitness) / spread) if spread > 1e-12 else np.ones(len(fitness))


def cross(chromosomes: Chromosomes, chance: NDArray[np.float64], rng: np.random.Generator) -> None:
    """Two-point crossover, in place: neighbours swap the bits between two points, at the fitter one's chance."""
    for left in range(0, len(chromosomes) - 1, 2):
        if rng.random() < chance[left : left + 2].min():
            bits = np.unpackbits(chromosomes[left : left + 2], axis=1)
            start, end = np.sort(rng.choice(bits.shape[1] + 1, 2, replace=False))
            bits[:, start:end] = bits[::-1, start:end].copy()
            chromosomes[left : left + 2] = np.packbits(bits, axis=1)


def mutate(chromosomes: Chromosomes, chance: NDArray[np.float64], rng: np.random.Generator) -> None:
    """In place: each individual, at its own chance, has 1% of its bits flipped."""
    length = chromosomes.shape[1] * 8
    for row in np.flatnonzero(rng.random(len(chromosomes)) < chance):
        flips = np.zeros(length, np.uint8)
        flips[rng.choice(length, max(1, round(FLIPPED_SHARE * length)), replace=False)] = 1
        chromosomes[row] ^= np.packbits(flips)


def acceptance(gain: NDArray[np.float64], temperature: float) -> NDArray[np.float64]:
    """The Metropolis rule: 1 for a child no less fit than its parent, and exp(gain / temperature) otherwise."""
    return np.exp(np.minimum(gain, 0.0) / max(temperature, 1e-100))


class _CachedFitness:
    """A fitness function that trains no chromosome twice."""

    def __init__(self, fitness_of: Fitness) -> None:
        self.fitness_of = fitness_of
        self.known: dict[bytes, float] = {}

    def __call__(self, chromosomes: Chromosomes) -> NDArray[np.float64]:
        keys = [row.tobytes() for row in chromosomes]
        if new := {key: row for row, key in enumerate(keys) if key not in self.known}:
            self.known.update(zip(new, self.fitness_of(decode(chromosomes[list(new.values())])), strict=True))
        return np.array([self.known[key] for key in keys])
