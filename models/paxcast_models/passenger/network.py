"""The paper's five methods: a BPNN whose starting weights come from an RBM, a genetic search, both or neither."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from paxcast_models.passenger import bpnn, gasa
from paxcast_models.passenger.bpnn import Floats, Networks, Sample
from paxcast_models.passenger.coding import Coding
from paxcast_models.passenger.features import Columns, stack
from paxcast_models.passenger.rbm import fit_rbm
from paxcast_models.passenger.settings import Settings
from paxcast_models.progress import Progress

PAPER_ROWS = 20_000
FITNESS_STEPS = 10
AVERAGED = 4
_SEARCH_ROWS = 1_200  # to train on, and as many to validate on
_GENERATIONS_PER_DRAW = 5
_PERTURBATION = 0.1


class Network(msgspec.Struct, frozen=True, tag="network"):
    names: tuple[str, ...]
    coding: Coding
    networks: Networks
    base_log_odds: float
    """Of the positive class. The networks learn from classes of equal weight, and this restores the real rate."""

    def log_odds(self, inputs: Columns) -> NDArray[np.float64]:
        return self.networks.log_odds(self.coding.bits(stack(inputs, self.names))) + self.base_log_odds


@dataclass(frozen=True)
class Convergence:
    bits: int
    rbm_error: list[float]
    """The mean squared reconstruction error after each epoch."""
    best_error: list[float]
    mean_error: list[float]
    """The mean squared error, 1 / fitness, of the first population and of each generation."""


@dataclass(frozen=True)
class StartingWeights:
    """The outcome of the search: starting weights, from which networks can be trained on any rows."""

    names: tuple[str, ...]
    coding: Coding
    networks: Networks
    convergence: Convergence
    settings: Settings

    @classmethod
    def search(
        cls, inputs: Columns, labels: NDArray[np.bool_], names: tuple[str, ...], settings: Settings, progress: Progress
    ) -> Self:
        """`settings.method` is one of the paper's, and `labels` holds both classes. No other rows are ever seen."""
        rng, literal = np.random.default_rng(settings.seed), settings.preset == "paper"
        x, balanced = stack(inputs, names), _balanced(labels, rng)
        coding = Coding.fit(x[balanced], cumulative=not literal)
        rows = balanced if literal else slice(None)
        bits = coding.bits(x[rows])
        first_genes, steps = settings.hidden_units * (bits.shape[1] + 1), settings.method.split("-")

        weights = rng.uniform(-1, 1, (settings.population, first_genes + 2 * (settings.hidden_units + 1)))
        rbm_error: list[float] = []
        evolves = "ga" in steps or "gasa" in steps
        if "rbm" in steps:
            progress(0, "Training the RBM")
            machine, rbm_error = fit_rbm(coding.bits(x[balanced]), settings.hidden_units, rng)
            layer = np.column_stack([machine.weights.T, machine.hidden_bias]).ravel()
            if evolves:  # Genes lie in [-1, 1]. The layer is scaled as a whole, since clipping would distort it.
                layer = layer / max(1, np.abs(layer).max()) + _PERTURBATION * weights[:, :first_genes]
            weights[:, :first_genes] = layer

        kept = 1 if literal else AVERAGED
        errors: list[NDArray[np.float64]] = []
        starts = weights[:kept].astype(np.float32)
        if evolves:
            functions = _fitness_functions(bits, labels[rows], settings, rng)
            for generation in gasa.evolve(weights, functions, first_genes * ("rbm" in steps), "gasa" in steps, rng):
                progress(len(errors) / settings.generations, f"Searching for weights: generation {len(errors)}")
                errors.append(1 / generation.fitness)
            starts = generation.best(kept)
        best, mean = [float(e.min()) for e in errors], [float(e.mean()) for e in errors]
        convergence = Convergence(bits.shape[1], rbm_error, best, mean)
        return cls(names, coding, Networks.from_genes(starts, settings.hidden_units), convergence, settings)

    def train(self, inputs: Columns, labels: NDArray[np.bool_]) -> Network:
        rng, literal = np.random.default_rng(self.settings.seed), self.settings.preset == "paper"
        rows, positives, negatives = _balanced(labels, rng) if literal else slice(None), labels.sum(), (~labels).sum()
        # The rarer a class, the harder the pull towards zero.
        decay = 0.0 if literal else float(np.clip(5 / min(positives, negatives), 0.002, 0.02))
        sample = Sample.balanced(self.coding.bits(stack(inputs, self.names)[rows]), labels[rows])
        networks = bpnn.train(self.networks, sample, self.settings.learning_rate, decay, rng, averaged=not literal)
        return Network(self.names, self.coding, networks, float(np.log(positives / negatives)))


