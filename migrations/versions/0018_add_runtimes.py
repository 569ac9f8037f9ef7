"""Store each node's runtimes, and the runtime of each job."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("nodes", sa.Column("runtimes", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("jobs", sa.Column("runtime", sa.Text(), nullable=False, server_default="default"))
