"""Drafts the migration from the latest schema to what the `tables.py` files now declare."""

import sys
import tempfile

import sqlalchemy as sa
from alembic import command
from alembic.script import ScriptDirectory

from benchyard.db import schema


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit('Usage: python tools/new_migration.py "What it does."')
    with tempfile.TemporaryDirectory() as folder:
        draft(sa.create_engine(f"sqlite:///{folder}/latest.sqlite"), sys.argv[1])


def draft(engine: sa.Engine, message: str) -> None:
    schema.migrate(engine)
    with engine.begin() as connection:
        config = schema.alembic_config(connection)
        number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
        command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    main()
