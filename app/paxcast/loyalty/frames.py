"""Training and classifying in one step, with no database. The numbers are those that the service gives."""

from datetime import date

import polars as pl

from paxcast.data import dating
from paxcast.loyalty import training
from paxcast.loyalty.classifications import DETAILS
from paxcast.loyalty.classify import with_scorer
from paxcast.loyalty.context import FeatureContext
from paxcast.loyalty.schemas import Flagging, PassengerTraining
from paxcast.loyalty.scorer import Scorer, fit_rules
from paxcast_models.calendar import Calendar
from paxcast_models.passenger.features import TRIP_COLUMNS, as_columns
from paxcast_models.progress import silent


def classify(
    trips: pl.DataFrame, asked: PassengerTraining, flagging: Flagging, calendar: Calendar | None = None
) -> pl.DataFrame:
    """The columns of `classify --details` for every passenger of the validated `trips`, in order of id."""
    trips = trips.remove("refunded") if "refunded" in trips else trips
    trips = trips.select(name for name in TRIP_COLUMNS if name in trips)
    asked = asked.model_copy(update={"as_of": asked.as_of or flagging.as_of})
    data = training.from_trips([trips], dating.span(trips["departure_date"]), asked, calendar or Calendar())
    model, _ = training.fit(data, silent)
    context = FeatureContext(model.as_of, model.settings.window_days, data.calendar, date.max)
    features = context.from_trips(trips)
    scorer = Scorer(context, 0, model, fit_rules(model, features))
    return with_scorer(scorer, features["passenger_id"], as_columns(features), flagging).frame().select(DETAILS)
