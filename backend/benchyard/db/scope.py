"""Keeps a session's work within one project.

A request's session is scoped before its route runs. `rows.fetch` then finds no row of another
project, and a query that lists or counts rows adds the condition `in_project`. The sessions of
nodes and periodic tasks serve all projects, and use `scoped_to` for the work of one.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.base import Table
from benchyard.db.tables.projects import InProject, Project

_PROJECT_ID = "project_id"


def set_scope(session: Session, project_id: int | None) -> None:
    session.info[_PROJECT_ID] = project_id


@contextmanager
def scoped_to(session: Session, project_id: int) -> Iterator[None]:
    former = session.info.get(_PROJECT_ID)
    set_scope(session, project_id)
    try:
        yield
    finally:
        set_scope(session, former)


def project_id_of(session: Session) -> int:
    """Raises an error in a session without a scope, which would otherwise mix projects."""
    project_id: int | None = session.info.get(_PROJECT_ID)
    if project_id is None:
        raise RuntimeError("this session is not scoped to a project")
    return project_id


def project_of(session: Session) -> Project:
    return session.get_one(Project, project_id_of(session))


def in_project(session: Session, table: type[InProject]) -> sa.ColumnElement[bool]:
    return table.project_id == project_id_of(session)


def is_in_scope(session: Session, row: object) -> bool:
    return not isinstance(row, InProject) or session.info.get(_PROJECT_ID) in (None, row.project_id)


def project_id_owning(table_name: str, row_id: int) -> sa.ScalarSelect[int]:
    table = Table.metadata.tables[table_name]
    return sa.select(table.c.project_id).where(table.c.id == row_id).scalar_subquery()
