"""The tables of imports and their original files."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.base import Serial, Table, index_where
from benchyard.db.tables.projects import InProject

POSTED = "posted"


class Import(InProject, Table):
    """A file, a Criterion folder or a posted batch. It is undone as a whole."""

    __tablename__ = "imports"
    __table_args__ = (
        UniqueConstraint("idempotency_key", name="uq_imports_key"),
        Index(None, "project_id", "is_posted", "id"),
        index_where("is_unfinished", "is_unfinished"),
    )

    id: Mapped[Serial]
    name: Mapped[str]
    format: Mapped[str]
    is_posted: Mapped[bool]
    idempotency_key: Mapped[str | None]  # See db/idempotency.py.
    request_digest: Mapped[str | None]
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id"))
    run_id: Mapped[int | None] = mapped_column(
        ForeignKey("runs.id", ondelete="SET NULL"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)
    overrides: Mapped[dict[str, Any] | None] = mapped_column("statement")  # See overrides_json().
    # True while it is stored or undone in steps. If that is interrupted, it is removed.
    is_unfinished: Mapped[bool] = mapped_column(default=False)
    has_origins: Mapped[bool] = mapped_column(default=False)  # On every line; 0.1.0 wrote none.
    result_count: Mapped[int]  # Results that another import brought first are not counted.
    skipped_count: Mapped[int] = mapped_column(default=0)
    skipped: Mapped[list[Any]] = mapped_column(default=list)
    notes: Mapped[list[Any]] = mapped_column(default=list)

    token: Mapped[Token] = relationship()

    @property
    def author(self) -> str:
        return self.token.author


class ImportedFile(Table):
    """An original file. The last four columns are explained in formats/fingerprints.py."""

    __tablename__ = "imported_files"

    import_id: Mapped[int] = mapped_column(
        ForeignKey(Import.id, ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    size: Mapped[int]
    text_size: Mapped[int] = mapped_column(index=True)
    text_digest: Mapped[str] = mapped_column(index=True)
    ends_in_word: Mapped[bool]
    marks: Mapped[bytes]


class FilePart(Table):
    """An original's bytes, in parts that are small enough to hold in memory."""

    __tablename__ = "file_parts"

    import_id: Mapped[int] = mapped_column(
        ForeignKey(Import.id, ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class SharedResult(Table):
    """A result that is in this import's file, but that another import brought first.

    If the other import is undone, the result passes to this one.
    """

    __tablename__ = "shared_results"

    import_id: Mapped[int] = mapped_column(
        ForeignKey(Import.id, ondelete="CASCADE"), primary_key=True
    )
    result_id: Mapped[int] = mapped_column(
        ForeignKey("results.id", ondelete="CASCADE"), primary_key=True, index=True
    )
