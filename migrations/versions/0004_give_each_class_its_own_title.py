"""Find a hardware class by its present title, which no other class may have."""

from itertools import count

import sqlalchemy as sa
from alembic import op

from benchyard.core.machine import Hardware

revision = "0004"
down_revision = "0003"

# Where classes share a title, the first keeps it: the one that imports under it have been joining.
CLASSES = sa.text(
    """SELECT id, name, facts FROM hardware ORDER BY
        id NOT IN (SELECT hardware_id FROM series WHERE node_id IS NULL),
        name IS NULL,
        id NOT IN (SELECT hardware_id FROM nodes UNION SELECT hardware_id FROM gpus),
        id"""
).columns(facts=sa.JSON)
UPDATE = sa.text("UPDATE hardware SET name = :name, title_key = :title_key WHERE id = :id")


def upgrade() -> None:
    op.add_column("hardware", sa.Column("title_key", sa.Text()))
    connection = op.get_bind()
    rows = connection.execute(CLASSES).all()
    titles = [row.name or Hardware.model_validate(row.facts).name for row in rows]
    taken, kept = {title.casefold() for title in titles}, set()
    for row, title in zip(rows, titles, strict=True):
        name = row.name
        if title.casefold() in kept:
            numbered = (f"{title} ({number})" for number in count(2))
            name = next(each for each in numbered if each.casefold() not in taken)
        title_key = (name or title).casefold()
        taken.add(title_key)
        kept.add(title_key)
        connection.execute(UPDATE, {"id": row.id, "name": name, "title_key": title_key})
    with op.batch_alter_table("hardware", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.alter_column("title_key", existing_type=sa.Text(), nullable=False)
        table.create_unique_constraint("uq_hardware_title_key", ["title_key"])
