"""Link the slowdown of a repository's series to the run that bisects it."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("changes", sa.Column("bisection_run_id", sa.BigInteger()))
    op.add_column(
        "changes", sa.Column("bisection_count", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.create_index("ix_changes_bisection_run_id", "changes", ["bisection_run_id"])
