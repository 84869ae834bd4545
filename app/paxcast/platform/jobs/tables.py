"""Jobs, their shards, files and schedules, and the workers that run them."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text, false

from paxcast.platform.store.schema import Moment, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("requested_by", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("progress", Double, nullable=False),
    Column("activity", Text, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("reason", Text),  # why it failed, without the remedies
    Column("remedies", JSON, nullable=False, server_default="[]"),
    Column("created_at", Moment, nullable=False, index=True),
    Column("finished_at", Moment),
    Column("in_order", Boolean, nullable=False, server_default=false()),  # such jobs run one by one, oldest first
    Column("attempt", Text),  # the id of the latest attempt, which alone may write
    Column("leased_until", Moment),  # while a command, and not a worker, runs it
)

# A row is a bundle of shards. Rows live only while their job waits for them.
job_shards = Table(
    "job_shards",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job_id", ForeignKey("jobs.id"), nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("function", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("reason", Text),
    Column("remedies", JSON),
    Column("input", LargeBinary, nullable=False),
    Column("output", LargeBinary),
)

# A file in pieces, so that any worker can read it. Rows live only until their job ends.
uploads = Table(
    "import_uploads",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("cron", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("next_run", Moment, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seen_at", Moment, nullable=False),
)
