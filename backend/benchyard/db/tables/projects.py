from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.core.moments import now
from benchyard.db.tables.base import Serial, Table


class Project(Table):
    __tablename__ = "projects"

    id: Mapped[Serial]
    name: Mapped[str] = mapped_column(unique=True)
    is_public: Mapped[bool] = mapped_column(default=False)
    # The branch that history follows. Null until a run names a branch, or an admin chooses one.
    default_branch: Mapped[str | None]
    is_default_branch_chosen: Mapped[bool] = mapped_column(default=False)  # By an admin.
    repository_url: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class InProject:
    """A table whose rows each belong to one project; see db/scope.py."""

    project_id: Mapped[int] = mapped_column(ForeignKey(Project.id))
