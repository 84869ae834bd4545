"""Back-propagation networks with one sigmoid hidden layer and two sigmoid outputs (section 1.3 of the paper).

A whole population is trained at once: the first layers of many networks form one matrix product.
The sigmoid is computed as (1 + tanh(a / 2)) / 2, with the halves folded into the weights, since tanh is the faster.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

TARGET_ERROR = 0.10
_TILE_ROWS = 512  # A tile's hidden activations stay in the processor's cache.
_TILE_NETWORKS = 20
_BATCH_ROWS = 500
_UPDATES = 1500
_UPDATES_PER_CHECK = 100


@dataclass(frozen=True)
class Sample:
    """Rows to learn from."""

    x: Floats
    """Shape (rows, inputs + 1). The last column is 1, and carries the hidden biases."""
    targets: Floats
    """Shape (2, rows): the label and its opposite."""
    weights: Floats
    """Shape (rows,), adding up to 1."""

    @classmethod
    def balanced(cls, bits: Floats, labels: NDArray[np.bool_]) -> Self:
        """Give each class half of the weight."""
        weights = 0.5 / np.where(labels, labels.sum(), (~labels).sum())
        x = np.column_stack([bits, np.ones(len(bits), np.float32)])
        return cls(np.ascontiguousarray(x), np.array([labels, ~labels], np.float32), weights.astype(np.float32))

    def merged(self) -> "Sample":
        """Identical rows as one with their total weight, which changes no gradient and no error."""
        rows = np.ascontiguousarray(np.column_stack([self.x, self.targets[0]]))
        keys = rows.view(f"V{rows[0].nbytes}").ravel()
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return Sample(self.x[first], self.targets[:, first], np.bincount(group, self.weights).astype(np.float32))

    def take(self, rows: NDArray[np.intp]) -> "Sample":
        return Sample(self.x[rows], self.targets[:, rows], self.weights[rows] / self.weights[rows].sum())


@dataclass(frozen=True)
class Networks:
    """Networks of one shape. The last column of each layer holds its biases."""

    first: Floats
    """Shape (networks, hidden, inputs + 1)."""
    second: Floats
    """Shape (networks, 2, hidden + 1)."""

    @classmethod
    def from_genes(cls, genes: Floats, hidden_units: int) -> Self:
        """Each row of `genes` is one network's first layer and then its second, flattened."""
        first, second = np.split(genes, [-2 * (hidden_units + 1)], axis=1)
        return cls(first.reshape(len(genes), hidden_units, -1), second.reshape(len(genes), 2, -1))

    def tiles(self) -> list["Networks"]:
        """An even number of about equal parts for the cores to share, the same on any machine."""
        count = min(2 * math.ceil(len(self.first) / (2 * _TILE_NETWORKS)), len(self.first))
        return list(map(Networks, np.array_split(self.first, count), np.array_split(self.second, count)))

    def log_odds(self, bits: Floats) -> NDArray[np.float64]:
        """Of the positive class, averaged over both outputs and all networks. `bits` are multiples of 1/16."""
        first, biases, second, offset = self._for_scoring
        activation = first @ bits.T
        activation += biases
        return np.asarray(second @ np.tanh(activation, out=activation) + offset)

    @cached_property
    def _for_scoring(self) -> tuple[Floats, Floats, NDArray[np.float64], float]:
        """The first layer is rounded so that its float32 sums are exact, and a row scores alike in any batch."""
        first = np.rint(self.first.reshape(-1, self.first.shape[2]) / 2 * 4096).astype(np.float32) / np.float32(4096)
        second = (self.second[:, 0] - self.second[:, 1]).astype(np.float64) / (2 * len(self.second))
        weights = second[:, :-1].ravel() / 2
        return first[:, :-1].copy(), first[:, -1:].copy(), weights, float(weights.sum() + second[:, -1].sum())


