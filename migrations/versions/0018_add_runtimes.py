"""Store each node's runtimes, and the runtime of each job and series."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("nodes", sa.Column("runtimes", sa.JSON(), nullable=False, server_default="{}"))
    for table in ("jobs", "series"):
        op.add_column(
            table, sa.Column("runtime", sa.Text(), nullable=False, server_default="default")
        )
