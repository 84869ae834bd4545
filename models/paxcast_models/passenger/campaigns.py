"""A campaign as an experiment: drawing its control group, and estimating what contact changed."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from paxcast_models.passenger.sources import draws

LEAST_GROUP = 3
"""With fewer passengers in either group, there is no spread to measure a difference against."""


def draw_groups(ranked_ids: pl.Series, control_share: float, name: str) -> pl.Series:
    """`contact` or `control` for each passenger of a ranked list. Each `name` draws its own, always the same.

    The list is cut into as many stretches as the control group has places, and each gives one passenger at random.
    """
    count = len(ranked_ids)
    places = int(control_share * count + 0.5)
    passengers = pl.DataFrame(
        [pl.Series("stretch", np.arange(count) * places // max(count, 1)), draws(ranked_ids, name)]
    )
    is_control = (pl.col("draw") == pl.min("draw").over("stretch")) & (places > 0)
    return passengers.select(group=pl.when(is_control).then(pl.lit("control")).otherwise(pl.lit("contact"))).to_series()


@dataclass(frozen=True)
class Effect:
    contact: float
    control: float
    """Each group's mean."""
    difference: float
    low: float
    high: float
    """The 95% interval of the difference."""


def estimate_effect(outcome: NDArray[np.float64], contacted: NDArray[np.bool_], before: NDArray[np.float64]) -> Effect:
    """Regress `outcome` on being `contacted`, both (passengers,), and on what was known `before` (passengers, k).

    The variance is pooled over both groups. Spend is skewed, and a small control group seldom holds the big spenders
    that would show its true spread, so an interval from its own variance would be too narrow.
    """
    x = np.column_stack([contacted, np.ones(len(outcome)), before / np.maximum(np.abs(before).mean(axis=0), 1e-12)])
    inverse = np.linalg.pinv(x)
    coefficients, freedom = inverse @ outcome, len(x) - np.linalg.matrix_rank(x)
    variance = np.sum((outcome - x @ coefficients) ** 2) / freedom * (inverse[0] @ inverse[0])
    difference, margin = coefficients[0], stdtrit(freedom, 0.975) * np.sqrt(variance)
    figures = (
        outcome[contacted].mean(),
        outcome[~contacted].mean(),
        difference,
        difference - margin,
        difference + margin,
    )
    return Effect(*(round(float(figure), 4) for figure in figures))
