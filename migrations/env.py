"""Alembic's entry point. `benchyard.schema` supplies the connection and its transaction."""

from typing import Any

from alembic import context

from benchyard.db.schema import all_tables


def _is_for_this_database(item: Any, name: object, kind: str, *_: object) -> bool:
    """A foreign key may be marked as existing in one kind of database only."""
    keys = item.elements if kind == "foreign_key_constraint" else ()
    dialect = context.get_bind().dialect.name
    return all(key.info.get("dialect", dialect) == dialect for key in keys)


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    include_object=_is_for_this_database,
    render_as_batch=True,
)
context.run_migrations()
