"""After departure: the two ways in which limits cost money."""

import numpy as np
import polars as pl

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.demand.history import History


def review(curves: Curves, origin: int) -> pl.DataFrame:
    """A row for each of the latest departures of the series that are still on sale at `origin`.

    `empty_while_closed` is the seats that stayed empty along the whole journey, if it was ever closed. Journeys share
    those seats, so they do not add up. `turned_away` is the estimate of the requests that it refused.
    """
    cases, legs = Cases.open_at(curves, origin), curves.legs
    departure, lost = History(cases).turned_away() if len(cases) else (np.zeros(0, int), np.zeros(0))
    everything = np.arange(len(curves.day))
    empty = legs.tightest(legs.largest(curves.seats(everything, 0)) - legs.total(curves.finals)).clip(0)[departure]
    days_closed = curves.closed[:, departure].sum(axis=0)
    columns = {
        "departure": departure,
        "series_id": curves.ids[curves.series[departure]],
        "departure_date": curves.day[departure],
        "fare": curves.fare_at(departure, 0).astype(float),
        "days_closed": days_closed,
        "empty_while_closed": empty * (days_closed > 0),
        "turned_away": lost,
    }
    return pl.DataFrame(columns, nan_to_null=True).cast({"departure_date": pl.Date, "empty_while_closed": pl.Int64})
