"""Reads and raises the counters that number each table's rows, so that no id is used twice.

The highest id in a table is not enough, because the rows with the highest ids may be deleted.
"""

from collections.abc import Mapping

import sqlalchemy as sa

_READ = {
    "postgresql": """
        SELECT tables.relname, coalesce(pg_sequence_last_value(sequences.oid), 0)
        FROM pg_depend
        JOIN pg_class sequences ON sequences.oid = objid AND sequences.relkind = 'S'
        JOIN pg_class tables ON tables.oid = refobjid AND pg_table_is_visible(tables.oid)
        WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
    """,
    "sqlite": "SELECT name, seq FROM sqlite_sequence",
}
_WRITE = {
    "postgresql": ["SELECT setval(pg_get_serial_sequence(:table, 'id'), :last_id)"],
    "sqlite": [
        "DELETE FROM sqlite_sequence WHERE name = :table",
        "INSERT INTO sqlite_sequence (name, seq) VALUES (:table, :last_id)",
    ],
}


def read_counters(connection: sa.Connection) -> dict[str, int]:
    """The last id that each table gave out, by the table's name."""
    dialect = connection.dialect.name
    if dialect == "sqlite" and not sa.inspect(connection).has_table("sqlite_sequence"):
        return {}
    return dict(connection.exec_driver_sql(_READ[dialect]).all())


def raise_counters(connection: sa.Connection, last_ids: Mapping[str, int]) -> None:
    """Make each table's next id higher than the one given. No counter is lowered."""
    current = read_counters(connection)
    for table, last_id in last_ids.items():
        if last_id > current.get(table, 0):
            for statement in _WRITE[connection.dialect.name]:
                connection.execute(sa.text(statement), {"table": table, "last_id": last_id})
