from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.database import Serial, Table, now

POSTED = "posted"


class Import(Table):
    """A file, a Criterion folder or a posted batch: what is undone as one."""

    __tablename__ = "imports"
    __table_args__ = (Index(None, "is_posted", "id"),)

    id: Mapped[Serial]
    name: Mapped[str]
    format: Mapped[str]
    is_posted: Mapped[bool]
    key: Mapped[str | None] = mapped_column(unique=True)  # Equal for a repeat.
    request_digest: Mapped[str | None]
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id"))
    run_id: Mapped[int | None] = mapped_column(
        ForeignKey("runs.id", ondelete="SET NULL"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)
    result_count: Mapped[int]
    skipped_count: Mapped[int] = mapped_column(default=0)
    skipped: Mapped[list[Any]] = mapped_column(default=list)
    notes: Mapped[list[Any]] = mapped_column(default=list)


class ImportedFile(Table):
    """The original, byte for byte."""

    __tablename__ = "imported_files"

    import_id: Mapped[int] = mapped_column(
        ForeignKey(Import.id, ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    # By these a log that has grown finds its earlier self.
    size: Mapped[int] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(index=True)
    content: Mapped[bytes] = mapped_column(deferred=True)
