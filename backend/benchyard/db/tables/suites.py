from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from benchyard.core.moments import now
from benchyard.db.tables.base import Table


class SavedSuite(Table):
    __tablename__ = "suites"

    name: Mapped[str] = mapped_column(primary_key=True)
    definition: Mapped[dict[str, Any]]
    jobs: Mapped[int]
    saved_at: Mapped[datetime] = mapped_column(default=now)
