"""Bookkeeping that every feature shares."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from paxcast.platform.store.schema import metadata

revisions = Table(
    "revisions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
)

derived_frames = Table(
    "derived_frames",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("frame", LargeBinary, nullable=False),
)
