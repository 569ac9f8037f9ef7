"""Locks that make transactions of one kind run one after the other, across all servers."""

import zlib

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.bulk import is_postgres
from benchyard.db.tables.projects import Project


def lock_until_commit(session: Session, name: str) -> None:
    if is_postgres(session):
        session.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
    else:  # In SQLite, any write takes the one write lock, even if it changes no row.
        session.execute(sa.update(Project).where(sa.false()).values(is_public=False))
