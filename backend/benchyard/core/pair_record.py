"""All that a pair's verdict is computed from, as an export carries it."""

from typing import Any, Self

from pydantic import BaseModel, model_validator

from benchyard.core.pairing import PairProgress, PairSpec
from benchyard.core.text import Label


class PairRecord(BaseModel):
    asked: PairSpec
    resolved: PairSpec
    progress: PairProgress
    where: Label

    @model_validator(mode="after")
    def _require_same_cases(self) -> Self:
        if not len(self.asked.cases) == len(self.resolved.cases) == len(self.progress.cases):
            raise ValueError("asked, resolved and progress must have the same cases")
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """An import spools its results with pickle, which cannot name a generic model's class."""
        return self.model_validate_json, (self.model_dump_json(),)
