"""Jobs and shards keep the remedies for their failure. Jobs keep their order, and which attempt may save."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("remedies", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("jobs", sa.Column("in_order", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("attempt", sa.Text()))
    op.add_column("jobs", sa.Column("leased_until", sa.DateTime()))
    op.execute("UPDATE jobs SET in_order = true WHERE kind = 'import'")
    op.add_column("job_shards", sa.Column("remedies", sa.JSON()))