class _Pass:
    """The forward and backward pass of a few networks over a tile of rows."""

    def __init__(self, networks: Networks) -> None:
        count, self.hidden_units, inputs = networks.first.shape
        self.first = networks.first.reshape(count * self.hidden_units, inputs) / np.float32(2)
        self.second = networks.second[:, :, :-1] / np.float32(4)
        self.offset = self.second.sum(axis=2, keepdims=True) + networks.second[:, :, -1:] / 2

    def forward(self, x: Floats) -> tuple[Floats, Floats]:
        """2h - 1 with shape (networks, hidden, rows), and the outputs with shape (networks, 2, rows)."""
        activation: Floats = self.first @ x.T
        activation = np.tanh(activation, out=activation).reshape(-1, self.hidden_units, len(x))
        outputs: Floats = self.second @ activation
        outputs += self.offset
        np.tanh(outputs, out=outputs)
        outputs += 1
        outputs /= 2
        return activation, outputs


def gradient(networks: Networks, sample: Sample) -> Networks:
    """Of each network's cross-entropy, summed over its two outputs and weighted over the rows."""
    step = _Pass(networks)
    backward = np.ascontiguousarray(-step.second.transpose(0, 2, 1))
    first, second = np.zeros_like(step.first), np.zeros_like(step.second)
    bias_gradient = np.zeros_like(step.offset)
    for start in range(0, len(sample.x), _TILE_ROWS):
        rows = slice(start, start + _TILE_ROWS)
        activation, residual = step.forward(sample.x[rows])
        residual -= sample.targets[:, rows]
        residual *= sample.weights[rows]
        bias_gradient += residual.sum(axis=2, keepdims=True)
        second += residual @ activation.transpose(0, 2, 1)
        activation *= activation
        activation -= 1  # now -4 h (1 - h); `backward` holds the -1/4
        activation *= backward @ residual
        first += activation.reshape(len(first), -1) @ sample.x[rows]
    return Networks(
        first.reshape(networks.first.shape), np.concatenate([(second + bias_gradient) / 2, bias_gradient], axis=2)
    )


def squared_error(networks: Networks, sample: Sample) -> NDArray[np.float64]:
    """Each network's mean squared error over both outputs, shape (networks,)."""
    step = _Pass(networks)
    total = np.zeros(len(networks.first))
    for start in range(0, len(sample.x), _TILE_ROWS):
        rows = slice(start, start + _TILE_ROWS)
        residual = step.forward(sample.x[rows])[1] - sample.targets[:, rows]
        total += (residual * residual * sample.weights[rows]).sum(axis=(1, 2)) / 2
    return total


def descend(networks: Networks, sample: Sample, rate: float, steps: int = 1, decay: float = 0.0) -> Networks:
    """Take `steps` of gradient descent over all of `sample`. `decay` pulls weights, but not biases, towards zero."""
    for _ in range(steps):
        slope = gradient(networks, sample)
        if decay:
            slope.first[:, :, :-1] += decay * networks.first[:, :, :-1]
            slope.second[:, :, :-1] += decay * networks.second[:, :, :-1]
        networks = Networks(networks.first - rate * slope.first, networks.second - rate * slope.second)
    return networks


def train(
    networks: Networks, sample: Sample, rate: float, decay: float, rng: np.random.Generator, *, averaged: bool
) -> Networks:
    """Descend on random batches until every network has reached the target error, or for 1,500 updates.

    `averaged` gives the mean weights of the last hundred updates: at the paper's rate, single ones jump about.
    """
    # Drawing rows in proportion to their weight keeps the rare class in every batch.
    cumulative = np.cumsum(sample.weights, dtype=np.float64)
    even = Sample(sample.x, sample.targets, np.ones_like(sample.weights))
    for _ in range(_UPDATES // _UPDATES_PER_CHECK):
        batches = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], (_UPDATES_PER_CHECK, _BATCH_ROWS)))
        path = [networks := descend(networks, even.take(rows), rate, decay=decay) for rows in batches]
        path = path if averaged else path[-1:]
        trained = Networks(np.mean([n.first for n in path], axis=0), np.mean([n.second for n in path], axis=0))
        if squared_error(trained, sample).max() <= TARGET_ERROR:
            break
    return trained
