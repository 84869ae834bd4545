"""Finding the latest few departures before a day, for thousands of forecasts at once."""

import numpy as np

HISTORY = 730  # days before the origin that a forecast can learn from
NONE = -1  # in place of a departure or a series


class Timeline:
    """Chosen departures in date order within groups, for finding the latest few before a day."""

    def __init__(self, chosen: np.ndarray, group: np.ndarray, day: np.ndarray) -> None:
        departures = np.flatnonzero(chosen)
        keys = self._key(group[departures], day[departures])
        order = np.argsort(keys, kind="stable")
        self._keys, self._departures = keys[order], np.append(departures[order], NONE)

    def latest(self, group: np.ndarray, until: np.ndarray, n: int, origin: np.ndarray) -> np.ndarray:
        """The n latest departures (n, cases) up to the day `until`, newest first, padded with NONE."""
        start, end = self._bounds(group, origin - HISTORY, until)
        position = end - np.arange(1, n + 1)[:, None]
        return self._departures.take(np.where(position >= start, position, -1))

    def count(self, group: np.ndarray, origin: np.ndarray, days: int = HISTORY) -> np.ndarray:
        """How many there are in the `days` up to `origin`."""
        start, end = self._bounds(group, origin - days, origin)
        return np.asarray(end - start)

    def _bounds(self, group: np.ndarray, after: np.ndarray, until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        oldest, newest = self._key(group, after), self._key(group, until)
        return self._keys.searchsorted(oldest, "right"), self._keys.searchsorted(newest, "right")

    @staticmethod
    def _key(group: np.ndarray, day: np.ndarray) -> np.ndarray:
        return np.asarray((group.astype(np.int64) << 32) + day)
