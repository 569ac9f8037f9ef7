from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject


class Commit(InProject, Table):
    """A commit that was measured, or that was named as a parent or an ancestor of one."""

    __tablename__ = "commits"
    __table_args__ = (
        UniqueConstraint("project_id", "sha"),
        Index(None, "project_id", "ordered_at"),
    )

    id: Mapped[Serial]
    sha: Mapped[str]  # Or whatever else the user calls the revision, such as "v1.2".
    parents: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))  # Null if unknown.
    committed_at: Mapped[datetime | None]
    ordered_at: Mapped[datetime]  # Its place in history, which is later than its parents' places.
    # It was measured on the default branch, or is an ancestor of such a commit, and has not left.
    is_mainline: Mapped[bool] = mapped_column(default=False)
    has_left: Mapped[bool] = mapped_column(default=False)  # A force-push took it off that branch.
