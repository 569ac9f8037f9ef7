"""The table that links a checked run to the measurements that were made to decide its check."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.db.tables.base import Table
from benchyard.db.tables.jobs import Run


class FollowUp(Table):
    __tablename__ = "follow_ups"

    checked_run_id: Mapped[int] = mapped_column(
        ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True
    )
    # A digest of the checked job and of what it is compared with; see checks/doubts.py.
    key: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    case: Mapped[int | None] = mapped_column("case_index")  # In its pair. Null for reruns.
