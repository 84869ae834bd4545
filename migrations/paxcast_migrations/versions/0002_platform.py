"""Jobs and shards keep the remedies for their failure."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("remedies", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("job_shards", sa.Column("remedies", sa.JSON()))
