"""The four methods of Wang, Ma and Fang (2016), DOI 10.16668/j.cnki.issn.1003-1421.2016.11.15.

Each is the mean of the six latest finals, weighted by the inverse of a distance D between their curves and this one.
With gap_j the difference in sales j days out, and k the days between the two departures, D is as each docstring says.
"""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.correlation import LEADS, lag_correlation, lead_correlation

WINDOW = 6


def simple(cases: Cases) -> Estimate:
    """D = sum gap_j²"""
    return _nearest(cases, np.ones(1), np.ones(1))


def model(cases: Cases) -> Estimate:
    """D = k · sum gap_j² / j²"""
    return _nearest(cases, 1.0 / _leads(cases) ** 2, _lags(cases))


def model_1(cases: Cases) -> Estimate:
    """D = k · sum c_j gap_j²"""
    return _nearest(cases, _lead_weights(cases), _lags(cases))


def model_2(cases: Cases) -> Estimate:
    """D = sum c_j gap_j² / c'_k"""
    closeness = lag_correlation(cases.curves, cases.source, cases.origin, cases.day, _lags(cases))
    return _nearest(cases, _lead_weights(cases), 1 / closeness)


def _leads(cases: Cases) -> np.ndarray:
    return np.asarray(cases.lead + np.arange(LEADS)[:, None])


def _lags(cases: Cases) -> np.ndarray:
    return np.asarray(cases.day - cases.curves.day[cases.recent(WINDOW)])


def _lead_weights(cases: Cases) -> np.ndarray:
    leads, weights = _leads(cases), np.empty((LEADS, len(cases)))
    order = np.lexsort((cases.origin, cases.source))
    changes = (np.diff(cases.source[order]) != 0) | (np.diff(cases.origin[order]) != 0)
    for same in np.split(order, np.flatnonzero(changes) + 1) if len(cases) else []:
        needed = np.arange(max(LEADS, cases.lead[same].max()) + 1)
        c = lead_correlation(cases.curves, cases.source[same[0]], cases.origin[same[0]], needed)
        weights[:, same] = c.take(leads[:, same], mode="clip")
    return weights


def _nearest(cases: Cases, lead_weights: np.ndarray, day_factors: np.ndarray) -> Estimate:
    past, leads = cases.recent(WINDOW), _leads(cases)
    compared = leads <= np.maximum(LEADS, cases.lead)
    own = np.where(compared, cases.earlier(leads - cases.lead), np.nan).astype(float)
    # A lead that only one of the two curves shows counts as much as their mean gap, not as a match.
    gaps = [masked.mean((cases.held(one, leads - cases.lead) - own) ** 2, lead_weights * compared) for one in past]
    distance = day_factors * np.array(gaps)
    weights = np.where((distance == 0).any(axis=0), distance == 0, np.nan_to_num(masked.ratio(np.ones(1), distance)))
    weights = masked.ratio(weights, weights.sum(axis=0))
    return Estimate(masked.mean(cases.finals(past), weights), past, weights)
