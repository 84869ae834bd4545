"""Runs migrations on the connection that Paxcast hands over, or, for the `alembic` command, on the configured one."""

from contextlib import ExitStack

from alembic import context

from paxcast.platform.store.database import open_database
from paxcast.platform.store.schema import metadata
from paxcast_migrations import VERSION_TABLE

with ExitStack() as stack:
    connection = context.config.attributes.get("connection")
    if connection is None:
        import paxcast.entry.tables  # noqa: F401 - fills `metadata`, with which the command compares the database

        connection = stack.enter_context(stack.enter_context(open_database()).write())
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table=VERSION_TABLE,
        include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,  # not DBOS's, or others'
        render_as_batch=True,
        transactional_ddl=True,
    )
    context.run_migrations()
