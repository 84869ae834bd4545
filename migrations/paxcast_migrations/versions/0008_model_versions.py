"""A model version can be the refit of an earlier one."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("model_versions", sa.Column("refit_of", sa.Integer()))
