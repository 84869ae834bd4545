"""Whose history a new or thin series borrows, and at what scale."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves

THIN = 6  # a series with fewer past departures borrows
RICH = 14  # a series needs this many to be chosen as a lender
LATELY = 28  # days
_SIZE_PRIOR = 10.0  # tickets: with little sold, a borrower is taken to be as large as its lender
_DOUBT = 2.0  # the number of its own past departures that count for as much as its sales in hand


def choose_lender(curves: Curves, series: int, origins: np.ndarray) -> np.ndarray:
    """At each origin: the named lender, or else the market's closest. The series itself if there is none.

    Closest is of the same cabin, then still running, then of the same direction, then running most often.
    """
    own = curves.members[series]
    offers = {
        n: other for n, other in enumerate(curves.members) if other.market == own.market or other.id == own.lender
    }
    lenders = np.array(list(offers))[:, None]
    likeness = [
        (other.id == own.lender, other.cabin == own.cabin, other.route == own.route) for other in offers.values()
    ]
    named, same_cabin, same_route = np.array(likeness).T[:, :, None]
    able = curves.finished.count(lenders, origins) >= np.where(named, THIN, RICH)
    lately = curves.finished.count(lenders, origins, LATELY)
    merit = (8 * named + 4 * same_cabin + 2 * (lately > 0) + same_route) * (LATELY + 1) + lately
    return np.where(able.any(axis=0), lenders[np.where(able, merit, -1).argmax(axis=0), 0], series)


def relative_size(curves: Curves, departure: np.ndarray, origin: np.ndarray, lender: np.ndarray) -> np.ndarray:
    """Each departure's series over its lender: by sales in hand at first, then more and more by pickup."""
    series, days = curves.series[departure], origin + np.arange(-14, 29)[:, None]
    days = np.vstack([days, np.maximum(curves.day[departure], days[-1] + 1)])  # these weeks, and a far-off day itself
    own, lent = curves.listed_on(series, days), curves.listed_on(lender, days)
    leads = curves.last_snapshot(own, origin)
    ours, theirs = curves.at(own, leads), curves.known(lent, leads, origin)
    paired = ~np.isnan(ours + theirs)
    ours, theirs = (np.where(paired, sold, 0).sum(axis=0) + _SIZE_PRIOR for sold in (ours, theirs))

    past = [curves.finished.latest(whose, origin, RICH, origin) for whose in (series, lender)]
    lead = curves.last_snapshot(departure, origin)
    own, lent = (curves.finals[each] - curves.at(each, lead) for each in past)
    by_pickup = masked.first_known(masked.log_ratio(masked.mean(own), masked.mean(lent)), 0.0)
    seen = masked.count(own) * (masked.mean(lent) > 0)
    trust = seen / (seen + _DOUBT)
    return np.asarray((ours / theirs) ** (1 - trust) * np.exp(trust * by_pickup))
