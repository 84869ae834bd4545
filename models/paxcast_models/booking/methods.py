"""Every method that can be asked for, besides `auto`. To add one, list it here."""

from collections.abc import Callable

import numpy as np

from paxcast_models.booking import paper, pickup, similar
from paxcast_models.booking.cases import Cases, Estimate

AUTO = "auto"

METHODS: dict[str, Callable[[Cases], Estimate]] = {
    "similar-pickup": similar.similar_pickup,
    "advanced-pickup": pickup.advanced,
    "additive-pickup": pickup.additive,
    "multiplicative-pickup": pickup.multiplicative,
    "regression": pickup.regression,
    "seasonal-naive": pickup.seasonal_naive,
    "simple": paper.simple,
    "model": paper.model,
    "model-1": paper.model_1,
    "model-2": paper.model_2,
}
NAMES = (AUTO, *METHODS)


def estimate(method: str, cases: Cases, guess: np.ndarray) -> Estimate:
    """The method's answer, or `auto`'s first `guess` where the past curves that it needs do not go back far enough."""
    found = METHODS[method](cases)
    return Estimate(np.maximum(np.where(np.isnan(found.final), guess, found.final), 0), found.used, found.weights)


def error_scale(final: np.ndarray, guess: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A plain method is the more likely to be wrong, the further it is from `auto`'s first guess."""
    return np.asarray(scale + np.abs(final - guess))
