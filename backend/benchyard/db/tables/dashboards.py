from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject


class Dashboard(InProject, Table):
    __tablename__ = "dashboards"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[Serial]
    name: Mapped[str]
    changed_at: Mapped[datetime] = mapped_column(default=now)
    changed_by: Mapped[str]

    charts: Mapped[list["SavedChart"]] = relationship(
        order_by="SavedChart.position", cascade="all, delete-orphan"
    )


class SavedChart(Table):
    """It stores no data, so it always shows what its page shows now."""

    __tablename__ = "saved_charts"

    id: Mapped[Serial]
    dashboard_id: Mapped[int] = mapped_column(
        ForeignKey(Dashboard.id, ondelete="CASCADE"), index=True
    )
    position: Mapped[int]  # The first chart has 1.
    title: Mapped[str]
    address: Mapped[str]  # The page's path and query. It names no project, which may be renamed.
    figure: Mapped[str | None]  # The label of one of the page's charts. Null means its first.
