"""Alembic's entry point. `benchyard.schema` supplies the connection and its transaction."""

from alembic import context

# Importing the tables registers them, for comparing the models with the migrations.
import benchyard.access.tables
import benchyard.results.tables  # noqa: F401
from benchyard.database import Table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    render_as_batch=True,
)
context.run_migrations()
