from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.core.moments import now
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject


class Schedule(InProject, Table):
    __tablename__ = "schedules"

    id: Mapped[Serial]
    name: Mapped[str]
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))  # Its author's.
    cron: Mapped[str]
    time_zone: Mapped[str]
    request: Mapped[dict[str, Any]]
    target: Mapped[str]  # It names its node or class by id, so that renaming them is harmless.
    created_at: Mapped[datetime] = mapped_column(default=now)
    # Null while the schedule is paused. The server that advances this time submits the run.
    next_at: Mapped[datetime | None]
    fired_at: Mapped[datetime | None]
    note: Mapped[str | None]  # What the last firing left out, and why.
