"""Who is signed in to the console."""

from sqlalchemy import Boolean, Column, Table, Text

from paxcast.platform.store.schema import Moment, metadata

console_sessions = Table(
    "console_sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # of the token that the browser holds
    Column("masked_key", Text, nullable=False),  # the key's digest, unreadable without that token
    Column("is_ticket", Boolean, nullable=False),  # a ticket is good only for starting a session, once
    Column("expires_at", Moment, nullable=False),
)
