"""Sponsors: whose history a new or thin series borrows, and at what scale."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves

THIN = 6  # a series with fewer past departures borrows
RICH = 14  # a series needs this many to be chosen as a sponsor
LATELY = 28  # days
_SIZE_PRIOR = 10.0  # tickets: with little sold, the size of a series goes by its seats
_SIZE_ERROR = 0.7  # of a size that rests on no sales at all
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


def relative_size(
    curves: Curves, departure: np.ndarray, origin: np.ndarray, sponsor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each departure's series over its sponsor (departures,), and the likely error of that as a share of it.

    It goes by seats before anything is sold, then by sales in hand, and then more and more by pickup.
    """
    series, past = curves.series[departure], curves.finished.latest(sponsor, origin, RICH, origin)
    seats = curves.seats(departure, np.minimum(curves.day[departure] - origin, curves.leads - 1))
    by_seats = masked.first_known(
        masked.ratio(np.where(seats > 0, seats, np.nan), masked.mean(curves.seats(past, 0))), 1.0
    )
    ours, theirs = _sold_side_by_side(curves, departure, origin, sponsor)
    by_sales = (ours + _SIZE_PRIOR * by_seats) / (theirs + _SIZE_PRIOR)

    lead, own_past = curves.last_snapshot(departure, origin), curves.finished.latest(series, origin, RICH, origin)
    own, borrowed = (curves.finals[each] - curves.at(each, lead) for each in (own_past, past))
    by_pickup = masked.first_known(masked.log_ratio(masked.mean(own), masked.mean(borrowed)), 0.0)
    seen = masked.count(own) * (masked.mean(borrowed) > 0)
    trust = seen / (seen + _PRIOR_DEPARTURES)
    error = _SIZE_ERROR * (1 - trust) * np.sqrt(_SIZE_PRIOR / (np.minimum(ours, theirs) + _SIZE_PRIOR))
    return by_sales ** (1 - trust) * np.exp(trust * by_pickup), error


def _sold_side_by_side(
    curves: Curves, departure: np.ndarray, origin: np.ndarray, sponsor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What a series and its sponsor have sold for the same days, in the time since the series went on sale."""
    series, days = curves.series[departure], origin + np.arange(-14, 29)[:, None]
    days = np.vstack([days, np.maximum(curves.day[departure], days[-1] + 1)])  # these weeks, and a far-off day itself
    own, other = curves.listed_on(series, days), curves.listed_on(sponsor, days)
    leads = curves.last_snapshot(own, origin)
    ours, theirs = curves.at(own, leads), curves.known(other, leads, origin)
    opening = np.clip(days - _opened(curves, series, origin), 0, curves.leads).astype(int)
    theirs = np.maximum(theirs - masked.first_known(curves.known(other, np.maximum(opening, leads), origin), 0.0), 0)
    paired = ~np.isnan(ours + theirs)
    return np.where(paired, ours, 0).sum(axis=0), np.where(paired, theirs, 0).sum(axis=0)


def _opened(curves: Curves, series: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The eve of each series' first sale, or its first snapshot's day if it has none. -inf if that had sales."""
    opened = np.zeros(len(series))
    for number in np.unique(series):
        own, asked = np.flatnonzero(curves.series == number), series == number
        leads = np.arange(curves.leads)[:, None]
        taken = np.where(curves.snapshot_before[:-1, own] == leads, curves.day[own] - leads, np.inf)
        first_seen, first_sale = taken.min(), taken.min(initial=np.inf, where=curves.sales[:-1, own] > 0)
        once_sold = first_sale - 1 if first_sale > first_seen else -np.inf
        opened[asked] = np.where(first_sale <= origin[asked], once_sold, np.minimum(first_seen, origin[asked]))
    return opened
