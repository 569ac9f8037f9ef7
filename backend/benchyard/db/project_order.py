"""Reads a project's rows of a large table in the order of their ids.

Given `project_id = …`, Postgres may walk the primary key past millions of other projects' rows.
These conditions can use only the index on (project_id, id).
"""

from typing import Any

import sqlalchemy as sa

Query = sa.Select[*tuple[Any, ...]]


def in_id_order(query: Query, table: Any, project_id: int, after_id: int) -> Query:
    key = (table.project_id, table.id)
    query = query.where(sa.tuple_(*key) > (project_id, after_id), table.project_id <= project_id)
    return query.order_by(*key)


def newest_first(query: Query, table: Any, project_id: int, before_id: int) -> Query:
    key = (table.project_id, table.id)
    query = query.where(sa.tuple_(*key) < (project_id, before_id), table.project_id >= project_id)
    return query.order_by(*(column.desc() for column in key))
