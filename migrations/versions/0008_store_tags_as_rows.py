"""Store runs' tags as rows, so that an index finds the runs that have a tag."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
RUNS_AT_ONCE = 1000
runs = sa.table("runs", sa.column("id", SERIAL), sa.column("tags", sa.JSON))


def upgrade() -> None:
    run_tags = op.create_table(
        "run_tags",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_run_tags_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "key", name=op.f("pk_run_tags")),
    )
    connection, last_id = op.get_bind(), 0
    next_runs = sa.select(runs).order_by(runs.c.id).limit(RUNS_AT_ONCE)
    while page := connection.execute(next_runs.where(runs.c.id > last_id)).all():
        rows = [
            {"run_id": run_id, "key": key, "value": value, "position": position}
            for run_id, tags in page
            for position, (key, value) in enumerate(tags.items())
        ]
        if rows:
            connection.execute(run_tags.insert(), rows)
        last_id = page[-1].id
    op.create_index("ix_run_tags_key_value_run_id", "run_tags", ["key", "value", "run_id"])
    with op.batch_alter_table("runs", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.drop_column("tags")
