"""Let a node's series store the row that comparisons read of its latest result.

A series gets its copy with its next result. Until then, comparisons join the tables.
"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("series", sa.Column("latest_row", sa.Text()))
