from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject


class Commit(InProject, Table):
    __tablename__ = "commits"
    __table_args__ = (UniqueConstraint("project_id", "sha"),)

    id: Mapped[Serial]
    sha: Mapped[str]  # Or whatever else the user calls the revision, such as "v1.2".
    parents: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))  # Null if unknown.
    committed_at: Mapped[datetime | None]
    ordered_at: Mapped[datetime]  # Its place in history, which is later than its parents' places.
