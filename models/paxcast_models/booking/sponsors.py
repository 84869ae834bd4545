"""Sponsors: whose history a new or thin series borrows, and at what scale."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves

THIN = 6  # a series with fewer past departures borrows
RICH = 14  # a series needs this many to be chosen as a sponsor
LATELY = 28  # days
_SIZE_PRIOR = 10.0  # tickets: with little sold, a series is taken to be as large as its sponsor
_PRIOR_DEPARTURES = 2.0  # the number of its own past departures that count for as much as its sales in hand


def choose_sponsor(curves: Curves, series: int, origins: np.ndarray) -> np.ndarray:
    """The series (origins,) to borrow from: the named sponsor, or else the market's closest, or else itself.

    Closest is of the same cabin, then still running, then of the same direction, then running most often.
    """
    own = curves.members[series]
    offers = {
        n: other for n, other in enumerate(curves.members) if other.market == own.market or other.id == own.sponsor
    }
    sponsors = np.array(list(offers))[:, None]
    likeness = [
        (other.id == own.sponsor, other.cabin == own.cabin, other.route == own.route) for other in offers.values()
    ]
    named, same_cabin, same_route = np.array(likeness).T[:, :, None]
    able = curves.finished.count(sponsors, origins) >= np.where(named, THIN, RICH)
    lately = curves.finished.count(sponsors, origins, LATELY)
    rank = 8 * named + 4 * same_cabin + 2 * (lately > 0) + same_route  # each bit outweighs all that follow
    merit = rank * (LATELY + 1) + lately
    return np.where(able.any(axis=0), sponsors[np.where(able, merit, -1).argmax(axis=0), 0], series)


def relative_size(curves: Curves, departure: np.ndarray, origin: np.ndarray, sponsor: np.ndarray) -> np.ndarray:
    """Each departure's series over its sponsor (departures,): by sales in hand, then more and more by pickup."""
    series, days = curves.series[departure], origin + np.arange(-14, 29)[:, None]
    days = np.vstack([days, np.maximum(curves.day[departure], days[-1] + 1)])  # these weeks, and a far-off day itself
    own, sponsors = curves.listed_on(series, days), curves.listed_on(sponsor, days)
    leads = curves.last_snapshot(own, origin)
    ours, theirs = curves.at(own, leads), curves.known(sponsors, leads, origin)
    paired = ~np.isnan(ours + theirs)
    ours, theirs = (np.where(paired, sold, 0).sum(axis=0) + _SIZE_PRIOR for sold in (ours, theirs))

    past = [curves.finished.latest(whose, origin, RICH, origin) for whose in (series, sponsor)]
    lead = curves.last_snapshot(departure, origin)
    own, borrowed = (curves.finals[each] - curves.at(each, lead) for each in past)
    by_pickup = masked.first_known(masked.log_ratio(masked.mean(own), masked.mean(borrowed)), 0.0)
    seen = masked.count(own) * (masked.mean(borrowed) > 0)
    trust = seen / (seen + _PRIOR_DEPARTURES)
    return np.asarray((ours / theirs) ** (1 - trust) * np.exp(trust * by_pickup))