def _balanced(labels: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    """As many rows of each class, drawn at random, and at most `PAPER_ROWS` in all."""
    each = min(labels.sum(), (~labels).sum(), PAPER_ROWS // 2)
    return np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:each] for label in (True, False)])


@dataclass(frozen=True)
class HoldoutFitness:
    """GASA's fitness: 1 / MSE on the `validation` rows, after a few steps of descent on the `training` rows."""

    training: Sample
    validation: Sample
    basis: Floats
    """Orthonormal rows that span the inputs, in whose terms both samples are written."""
    settings: Settings

    @classmethod
    def of(cls, training: Sample, validation: Sample, settings: Settings) -> Self:
        """Descent is the same in any orthonormal basis, and one-hot inputs need a fifth fewer dimensions than bits."""
        training, validation = training.merged(), validation.merged()
        x = np.vstack([training.x, validation.x]).astype(np.float64)
        strengths, directions = np.linalg.eigh(x.T @ x)
        basis = directions.T[strengths > 1e-9 * strengths.max()].astype(np.float32)
        training, validation = (Sample(s.x @ basis.T, s.targets, s.weights) for s in (training, validation))
        return cls(training, validation, basis, settings)

    def __call__(self, genes: Floats) -> NDArray[np.float64]:
        def error(tile: Networks) -> NDArray[np.float64]:
            trained = bpnn.descend(tile, self.training, self.settings.learning_rate, FITNESS_STEPS)
            return bpnn.squared_error(trained, self.validation)

        networks = Networks.from_genes(genes, self.settings.hidden_units)
        tiles = Networks(networks.first @ self.basis.T, networks.second).tiles()
        errors: list[NDArray[np.float64]] = Parallel(n_jobs=-1, prefer="threads")(map(delayed(error), tiles))
        return 1 / np.maximum(np.concatenate(errors), 1e-9)


def _fitness_functions(
    bits: Floats, labels: NDArray[np.bool_], settings: Settings, rng: np.random.Generator
) -> list[gasa.Fitness]:
    """One for each generation.

    Thousands of candidates scored on the same rows come to encode those rows' labels. So unless the paper is followed
    to the letter, the rows are drawn afresh every few generations.
    """

    def draw() -> HoldoutFitness:
        classes = [rng.permutation(np.flatnonzero(labels == label)) for label in (True, False)]
        classes = [np.resize(rows, max(len(rows), 2)) for rows in classes]  # a lone row serves on both sides
        if settings.preset == "paper":
            parts = [np.split(rows, [len(rows) * 4 // 5]) for rows in classes]
        else:
            parts = [np.array_split(rows[:_SEARCH_ROWS], 2) for rows in classes]
        halves = map(np.concatenate, zip(*parts, strict=True))
        training, validation = (Sample.balanced(bits[rows], labels[rows]) for rows in halves)
        return HoldoutFitness.of(training, validation, settings)

    functions: list[gasa.Fitness] = []
    for generation in range(settings.generations):
        fresh = not functions or (settings.preset != "paper" and generation % _GENERATIONS_PER_DRAW == 0)
        functions.append(draw() if fresh else functions[-1])
    return functions
