"""Runs migrations on the connection that Paxcast hands over, or, for the `alembic` command, on the configured one."""

from contextlib import ExitStack

from alembic import context

from paxcast.entry.tables import metadata
from paxcast.platform.store.database import open_database

with ExitStack() as stack:
    connection = context.config.attributes.get("connection")
    if connection is None:
        connection = stack.enter_context(stack.enter_context(open_database()).write())
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True, transactional_ddl=True)
    context.run_migrations()
