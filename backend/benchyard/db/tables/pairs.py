"""The table of pairs. A pair is a run with one job, or an imported run with none."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from benchyard.core.pairing import PairProgress, PairSpec
from benchyard.db.tables.base import Table


class Pair(Table):
    __tablename__ = "pairs"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    asked_json: Mapped[dict[str, Any]]

    # The latest attempt.
    resolved_json: Mapped[dict[str, Any] | None]
    where: Mapped[str | None] = mapped_column("device_name")
    progress_json: Mapped[dict[str, Any] | None]
    share_done: Mapped[float] = mapped_column(default=0)  # Lists show it without reading the JSON.

    @property
    def asked(self) -> PairSpec:
        return PairSpec.model_validate(self.asked_json)

    @property
    def resolved(self) -> PairSpec:
        """With the values that its node chose for `auto`, once a node has claimed it."""
        return PairSpec.model_validate(self.resolved_json or self.asked_json)

    @property
    def progress(self) -> PairProgress:
        return PairProgress.model_validate(self.progress_json or {})
