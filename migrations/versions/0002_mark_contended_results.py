"""Mark contended results in a column, so that queries can leave them out."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("ix_results_history", "results")
    # The default fills existing rows without rewriting the table.
    op.add_column(
        "results",
        sa.Column("is_contended", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute(
        """UPDATE results SET is_contended = TRUE WHERE CAST(flags AS TEXT) LIKE '%"contended"%'"""
    )
    op.create_index(
        "ix_results_history",
        "results",
        ["series_id", "measured_at", "id", "value", "valid", "is_excluded", "is_contended"],
    )
