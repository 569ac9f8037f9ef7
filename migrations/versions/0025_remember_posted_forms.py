"""Remember the forms that were posted, and keep a suite's TOML as it was written."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.create_table(
        "posted_forms",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("posted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("reply", sa.LargeBinary()),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_posted_forms"),
    )
    op.create_index("ix_posted_forms_expires_at", "posted_forms", ["expires_at"])
    op.add_column("suites", sa.Column("toml", sa.Text()))
