"""A restricted Boltzmann machine trained by one-step contrastive divergence (section 2.1 of the paper)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

TARGET_ERROR = 0.02
MAX_EPOCHS = 50
_BATCH_ROWS = 100
_LEAST_BATCHES = 25  # an epoch, so that a small sample gets enough updates
_RATE = 0.4


@dataclass
class RBM:
    weights: NDArray[np.float32]
    """Shape (visible, hidden)."""
    visible_bias: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]

    def hidden(self, visible: NDArray[np.float32]) -> NDArray[np.float32]:
        """P(h = 1 | v), shape (rows, hidden)."""
        return np.asarray(expit(visible @ self.weights + self.hidden_bias))

    def visible(self, hidden: NDArray[np.float32]) -> NDArray[np.float32]:
        """P(v = 1 | h), shape (rows, visible)."""
        return np.asarray(expit(hidden @ self.weights.T + self.visible_bias))

    def reconstruction_error(self, bits: NDArray[np.float32]) -> float:
        return float(np.mean((bits - self.visible(self.hidden(bits))) ** 2))

    def contrast(self, bits: NDArray[np.float32], draws: NDArray[np.float32], rate: float) -> None:
        """One CD-1 update. `draws`, uniform on [0, 1) with shape (rows, hidden), sample the hidden units."""
        hidden = self.hidden(bits)
        rebuilt = self.visible((draws < hidden).astype(np.float32))
        hidden_again = self.hidden(rebuilt)
        self.weights += rate * (bits.T @ hidden - rebuilt.T @ hidden_again) / len(bits)
        self.visible_bias += rate * (bits - rebuilt).mean(axis=0)
        self.hidden_bias += rate * (hidden - hidden_again).mean(axis=0)


def fit_rbm(bits: NDArray[np.float32], hidden_units: int, rng: np.random.Generator) -> tuple[RBM, list[float]]:
    """Train until the mean squared reconstruction error is 2%, or for `MAX_EPOCHS`. Also gives each epoch's error."""
    shapes = (bits.shape[1], hidden_units), bits.shape[1], hidden_units
    machine = RBM(*(rng.normal(0, 0.01, shape).astype(np.float32) for shape in shapes))
    errors: list[float] = []
    batches = min(max(len(bits) // _BATCH_ROWS, _LEAST_BATCHES), len(bits))
    while len(errors) < MAX_EPOCHS and (not errors or errors[-1] > TARGET_ERROR):
        for batch in np.array_split(rng.permutation(bits), batches):
            machine.contrast(batch, rng.random((len(batch), hidden_units), np.float32), _RATE)
        errors.append(machine.reconstruction_error(bits))
    return machine, errors
