"""Carries a benchmark's history over to its new name, in one series or in all that it has."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from operator import attrgetter

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body, RowId
from benchyard.core.cases import digest
from benchyard.core.projects import ProjectField
from benchyard.db.rows import fetch
from benchyard.db.tables.results import HISTORY_ORDER, Series, StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.results.joins import PLACE
from benchyard.results.series import SeriesView, views_of
from benchyard.results.writing import joining

MAX_JOINS = 200  # In one request, which is one transaction.
EVERYWHERE_HELP = (
    "Do the same for the benchmark's other series: those on other hardware, those with other "
    "parameters, and those of its counters."
)
_MAX_SUGGESTIONS = 5
_MAX_CANDIDATES = 200
_SIMILAR = 0.6  # difflib's usual cut-off for a close match.


class JoinRequest(Body):
    to_id: RowId = Field(description="The series that has the new name.")
    everywhere: bool = Field(False, description=EVERYWHERE_HELP)
    project: ProjectField = None


class Join(BaseModel):
    former_id: int
    to_id: int


class JoinOutcome(BaseModel):
    joins: list[Join] = Field(description="The joins that this request made or undid.")
    remaining: int = Field(
        0,
        description=f"How many joins are left, since one request handles at most {MAX_JOINS}. "
        "Repeat the request until this is 0.",
    )
    unmatched_ids: list[int] = Field(
        [],
        description="Series of the former name that were not joined, because the new name "
        "has no results with their hardware and parameters yet.",
    )


def join(session: Session, former_id: int, request: JoinRequest) -> JoinOutcome:
    joining.lock_series(session, [former_id, request.to_id])
    former, series = fetch(session, Series, former_id), fetch(session, Series, request.to_id)
    joins = [] if former.joined_to_id == series.id else [Join(former_id=former_id, to_id=series.id)]
    unmatched_ids = []
    for other, counterpart in _counterparts(session, former, series) if request.everywhere else ():
        if not other.joined_to_id and counterpart:
            joins.append(Join(former_id=other.id, to_id=counterpart.id))
        elif not other.joined_to_id:
            unmatched_ids.append(other.id)
    outcome = _lock_batch(session, joins)
    for each in outcome.joins:
        joining.join(session, each.former_id, each.to_id)
    return outcome.model_copy(update={"unmatched_ids": unmatched_ids})


def unjoin(session: Session, former_id: int, everywhere: bool) -> JoinOutcome:
    joining.lock_series(session, [former_id])
    former = fetch(session, Series, former_id)
    if not former.joined_to_id:
        return JoinOutcome(joins=[])
    series = fetch(session, Series, former.joined_to_id)
    joins = [
        Join(former_id=other.id, to_id=counterpart.id)
        for other, counterpart in (_counterparts(session, former, series) if everywhere else ())
        if counterpart and other.joined_to_id == counterpart.id
    ]
    # This series comes last, since a repeated request finds the others through its join.
    outcome = _lock_batch(session, [*joins, Join(former_id=former_id, to_id=series.id)])
    for each in outcome.joins:
        joining.unjoin(session, each.former_id)
    return outcome


def _lock_batch(session: Session, joins: Sequence[Join]) -> JoinOutcome:
    """Locks the series of as many joins as one request makes, all at once to avoid deadlocks."""
    batch = list(joins[:MAX_JOINS])
    joining.lock_series(session, {each for j in batch for each in (j.former_id, j.to_id)})
    return JoinOutcome(joins=batch, remaining=len(joins) - len(batch))


def _counterparts(
    session: Session, former: Series, series: Series
) -> list[tuple[Series, Series | None]]:
    """The former name's other series, each with the one that continues it under the new name."""
    case_of = attrgetter("params", "backend", "runtime")
    # If the rename changed these too, it is known only for the values that it changed.
    is_same_case = case_of(former) == case_of(series)

    def by_place(model: Series) -> dict[object, Series]:
        same = ("project_id", "source", "workload")
        query = sa.select(Series).filter_by(**{name: getattr(model, name) for name in same})
        is_counter = Series.name.startswith(f"{model.name} [", autoescape=True)
        query = query.where(
            (Series.name == model.name) & (Series.metric == model.metric) | is_counter
        )
        found: dict[object, Series] = {}
        for each in session.scalars(query.order_by(Series.id)):
            if not each.name.startswith(model.name):  # SQLite's LIKE ignores case.
                continue
            counter = each.name.removeprefix(model.name), each.metric
            place = (*counter, *(getattr(each, column) for column in PLACE))
            if is_same_case:
                found[place, digest(each.params), each.backend, each.runtime] = each
            elif case_of(each) == case_of(model):
                found[place] = each
        return found

    renamed = by_place(series)
    others = by_place(former).items()
    return [(other, renamed.get(place)) for place, other in others if other.id != former.id]


def likely_former_series(session: Session, series_id: int) -> list[SeriesView]:
    """The series of the same hardware and unit that stopped before this one began.

    Those with a similar name come first, and then those that stopped last.
    """
    series = fetch(session, Series, series_id)
    results = ResultFilter(series_ids=[series_id], is_mainline=bool(series.latest_result_id))
    first = results.select_results(StoredResult.ordered_at).order_by(*HISTORY_ORDER).limit(1)
    if (began := session.scalar(first)) is None:
        return []
    same = {column: getattr(series, column) for column in ("project_id", "metric", *PLACE)}
    latest = sa.select(StoredResult.ordered_at).where(StoredResult.id == Series.latest_result_id)
    ended = latest.scalar_subquery()
    query = sa.select(Series).filter_by(**same).where(ended < began)
    stopped = session.scalars(query.order_by(ended.desc(), Series.id).limit(_MAX_CANDIDATES))

    def likeness(other: Series) -> tuple[float, bool]:
        similarity = SequenceMatcher(None, other.name, series.name).ratio()
        return similarity if similarity >= _SIMILAR else 0, other.params == series.params

    return views_of(session, sorted(stopped, key=likeness, reverse=True)[:_MAX_SUGGESTIONS])
