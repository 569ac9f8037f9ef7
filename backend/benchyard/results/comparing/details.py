"""Reads what results say about their arithmetic: the instructions, and the error."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.results import StoredResult
from benchyard.results.comparing.rows import ResultRow

_DETAILS = bulk.ForEach(StoredResult.id, sa.select(StoredResult.id, StoredResult.details))


class Arithmetic(NamedTuple):
    instructions: str | None  # Such as "native (AVX-512 VNNI)".
    error: float | None  # Against float64, as a share of the largest output.

    @classmethod
    def of_all(cls, several: Iterable[Self]) -> Self:
        """Every kind of instructions, and the largest error."""
        instructions, errors = zip(*several, strict=True)
        kinds = "; ".join(sorted(set(filter(None, instructions))))
        return cls(kinds or None, max((each for each in errors if each is not None), default=None))


def read_arithmetic(session: Session, rows: Iterable[ResultRow]) -> dict[int, Arithmetic]:
    """By the result's id."""
    found = dict.fromkeys((row.id for row in rows), Arithmetic(None, None))
    for result_id, details in _DETAILS.run(session, found).all():
        error = _number(details.get("error against float64", ""))
        found[result_id] = Arithmetic(details.get("instructions"), error)
    return found


def _number(text: str) -> float | None:
    """Details are free text, and a user's own workload may write anything."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
