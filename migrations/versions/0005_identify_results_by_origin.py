"""Identify imported results by their origin, and move results out of the future."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

# What is stored here must equal what these give for the same file when it comes again.
from benchyard.core.cases import digest
from benchyard.formats.blocks import byte_blocks
from benchyard.formats.fingerprints import Fingerprint, beginnings_of, fingerprint, is_version_of

revision = "0005"
down_revision = "0004"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
FINGERPRINT: dict[str, Any] = {
    "text_size": sa.BigInteger(),
    "text_digest": sa.Text(),
    "ends_in_word": sa.Boolean(),
    "marks": sa.LargeBinary(),
}


def _table(name: str, *plain: str, **typed: Any) -> sa.TableClause:
    columns = [sa.column(column, kind) for column, kind in typed.items()]
    return sa.table(name, *map(sa.column, plain), *columns)


MOMENT = sa.DateTime(timezone=True)
imports = _table(
    "imports", "id", "run_id", "format", is_posted=sa.Boolean, created_at=MOMENT, statement=sa.JSON
)
files = _table(
    "imported_files", "import_id", "position", "name", content=sa.LargeBinary, **FINGERPRINT
)
parts = _table("file_parts", "import_id", "position", "part", content=sa.LargeBinary)
shared = _table("shared_results", "import_id", "result_id")
results = _table("results", "id", "import_id", "job_id", "series_id", "name", measured_at=MOMENT)
series = _table("series", "id", "hardware_id", "backend", "revision")
hardware = _table("hardware", "id", "key", "name")
jobs = _table("jobs", "id", finished_at=MOMENT)
runs = _table("runs", "id", tags=sa.JSON)


def upgrade() -> None:
    _add_columns()
    _create_tables()
    connection = op.get_bind()
    _mend_dates(connection)
    _convert_imports(connection)
    op.drop_index("ix_imported_files_digest", "imported_files")
    op.drop_index("ix_imported_files_size", "imported_files")
    with op.batch_alter_table("imported_files") as table:
        table.drop_column("digest")
        table.drop_column("content")
        for name, kind in FINGERPRINT.items():
            table.alter_column(name, existing_type=kind, nullable=False)
    op.create_index("ix_imported_files_text_digest", "imported_files", ["text_digest"])
    op.create_index("ix_imported_files_text_size", "imported_files", ["text_size"])


def _add_columns() -> None:
    op.add_column("results", sa.Column("salt", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("results", sa.Column("foreign_origin", sa.Text()))
    op.create_index(
        "ix_results_foreign_origin",
        "results",
        ["foreign_origin"],
        postgresql_where=sa.text("foreign_origin IS NOT NULL"),
        sqlite_where=sa.text("foreign_origin IS NOT NULL"),
    )
    op.add_column("imports", sa.Column("statement", sa.JSON(none_as_null=True)))
    op.add_column(
        "imports",
        sa.Column("is_unfinished", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_index(
        "ix_imports_is_unfinished",
        "imports",
        ["is_unfinished"],
        postgresql_where=sa.text("is_unfinished"),
        sqlite_where=sa.text("is_unfinished = 1"),
    )
    op.create_index("ix_runs_created_at", "runs", ["created_at"])
    for name, kind in FINGERPRINT.items():
        op.add_column("imported_files", sa.Column(name, kind))


def _create_tables() -> None:
    def belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
        name = op.f(f"fk_{table}_{column}")
        return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")

    op.create_table(
        "file_parts",
        sa.Column("import_id", SERIAL, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("part", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        belongs_to("file_parts", "import_id", "imports"),
        sa.PrimaryKeyConstraint("import_id", "position", "part", name=op.f("pk_file_parts")),
    )
    op.create_table(
        "shared_results",
        sa.Column("import_id", SERIAL, nullable=False),
        sa.Column("result_id", SERIAL, nullable=False),
        belongs_to("shared_results", "import_id", "imports"),
        belongs_to("shared_results", "result_id", "results"),
        sa.PrimaryKeyConstraint("import_id", "result_id", name=op.f("pk_shared_results")),
    )
    op.create_index("ix_shared_results_result_id", "shared_results", ["result_id"])


def _mend_dates(connection: sa.Connection) -> None:
    """A result from before 1970 or from the future gets the time of its arrival."""
    earliest, latest = datetime(1969, 12, 31, tzinfo=UTC), datetime.now(UTC) + timedelta(days=1)
    arrival = sa.func.coalesce(
        sa.select(imports.c.created_at)
        .where(imports.c.id == results.c.import_id)
        .scalar_subquery(),
        sa.select(jobs.c.finished_at).where(jobs.c.id == results.c.job_id).scalar_subquery(),
    )
    # If the arrival is in the future too, it is the present clock that is wrong.
    is_wrong = ~results.c.measured_at.between(earliest, latest) & (arrival <= latest)
    its_series = series.c.id.in_(sa.select(results.c.series_id).where(is_wrong))
    connection.execute(sa.update(series).where(its_series).values(revision=series.c.revision + 1))
    connection.execute(sa.update(results).where(is_wrong).values(measured_at=arrival))


class Earlier(NamedTuple):
    import_id: int
    fingerprint: Fingerprint
    sides: set[Any]


def _convert_imports(connection: sa.Connection) -> None:
    earlier: dict[str, list[Earlier]] = defaultdict(list)  # By the digests of their files.
    log_sizes: set[int] = set()
    query = sa.select(imports).where(~imports.c.is_posted).order_by(imports.c.id)
    for row in connection.execute(query).all():
        sides, benchmark = _store_statement(connection, row), None
        its = sa.select(files.c.position, files.c.name).where(files.c.import_id == row.id)
        for position, name in connection.execute(its.order_by(files.c.position)).all():
            content, own = _convert_file(connection, row.id, position)
            if row.format != "criterion-dir":
                *beginnings, _ = beginnings_of(content, sorted(log_sizes))
                shorter = [
                    each.import_id
                    for beginning in beginnings
                    for each in earlier.get(beginning.text_digest, ())
                    if is_version_of(beginning, each.fingerprint) and sides & each.sides
                ]
                if shorter:
                    _share(connection, row.id, shorter[-1])
                log_sizes.add(own.text_size)
            elif name.endswith("benchmark.json"):
                benchmark = _benchmark_name(content)
            elif name.endswith("estimates.json"):
                same = [each.import_id for each in earlier[own.text_digest] if sides & each.sides]
                if same and same[0] != row.id:
                    _share_benchmark(connection, row.id, same[0], benchmark)
            earlier[own.text_digest].append(Earlier(row.id, own, sides))


def _benchmark_name(content: bytes) -> str | None:
    try:
        return str(json.loads(content)["full_id"])
    except (ValueError, LookupError, TypeError):
        return None


def _store_statement(connection: sa.Connection, row: Any) -> set[Any]:
    """What was stated was not kept, but the results show it. Returns their classes and backends."""
    its = results.c.import_id == row.id
    sides = connection.execute(
        sa.select(hardware.c.id, hardware.c.key, hardware.c.name, series.c.backend)
        .where(its, series.c.id == results.c.series_id, hardware.c.id == series.c.hardware_id)
        .distinct()
    ).all()
    moments = sa.select(results.c.measured_at).where(its).order_by(results.c.id).limit(1)
    is_undated = connection.scalar(moments.where(results.c.measured_at == row.created_at))
    date = None if is_undated else connection.scalar(moments)
    if date:
        date = (date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)).isoformat()
    backends = {side.backend for side in sides}
    # The key of a class that an import made is the digest of its first name.
    names = {side.key for side in sides} | {digest(s.name.casefold()) for s in sides if s.name}
    statement = {
        "hardware": sorted(names),
        "hardware_ids": sorted({side.id for side in sides}),
        "date": date,
        "backend": (backends.pop() or None) if len(backends) == 1 else None,
        "tags": connection.scalar(sa.select(runs.c.tags).where(runs.c.id == row.run_id)) or {},
    }
    connection.execute(sa.update(imports).where(imports.c.id == row.id).values(statement=statement))
    return {(side.id, side.backend) for side in sides}


def _convert_file(connection: sa.Connection, import_id: int, position: int) -> tuple[bytes, Any]:
    this = (files.c.import_id == import_id, files.c.position == position)
    content = connection.scalars(sa.select(files.c.content).where(*this)).one()
    for part, block in enumerate(byte_blocks(content)):
        row = {"import_id": import_id, "position": position, "part": part, "content": block}
        connection.execute(sa.insert(parts), row)
    own = fingerprint(content)
    connection.execute(sa.update(files).where(*this).values(content=b"", **own._asdict()))
    return content, own


def _share(connection: sa.Connection, import_id: int, shorter_id: int) -> None:
    """A log that had grown added only its new results, and relies on the rest."""
    own = sa.literal(import_id, sa.BigInteger)
    theirs = sa.union(
        sa.select(own, results.c.id).where(results.c.import_id == shorter_id),
        sa.select(own, shared.c.result_id).where(shared.c.import_id == shorter_id),
    )
    connection.execute(sa.insert(shared).from_select(["import_id", "result_id"], theirs))


def _share_benchmark(connection: sa.Connection, import_id: int, first_id: int, name: Any) -> None:
    """A Criterion folder added only the benchmarks that had run again."""
    is_shared = results.c.id.in_(
        sa.select(shared.c.result_id).where(shared.c.import_id == import_id)
    )
    theirs = sa.select(sa.literal(import_id, sa.BigInteger), results.c.id).where(
        results.c.import_id == first_id, results.c.name == name, ~is_shared
    )
    connection.execute(sa.insert(shared).from_select(["import_id", "result_id"], theirs))
