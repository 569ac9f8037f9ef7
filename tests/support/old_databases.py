"""Puts rows that an earlier release wrote in SQLite into either kind of database."""

import sqlalchemy as sa

from benchyard.db.id_counters import raise_counters


def copy_rows(source, target):
    tables = sa.MetaData()
    tables.reflect(source)
    with source.connect() as reading, target.begin() as writing:
        if target.dialect.name == "postgresql":
            writing.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        last_ids = {}
        for table in tables.sorted_tables:
            rows = reading.execute(table.select()).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(table.insert(), list(map(dict, rows)))
                if isinstance(last_id := rows[-1].get("id"), int):
                    last_ids[table.name] = last_id
        raise_counters(writing, last_ids)
