"""Tell node alerts from regressions. Whoever was told of regressions is told of slow nodes too."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column(
        "alerts", sa.Column("is_node", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("alerts", sa.Column("successor_id", sa.BigInteger()))

    op.add_column("changes", sa.Column("control", sa.Text()))
    op.add_column("changes", sa.Column("software", sa.JSON()))
    op.add_column("changes", sa.Column("pair", sa.JSON()))
    op.add_column("changes", sa.Column("watched_job_id", sa.BigInteger()))
    op.create_index("ix_changes_watched_job_id", "changes", ["watched_job_id"])
    unpaired = sa.text("software IS NOT NULL AND pair IS NULL")
    op.create_index(
        "ix_changes_verdict",
        "changes",
        ["verdict"],
        postgresql_where=unpaired,
        sqlite_where=unpaired,
    )

    with op.batch_alter_table("confirmations") as table:
        table.add_column(sa.Column("purpose", sa.Text(), nullable=False, server_default="rerun"))
        table.drop_constraint("pk_confirmations", type_="primary")
        table.create_primary_key("pk_confirmations", ["job_id", "purpose"])

    op.execute(
        "INSERT INTO subscriptions (destination_id, event, since) "
        "SELECT destination_id, 'node_slow', since FROM subscriptions WHERE event = 'regression'"
    )
