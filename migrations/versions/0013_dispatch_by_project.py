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
    op.drop_index("ix_jobs_node_id_id", "jobs")
    op.drop_index("ix_jobs_case_key_state_id", "jobs")
    for table, *columns in (
        ("jobs", "state", "project_id", "run_id", "id"),
        ("jobs", "node_id", "project_id", "id"),
        ("jobs", "case_key", "state", "project_id", "id"),
        ("runs", "project_id", "branch", "id"),
    ):
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
