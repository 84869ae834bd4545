"""Unconstrained demand, learned by expectation-maximisation from the time for which each series was open."""

from dataclasses import dataclass, fields

import numpy as np

from paxcast_models.demand.days import SellingDays
from paxcast_models.demand.levels import STAGES, Levels
from paxcast_models.demand.pace import fit_pace, ratio

STEPS = 8
LEAST_TRUST = 0.1  # in a lead whose bookings are all lower bounds, against one whose days were all open
SEEN = 3  # a lead must have been open all day on this many departures for history to tell its demand
MOST_UNSEEN = 0.1  # demand is known if no more of it than this falls on other leads
UNSEEN_DEVIATION = 0.3  # of the demand on those, as a fraction


@dataclass(frozen=True)
class Demand:
    """What each departure of a series would sell if it were never closed, in tickets net of cancellations."""

    by_day: np.ndarray  # (departures, leads): still to come, after the latest snapshot
    deviation: np.ndarray  # of their sum
    shared_deviation: np.ndarray  # the part of that which all series of the same inventory and date have in common
    lost: np.ndarray  # refused before the snapshot
    known: np.ndarray  # False where much of it falls on days on which the series has never been open

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.by_day.sum(axis=1))

    def where(self, chosen: np.ndarray) -> "Demand":
        return Demand(*(getattr(self, field.name)[chosen] for field in fields(self)))


class Unconstrained:
    """The model, fitted to some selling days."""

    def __init__(self, days: SellingDays) -> None:
        self.days, self.levels = days, Levels(days.inventory, days.weekday)
        self.stage = STAGES.searchsorted(np.arange(days.change.shape[2]), "right") - 1
        stages = (self.stage[:, None] == np.arange(len(STAGES))).astype(np.float32)
        gains, exposure = days.change.clip(0), days.reach * ~days.closed
        self.open_days = (exposure > 0).sum(axis=1)

        # A day that closed after some sales says that demand was at least those, as far as the series' own sales closed
        # it. Where its siblings' did, that would overstate demand, so the day counts by its share of their sales: by
        # the square root, since they sold on afterwards.
        series, departure, lead = cut = np.nonzero(days.closed & (gains > 0))
        by_inventory = np.tensordot(self.levels.members.astype(np.float32), gains, 1)
        together = by_inventory[days.inventory[series], departure, lead]
        sold, reach, share_open = gains[cut], days.reach[cut], np.full(len(series), 0.5)
        weight, uncut = np.sqrt(sold / together), (gains * ~days.closed).sum(axis=1)
        gains[cut] *= weight
        by_lead, by_stage = gains.sum(axis=1), gains @ stages
        trust = np.where(by_lead > 0, ratio(uncut, by_lead).clip(LEAST_TRUST), 1)

        for _ in range(STEPS):
            exposure[cut] = weight * reach * share_open
            weekly = (self.levels.by_weekday * self.levels.level()[:, None].astype(np.float32)) @ exposure
            usual_days = (weekly * self.levels.pattern.value[:, :, self.stage]).sum(axis=1)
            self.pace = fit_pace(trust * by_lead, trust * usual_days, days.opening)
            self.levels.update(by_stage, exposure @ (self.pace[:, :, None] * stages).astype(np.float32))
            self.factors = self.levels.by_stage()
            rate = self.pace[series, lead] * self.factors[series, departure, self.stage[lead]]
            share_open = _share_open(sold, rate * reach)

        exposure[cut] = reach * share_open
        self.missed = (days.reach > 0) - exposure  # the share of each day's demand that could not buy
        self.bookings, self.stages = by_lead, stages
        self.held, was_open = days.held(), ~days.closed & (days.reach > 0)
        falls = ((-days.change).clip(0) * was_open).sum(axis=1)
        self.cancelling = fit_pace(falls, (self.held * was_open).sum(axis=1), days.opening).clip(0, 1)

    def demand(self, series: np.ndarray, departure: np.ndarray, lead: np.ndarray, in_hand: np.ndarray) -> Demand:
        """For those rows and columns of the selling days, whose latest snapshots showed `in_hand` at `lead`."""
        days, levels, at = self.days, self.levels, (series, departure)
        leads, cancelling = np.arange(len(self.stage)), self.cancelling[series]
        rate = self.pace[series] * self.factors[at][:, self.stage]
        refused = self.missed[at] * (rate - cancelling * self.held[at]) - days.change[at].clip(max=0) * days.closed[at]

        coming = rate * (leads < lead[:, None])
        # Further out than its curves begin, it has yet to gather what their first snapshot holds.
        coming = np.where(leads == days.opening[series, None], (coming - in_hand[:, None]).clip(0), coming)
        by_day, held = coming.copy(), in_hand.astype(float)
        for day in leads[::-1] if cancelling.any() else ():
            by_day[:, day] -= cancelling[:, day] * held * (day < lead)
            held += by_day[:, day]

        total, unseen = coming.sum(axis=1), self.open_days[series] < SEEN
        # Chance in bookings and cancellations; then doubt about the departure, its stages, the pace and unseen days.
        shared = total**2 * levels.shared_doubt[at] * ratio(levels.shared_doubt[at], levels.doubt[at])
        variance = 2 * total - by_day.sum(axis=1) + total**2 * levels.doubt[at]
        variance += (levels.stage.variance[series, 0] * (coming @ self.stages) ** 2).sum(axis=1)
        variance += total**2 / ((self.bookings[series] * (coming > 0)).sum(axis=1) + 1)
        variance += (UNSEEN_DEVIATION * (coming * unseen).sum(axis=1)) ** 2

        lost = refused.sum(axis=1).clip(0)
        guessed = ((coming + refused.clip(0)) * unseen).sum(axis=1)
        known = (guessed <= MOST_UNSEEN * (in_hand + lost + total)) & ~unseen.all(axis=1)
        return Demand(by_day, np.sqrt(variance), np.sqrt(shared), lost, known)


def _share_open(sold: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The expected time of the last of `sold` Poisson arrivals, as a share of the day, given that it came that day."""
    from scipy.special import gammainc  # slow to import

    sold, rate = sold.astype(float), rate + 1e-9
    chance = gammainc(sold, rate)
    share = sold / rate * gammainc(sold + 1, rate) / chance.clip(1e-250)
    return np.asarray(np.where(chance > 1e-250, share, sold / (sold + 1)))  # the limit, where the chance underflows
