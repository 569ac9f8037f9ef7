"""The tables of runs whose suite expects something. See core/acceptance_records.py."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.db.tables.base import Table
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Run


class RunTerms(Table):
    __tablename__ = "run_terms"

    run_id: Mapped[int] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    terms: Mapped[dict[str, Any]]
    # Undoing this import removes the run, even if all its cases failed and it has no results.
    import_id: Mapped[int | None] = mapped_column(
        ForeignKey(Import.id, ondelete="SET NULL"), index=True
    )


class RunNode(Table):
    """What a node was during the run. A later repair must not change the run's verdict."""

    __tablename__ = "run_nodes"

    run_id: Mapped[int] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    node_id: Mapped[str] = mapped_column(primary_key=True)
    facts: Mapped[dict[str, Any]]  # A `NodeInRun`. Only an imported run has its failures here.
    burn_in_seconds: Mapped[float] = mapped_column(default=0)  # So far.
    last_measured_at: Mapped[datetime | None]
