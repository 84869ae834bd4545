"""Every passenger's features and scores as rows, and who has opted out. `report_passengers` is a view of them."""

from sqlalchemy import JSON, Boolean, Column, Date, Double, Index, Integer, LargeBinary, Table, Text, true

from paxcast.data.trips.tables import Id
from paxcast.platform.store.schema import Moment, metadata
from paxcast_models.passenger.columns import FEATURES

# A run's rows are written in many transactions, and nobody reads them until it becomes the one that is current.
runs = Table(
    "scoring_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("is_current", Boolean, nullable=False),
    Column("stamp", Text, nullable=False),  # of all that the scores rest on
    Column("as_of", Date, nullable=False),
    Column("model_version", Integer, nullable=False),
    Column("rules", LargeBinary, nullable=False),  # who counted as high value
    Column("totals", JSON, nullable=False),  # for each segment, its passengers and their summed RFM
    sqlite_autoincrement=True,
)

scores = Table(
    "passenger_scores",
    metadata,
    Column("run_id", Integer, primary_key=True, autoincrement=False),
    Column("passenger_id", Id, primary_key=True),
    Column("segment", Text, nullable=False),
    Column("previous_segment", Text),
    Column("probability", Double),
    Column("lapse_probability", Double),
    Column("expected_spend", Double),
    Column("scored_on", Text),
    Column("high", Boolean),  # null for the dormant
    Column("list", Text),  # the one that they are on if `chance` reaches the threshold
    Column("chance", Double),  # of rising or of lapsing
    Column("flagged", Boolean, nullable=False),  # at the model's own threshold
    Column("at_stake", Double),
    Column("reasons", Text),
    *(Column(name, Double) for name in FEATURES),
)

# These hold what a list is filtered and sorted by, so that a page reads only its own rows from the table.
_BY_CHANCE = ("run_id", "high", "chance", "list", "at_stake", "trips", "spend", "days_since_last_trip", "passenger_id")
Index("ix_passenger_scores_chance", *scores.c[*_BY_CHANCE])
Index("ix_passenger_scores_money", *scores.c["run_id", "high", "at_stake", "chance", "list", "passenger_id"])
_FLAGGED = scores.c.flagged == true()
Index(
    "ix_passenger_scores_reasons", *scores.c[*_BY_CHANCE, "reasons"], sqlite_where=_FLAGGED, postgresql_where=_FLAGGED
)

opt_outs = Table(
    "opt_outs",
    metadata,
    Column("passenger_id", Id, primary_key=True),
    Column("created_at", Moment, nullable=False),
)
