"""Let nodes serve projects in turn, index queues and branches, and keep exported authors."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("runs", sa.Column("imported_author", sa.Text()))
    # Every node starts a new round.
    op.drop_column("nodes", "last_run_id")
    op.drop_column("nodes", "round_end_id")
    op.add_column("nodes", sa.Column("last_project_id", sa.BigInteger()))
    op.add_column("nodes", sa.Column("rounds", sa.JSON()))
    for table, columns in {
        "jobs": ["state", "project_id", "run_id", "id"],
        "runs": ["project_id", "branch", "id"],
    }.items():
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
