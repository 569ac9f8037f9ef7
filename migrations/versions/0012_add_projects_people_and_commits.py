"""Add projects, people and commits. Everything that exists goes into the project `default`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

revision = "0012"
down_revision = "0011"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
HISTORY = ("series_id", "is_mainline", "ordered_at", "measured_at", "id")


def upgrade() -> None:
    _create_tables()
    for name in ("alerts", "jobs"):
        with _in_project(name) as table:
            table.create_index(f"ix_{name}_project_id_id", ["project_id", "id"])
    with _in_project("webhooks"):
        pass
    with _in_project("imports") as table:
        table.drop_index("ix_imports_is_posted_id")
        table.create_index("ix_imports_project_id_is_posted_id", ["project_id", "is_posted", "id"])
    with _in_project("runs") as table:
        table.add_column(sa.Column("branch", sa.Text()))
        table.add_column(_reference("runs", "commit_id", "commits"))
        table.add_column(_reference("runs", "excluded_by_id", "tokens"))
        table.create_index("ix_runs_commit_id", ["commit_id"])
        table.create_index("ix_runs_project_id_id", ["project_id", "id"])
    with _in_project("schedules") as table:
        table.add_column(_reference("schedules", "token_id", "tokens"))
    with _in_project("suites") as table:
        table.drop_constraint("pk_suites", type_="primary")
        table.create_primary_key("pk_suites", ["project_id", "name"])
    with _altering("tokens") as table:
        table.add_column(sa.Column("expires_at", TIME))
        table.add_column(_reference("tokens", "user_id", "users"))
        table.add_column(_reference("tokens", "project_id", "projects"))
    # An admin's token stays one of the whole server, since it manages nodes and other tokens.
    op.execute("UPDATE tokens SET project_id = 1 WHERE role IN ('viewer', 'submitter')")
    _alter_series()
    _alter_results()


def _create_tables() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_public", sa.Boolean(), nullable=False),
        sa.Column("default_branch", sa.Text()),
        sa.Column("is_default_branch_chosen", sa.Boolean(), nullable=False),
        sa.Column("repository_url", sa.Text()),
        sa.Column("created_at", TIME, nullable=False),
        sa.UniqueConstraint("name", name=op.f("uq_projects_name")),
        sqlite_autoincrement=True,
    )
    default = {"name": "default", "is_public": False, "is_default_branch_chosen": False}
    op.bulk_insert(projects, [default | {"created_at": datetime.now(UTC)}])
    op.create_table(
        "users",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text()),
        sa.Column("is_admin", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("removed_at", TIME),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "memberships",
        _reference("memberships", "user_id", "users", primary_key=True),
        _reference("memberships", "project_id", "projects", primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
    )
    op.create_table(
        "commits",
        sa.Column("id", SERIAL, primary_key=True),
        _reference("commits", "project_id", "projects", nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.Column("parents", sa.JSON(none_as_null=True)),
        sa.Column("committed_at", TIME),
        sa.Column("ordered_at", TIME, nullable=False),
        sa.UniqueConstraint("project_id", "sha", name=op.f("uq_commits_project_id_sha")),
        sqlite_autoincrement=True,
    )


def _alter_series() -> None:
    op.drop_index("ix_series_key", "series")
    op.drop_index("ix_series_key_node_id_hardware_id_device", "series")
    with _in_project("series") as table:
        table.add_column(sa.Column("archived_at", TIME))
        table.add_column(sa.Column("joined_to_id", sa.BigInteger()))
        table.create_index("ix_series_project_id_id", ["project_id", "id"])
    for condition, columns in {
        "node_id IS NULL": ["key", "project_id"],
        "node_id IS NOT NULL": ["key", "node_id", "hardware_id", "device", "project_id"],
    }.items():
        name, where = f"ix_series_{'_'.join(columns)}", sa.text(condition)
        op.create_index(
            name, "series", columns, unique=True, postgresql_where=where, sqlite_where=where
        )


def _alter_results() -> None:
    op.drop_index("ix_results_history", "results")
    fillers = {"project_id": "1", "is_mainline": sa.true()}
    for name, kind in {"project_id": sa.BigInteger(), "is_mainline": sa.Boolean()}.items():
        op.add_column("results", sa.Column(name, kind, server_default=fillers[name]))  # type: ignore[arg-type]
    for name in ("commit_id", "excluded_by_id", "joined_from_id"):
        op.add_column("results", sa.Column(name, sa.BigInteger()))
    op.add_column("results", sa.Column("ordered_at", TIME))
    if op.get_bind().dialect.name == "postgresql":
        # This rewrites the table, where an UPDATE would leave it at twice its size.
        op.alter_column("results", "ordered_at", type_=TIME, postgresql_using="measured_at")
    else:
        op.execute("UPDATE results SET ordered_at = measured_at")
    with _altering("results") as table:
        for name in (*fillers, "ordered_at"):
            table.alter_column(name, nullable=False, server_default=None)
    covered = ("value", "valid", "is_excluded", "is_contended")
    op.create_index("ix_results_history", "results", [*HISTORY, *covered])
    op.create_index("ix_results_project_id_id", "results", ["project_id", "id"])


def _reference(table: str, name: str, target: str, **options: Any) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}")
    return sa.Column(name, SERIAL, key, **options)


def _altering(name: str) -> Any:
    return op.batch_alter_table(
        name,
        table_kwargs={"sqlite_autoincrement": name != "suites"},
        reflect_kwargs={"resolve_fks": False},
    )


@contextmanager
def _in_project(name: str) -> Iterator[BatchOperations]:
    op.add_column(name, sa.Column("project_id", SERIAL, nullable=False, server_default="1"))
    with _altering(name) as table:
        table.alter_column("project_id", server_default=None)
        table.create_foreign_key(f"fk_{name}_project_id", "projects", ["project_id"], ["id"])
        yield table
