"""The record of imports and deletions, what undoing them takes, and who has been erased."""

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.platform.store.schema import Moment, metadata

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("data", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),  # an import's file, or a deletion's filter
    Column("made_at", Moment, nullable=False, index=True),
    Column("made_by", Text, nullable=False),
    Column("undone_at", Moment),
    sqlite_autoincrement=True,
)

# Steps hold rows as their tables do, so a migration that changes one of those tables must convert or drop them.
steps = Table(
    "change_steps",
    metadata,
    Column("change_id", ForeignKey("changes.id"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("table_name", Text, nullable=False),
    Column("added", LargeBinary, nullable=False),  # a frame of the keys of new rows
    Column("previous", LargeBinary, nullable=False),  # a frame of the rows that were overwritten or removed
)

erased = Table(
    "erased_passengers",
    metadata,
    Column("digest", LargeBinary, primary_key=True),  # of the passenger's id
    Column("salt", LargeBinary, nullable=False),  # the same in every row of a store
)
