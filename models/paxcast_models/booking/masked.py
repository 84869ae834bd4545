"""Statistics down the first axis, from (n, cases) to (cases,). They skip NaN, and are NaN where nothing is known."""

import numpy as np

Columns = dict[str, np.ndarray]

FEW = 3  # tickets: added to both sides of a ratio, since fewer say little


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, unknown where bottom is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.float32(np.nan)))


def log_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """log(top / bottom) of two numbers of tickets, drawn towards 0 where both are small."""
    return np.asarray(np.log((np.maximum(top, 0) + FEW) / (np.maximum(bottom, 0) + FEW)))


def grown(tickets: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """Scale `tickets` by exp(`growth`), so that `log_ratio(result, tickets)` is `growth`."""
    return np.asarray((np.maximum(tickets, 0) + FEW) * np.exp(growth) - FEW)


def first_known(*choices: np.ndarray | float) -> np.ndarray:
    """Element by element, the first of `choices` that is not NaN."""
    result = np.asarray(choices[0])
    for choice in choices[1:]:
        result = np.where(np.isnan(result), choice, result)
    return result


def count(values: np.ndarray) -> np.ndarray:
    """How many values are known."""
    return np.asarray((values == values).sum(axis=0, dtype=np.float32))


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    total = (values if weights is None else values * weights).sum(axis=0)
    if not np.isnan(total).any():  # the usual case, and three times as fast
        return ratio(total, np.full_like(total, len(values)) if weights is None else weights.sum(axis=0))
    mass = (values == values) * (np.float32(1) if weights is None else weights)
    return ratio((first_known(values, 0.0) * mass).sum(axis=0), mass.sum(axis=0))


def spread(values: np.ndarray) -> np.ndarray:
    """The mean absolute deviation."""
    return mean(np.abs(values - mean(values)))


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Interpolated between neighbours, as `numpy.nanquantile` does far more slowly."""
    ordered = np.sort(np.ascontiguousarray(values.T), axis=1)
    position = share * np.maximum(count(values) - 1, 0)
    below, cases = position.astype(int), np.arange(len(ordered))
    low, high = ordered[cases, below], ordered[cases, np.ceil(position).astype(int)]
    return np.asarray(low + (position % 1) * (high - low))


def correlation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's r over the pairs that are known. Unknown with fewer than three, or with no variation."""
    x, y = x + 0 * y, y + 0 * x
    x, y = x - mean(x), y - mean(y)
    return np.where(count(x) >= 3, ratio(mean(x * y), np.sqrt(mean(x * x) * mean(y * y))), np.nan)
