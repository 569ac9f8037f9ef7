"""Stop SQLite from giving the id of a deleted row to a new row. Postgres never did."""

from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = (
    *("alerts", "changes", "deliveries", "environments", "hardware", "jobs", "notes"),
    *("results", "runs", "schedules", "series", "tokens", "webhooks"),
)


def upgrade() -> None:
    if op.get_bind().dialect.name != "sqlite":
        return
    for table in TABLES:
        with op.batch_alter_table(
            table,
            recreate="always",
            table_kwargs={"sqlite_autoincrement": True},
            reflect_kwargs={"resolve_fks": False},
        ):
            pass
