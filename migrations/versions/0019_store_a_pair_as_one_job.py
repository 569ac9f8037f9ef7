"""Store a pair as one job, and the measurements that decide a check."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "follow_ups",
        sa.Column(
            "checked_run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("case_index", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["checked_run_id"],
            ["runs.id"],
            name=op.f("fk_follow_ups_checked_run_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_follow_ups_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("checked_run_id", "key", name=op.f("pk_follow_ups")),
    )
    op.create_index("ix_follow_ups_run_id", "follow_ups", ["run_id"])
    op.create_table(
        "pairs",
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("asked_json", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("resolved_json", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("device_name", sa.Text(), nullable=True),
        sa.Column("progress_json", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("share_done", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_pairs_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_pairs")),
    )
    op.add_column("jobs", sa.Column("pair_software", sa.Text(), nullable=True))
