"""What a model can be trained from: trips, or feature rows from dates a window apart."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from paxcast_models.calendar import Calendar
from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.dated_rows import TOLERANCE, latest_rows, snapshot_days
from paxcast_models.passenger.features import Columns, as_columns, passenger_features
from paxcast_models.passenger.settings import Settings

MOST_PASSENGERS = 100_000
_MOST_PERIODS = 5


@dataclass(frozen=True)
class Period:
    """A past window: features are taken on the day before it, `start`, and labels on its last day, `end`."""

    start: date
    end: date
    window_days: int


@dataclass(frozen=True)
class Trips:
    trips: pl.DataFrame
    as_of: date
    calendar: Calendar

    def features(self, day: date, window_days: int) -> Columns:
        """Of everybody who had travelled by `as_of`, in order of id."""
        return as_columns(passenger_features(self._known(), day, window_days, self.calendar))

    def require_history(self, window_days: int) -> None:
        if self._known().is_empty():
            raise UnfitData(f"There are no trips up to {self.as_of} to train on.")
        first, last = self._known().select(first=pl.min("departure_date"), last=pl.max("departure_date")).row(0)
        if (self.as_of - last).days > max(window_days // 10, 3):
            raise UnfitData(
                f"The trips up to {self.as_of} end on {last}, so who rose by then is unknown.",
                Remedy("Train as of their last day", option="as_of", value=str(last)),
            )
        days = (self.as_of - first).days + 1
        if days < (2 - TOLERANCE) * window_days:
            raise UnfitData(
                f"Training needs {2 * window_days} days of trips, has {days}.",
                Remedy("Use a shorter window", option="window_days", value=str(days // 2)),
            )

    def periods(self, history_days: int, settings: Settings) -> list[Period]:
        """Latest first."""
        plan = plan_cutoffs(history_days, settings.window_days, whole_windows=settings.preset == "paper")
        return [Period(self.as_of - timedelta(back), self.as_of - timedelta(back - days), days) for back, days in plan]

    def _known(self) -> pl.DataFrame:
        return self.trips.filter(pl.col("departure_date") <= self.as_of)


@dataclass(frozen=True)
class DatedRows:
    rows: pl.DataFrame
    """`passenger_id`, `as_of` and the `FEATURES`."""
    as_of: date

    def features(self, day: date, window_days: int) -> Columns:
        """Of everybody who had a row by `as_of`, in order of id."""
        known = self.rows.filter(pl.col("as_of") <= self.as_of)
        everybody = known.select(pl.col("passenger_id").unique().sort())
        latest = latest_rows(known.filter(pl.col("as_of") <= day), day, window_days)
        return as_columns(everybody.join(latest, on="passenger_id", how="left", maintain_order="left"))

    def require_history(self, window_days: int) -> None:
        days = self._days()
        if self._earlier(self.as_of, window_days):
            return
        wanted, others = self.as_of - timedelta(window_days), [day for day in days if day < self.as_of]
        remedies = [Remedy(f"Import the same passengers' rows as of {wanted}", command="import features FILE")]
        if others:
            gap = str((self.as_of - min(others, key=lambda day: abs(day - wanted))).days)
            remedies.append(Remedy("Or use the days between two dates", option="window_days", value=gap))
        raise UnfitData(
            f"Training needs feature rows from two dates one window apart, to see who rose in between. The window is "
            f"{window_days} days, the span that a row's trips and spend should count. Up to {self.as_of} there are "
            f"rows for {', '.join(map(str, days[-5:])) or 'no date'}.",
            *remedies,
        )

    def periods(self, history_days: int, settings: Settings) -> list[Period]:
        """Latest first, and at least half a window apart."""
        window, periods = settings.window_days, list[Period]()
        for end in sorted({*self._days(), self.as_of}, reverse=True):
            apart = not periods or (periods[-1].end - end).days >= (0.5 - TOLERANCE) * window
            if apart and (start := self._earlier(end, window)):
                periods.append(Period(start, end, window))
        return periods[:_MOST_PERIODS]

    def _days(self) -> list[date]:
        return snapshot_days(dict(self.rows.filter(pl.col("as_of") <= self.as_of)["as_of"].value_counts().iter_rows()))

    def _earlier(self, end: date, window_days: int) -> date | None:
        """The date with rows that lies one window before `end`."""
        misses = {day: abs((end - day).days - window_days) for day in self._days()}
        near = [day for day, miss in misses.items() if miss <= max(TOLERANCE * window_days, 2)]
        return min(near, key=misses.__getitem__, default=None)


Source = Trips | DatedRows


def plan_cutoffs(history_days: int, window_days: int, whole_windows: bool) -> list[tuple[int, int]]:
    """Each cut-off's days before `as_of`, and its window.

    With under three windows of history, no cut-off has as much behind it as today's passengers have. Half-length
    windows then add some that do.
    """
    backs = [window_days * halves // 2 for halves in ((2, 4) if whole_windows else range(2, 2 + _MOST_PERIODS))]
    least = (1 - TOLERANCE) * window_days
    plan = [(back, window_days) for back in backs if back == window_days or history_days - back >= least]
    if not whole_windows and (2 * window_days, window_days) not in plan:
        half = window_days // 2
        plan += [(n * half, half) for n in (1, 2, 3) if history_days - n * half >= 1.5 * half]
    return plan


def sample_passengers(batches: Iterable[pl.DataFrame], most: int = MOST_PASSENGERS) -> pl.DataFrame:
    """The rows of the `most` passengers whose ids have the lowest `draws`, from at least one batch."""
    kept: list[pl.DataFrame] = []
    draw = pl.col("draw")
    for batch in batches:
        ids = batch["passenger_id"].unique()
        drawn = batch.join(pl.DataFrame([ids, draws(ids)]), on="passenger_id", maintain_order="left")
        kept = [pl.concat([*kept, drawn]).filter(draw <= draw.unique().bottom_k(most).max())]
    return kept[0].drop("draw")


def draws(passenger_ids: Iterable[str], salt: str = "") -> pl.Series:
    """A random number for each id, which is the same on any machine and with any version of any library."""
    digests = (hashlib.blake2b(f"{salt}\0{name}".encode(), digest_size=8).digest() for name in passenger_ids)
    return pl.Series("draw", np.frombuffer(b"".join(digests), ">u8").astype(np.uint64))
