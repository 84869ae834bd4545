"""Campaigns, and their members as they were when the list was drawn up."""

from sqlalchemy import JSON, Column, Date, Double, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.data.trips.tables import Id
from paxcast.platform.store.schema import Moment, metadata

campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("selection", JSON, nullable=False),  # the options that chose the members, less the defaults
    Column("as_of", Date, nullable=False),
    Column("window_days", Integer, nullable=False),
    Column("model_version", Integer, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("rule", LargeBinary, nullable=False),  # who counted as high value, and so who will have risen or lapsed
    Column("created_at", Moment, nullable=False),
    Column("created_by", Text, nullable=False),
    sqlite_autoincrement=True,
)

members = Table(
    "campaign_members",
    metadata,
    Column("campaign_id", ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("passenger_id", Id, nullable=False, index=True),
    Column("probability", Double, nullable=False),
    Column("reasons", Text, nullable=False),
    Column("days_since_last_trip", Integer, nullable=False),
    Column("trips", Integer, nullable=False),
    Column("spend", Double, nullable=False),
    Column("group", Text, nullable=False),
    Column("previous_segment", Text),
    Column("expected_spend", Double, nullable=False),
    Column("at_stake", Double, nullable=False),
)
