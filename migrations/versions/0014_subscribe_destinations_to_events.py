"""Let mail, chat and webhooks subscribe to events. Existing webhooks get regressions only."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "subscriptions",
        sa.Column("destination_id", SERIAL, nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("destination_id", "event", name="pk_subscriptions"),
        sa.ForeignKeyConstraint(
            ["destination_id"],
            ["webhooks.id"],
            name="fk_subscriptions_destination_id",
            ondelete="CASCADE",
        ),
    )
    op.execute(
        "INSERT INTO subscriptions (destination_id, event, since) "
        "SELECT id, 'regression', created_at FROM webhooks"
    )

    for column in (
        sa.Column("service", sa.Text(), nullable=False, server_default="Webhook"),
        sa.Column("origin", sa.Text()),
        sa.Column(
            "allows_private_network", sa.Boolean(), nullable=False, server_default=sa.false()
        ),
    ):
        op.add_column("webhooks", column)
    op.execute("UPDATE webhooks SET allows_private_network = true")  # Server admins added them.

    with op.batch_alter_table("deliveries", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.add_column(sa.Column("run_id", SERIAL))
        table.add_column(sa.Column("node_ids", sa.JSON()))
        table.create_foreign_key(
            "fk_deliveries_run_id", "runs", ["run_id"], ["id"], ondelete="CASCADE"
        )
    op.create_index(
        "ix_deliveries_run_id_webhook_id", "deliveries", ["run_id", "webhook_id"], unique=True
    )
    op.create_index("ix_jobs_state_finished_at", "jobs", ["state", "finished_at"])
    op.add_column("nodes", sa.Column("offline_announced_at", sa.DateTime(timezone=True)))
