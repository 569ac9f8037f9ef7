"""Finds the stretch of a series' history that surrounds one result."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from benchyard.db.tables.results import StoredResult
from benchyard.results.filter import ResultFilter


def range_around(
    session: Session, series_id: int, moment: datetime, count: int
) -> tuple[datetime | None, datetime | None]:
    """The ends of a range with `count` results on each side of `moment`, not counting reruns.

    All three times are places in history, as in `ordered_at`. An end is None if there are fewer.
    """
    history = ResultFilter(
        series_ids=[series_id], is_mainline=True, counts=True, is_repeat=False, range_by_commit=True
    )
    place = StoredResult.ordered_at
    earlier = replace(history, before=moment).select_results(place).order_by(place.desc())
    later = replace(history, since=moment).select_results(place).order_by(place)
    since, until = (session.scalar(each.offset(count - 1).limit(1)) for each in (earlier, later))
    return since, until
