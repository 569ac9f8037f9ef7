"""Store what a run expects of its nodes, and make the nodes of imported exports real ones."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON, TIME = sa.JSON(none_as_null=True), sa.DateTime(timezone=True)
UNKNOWN_CPU = "Unknown CPU"
# A node's series has a key without the defaults of its workload, which never change.
COMMON = {"dtype": "float32", "threads": "all", "tf32": False}
DEFAULTS: dict[str, dict[str, Any]] = {
    "stream": {
        **{"dtype": "float64", "elements": "auto"},
        "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"],
    },
    "fully-connected": {
        **{"batch": 196, "inputs": 512, "outputs": 512, "weights": "packed", "cache": "cold"},
        **{"rotation": "auto", "clamp_min": "none", "clamp_max": "none"},
    },
    "im2col": {
        **{"batch": 32, "channels": 16, "height": 128, "width": 128},
        **{"kernel": 3, "stride": 1, "padding": 1},
    },
    "rnn": {
        **{"cell": "lstm", "steps": 32, "batch": 32, "inputs": 256, "hidden": 256},
        **{"layers": 1, "bidirectional": False},
    },
    "pi-lstm": {"digits": 100, "window": 4},
}


def upgrade() -> None:
    _create_tables()
    op.add_column(
        "jobs", sa.Column("iteration", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("nodes", sa.Column("kind", sa.Text(), nullable=False, server_default="daemon"))
    op.add_column("nodes", sa.Column("imported_hardware", JSON))
    op.add_column(
        "imports", sa.Column("has_origins", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("results", sa.Column("requested", JSON))
    _adopt_foreign_series(op.get_bind())
    op.drop_column("series", "foreign_node_id")
    op.drop_column("series", "foreign_hostname")
    op.execute("DELETE FROM latest_rows")  # These copies had one of those columns.


def _run_id() -> sa.Column[int]:
    return sa.Column("run_id", SERIAL, nullable=False)


def _reference(table: str, column: str, target: str, **rules: Any) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, **rules)


def _create_tables() -> None:
    op.create_table(
        "run_terms",
        _run_id(),
        sa.Column("terms", JSON, nullable=False),
        sa.Column("import_id", SERIAL),
        _reference("run_terms", "run_id", "runs", ondelete="CASCADE"),
        _reference("run_terms", "import_id", "imports", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_run_terms")),
    )
    op.create_index("ix_run_terms_import_id", "run_terms", ["import_id"])
    op.create_table(
        "run_nodes",
        _run_id(),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("facts", JSON, nullable=False),
        sa.Column("burn_in_seconds", sa.Double(), nullable=False),
        sa.Column("last_measured_at", TIME),
        _reference("run_nodes", "run_id", "runs", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "node_id", name=op.f("pk_run_nodes")),
    )
    op.create_table(
        "imported_nodes",
        sa.Column("project_id", SERIAL, nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        _reference("imported_nodes", "project_id", "projects"),
        _reference("imported_nodes", "node_id", "nodes"),
        sa.PrimaryKeyConstraint("project_id", "node_id", name=op.f("pk_imported_nodes")),
    )
    op.create_index("ix_imported_nodes_node_id", "imported_nodes", ["node_id"])


def _adopt_foreign_series(connection: sa.Connection) -> None:
    reflected = sa.MetaData()
    series, nodes, links, classes = (
        sa.Table(name, reflected, autoload_with=connection)
        for name in ("series", "nodes", "imported_nodes", "hardware")
    )
    # A node is created from its newest series on a CPU, which has the CPU's class.
    foreign = sa.select(series).where(series.c.foreign_node_id.is_not(None))
    rows = connection.execute(foreign.order_by(series.c.device != "cpu", series.c.id.desc())).all()
    known, linked = set(connection.scalars(sa.select(nodes.c.id))), set()
    for row in rows:
        node_id = row.foreign_node_id
        if node_id not in known:
            known.add(node_id)
            class_id = row.hardware_id if row.device == "cpu" else _unknown_cpu(connection, classes)
            connection.execute(sa.insert(nodes).values(_node(row, class_id)))
        if (row.project_id, node_id) not in linked:
            linked.add((row.project_id, node_id))
            connection.execute(sa.insert(links).values(project_id=row.project_id, node_id=node_id))
        place = {name: getattr(row, name) for name in ("project_id", "hardware_id", "device")}
        same = sa.select(series.c.id).filter_by(key=_series_key(row), node_id=node_id, **place)
        # If the node has measured this case here too, the imported series stays beside its own.
        key = row.key if connection.scalar(same) else _series_key(row)
        connection.execute(sa.update(series).filter_by(id=row.id).values(node_id=node_id, key=key))


def _node(row: Any, class_id: int) -> dict[str, Any]:
    return {
        **{"id": row.foreign_node_id, "hostname": row.foreign_hostname or row.foreign_node_id},
        **{"kind": "imported", "duty": "active", "version": "", "hardware_id": class_id},
        **{name: {} for name in ("capacity", "backends", "packages", "runtimes")},
        **{"imported_hardware": {}, "labels": [], "allowed_repos": []},
        "joined_at": datetime.now(UTC),
        # Any file that is imported later counts as newer.
        **dict.fromkeys(("seen_at", "online_until"), datetime(1970, 1, 1, tzinfo=UTC)),
    }


def _unknown_cpu(connection: sa.Connection, classes: sa.Table) -> int:
    title = {"title_key": UNKNOWN_CPU.casefold()}
    query = sa.select(classes.c.id).filter_by(**title)
    if not connection.scalar(query):
        created = {"key": secrets.token_hex(16), "facts": {}, "name": UNKNOWN_CPU}
        connection.execute(sa.insert(classes).values(title | created))
    return int(connection.scalars(query).one())


def _series_key(row: Any) -> str:
    runtime = [] if row.runtime == "default" else [row.runtime]
    if row.source == "repository":
        return _digest(
            [_digest([row.source, row.workload, row.name, row.metric, row.params]), *runtime]
        )
    defaults = COMMON | DEFAULTS.get(row.workload, {})
    values = {k: v for k, v in row.params.items() if k not in defaults or v != defaults[k]}
    return _digest([row.workload, row.name, row.backend, values, *runtime])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
