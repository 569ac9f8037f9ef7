"""Store a copy of what comparisons read of the latest result of each node's series.

A series gets its copy with its next result. Until then, comparisons join the tables.
"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "latest_rows",
        sa.Column("series_id", SERIAL, nullable=False),
        sa.Column("columns_json", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_latest_rows_series_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("series_id", name=op.f("pk_latest_rows")),
        postgresql_with={"fillfactor": 45},
    )
