from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.core.moments import now
from benchyard.db.tables.base import Table
from benchyard.db.tables.projects import InProject


class SavedSuite(InProject, Table):
    __tablename__ = "suites"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    definition: Mapped[dict[str, Any]]
    toml: Mapped[str | None]  # As its author wrote it. Null if the suite came as JSON.
    jobs: Mapped[int]
    saved_at: Mapped[datetime] = mapped_column(default=now)
