"""Leave imported series out of the index by node."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    has_node = sa.text("node_id IS NOT NULL")
    op.drop_index("ix_series_node_id", "series")
    op.create_index(
        "ix_series_node_id", "series", ["node_id"], postgresql_where=has_node, sqlite_where=has_node
    )
