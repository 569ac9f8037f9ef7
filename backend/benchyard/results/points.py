"""Reads results as the points of a history: in pages, or downsampled for a chart."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput
from benchyard.core.git import normal_branch
from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import Times
from benchyard.db.paging import Page, Window
from benchyard.db.project_order import newest_first
from benchyard.db.rows import fetch
from benchyard.db.scope import project_id_of, project_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import HISTORY_ORDER, StoredResult
from benchyard.results.filter import ResultFilter

_RECENT_BRANCH_RESULTS = 500


@with_result_fields("value", "flags", "is_repeat")
class BriefPoint(ResultSchema):
    """What a chart needs of a result. `commit` and `branch` are left out if its run has neither.

    `value` is the median, or the statistic that an imported result's tool prints, in the series'
    unit. A result with the flag `contended` neither raises nor confirms an alert.
    """

    id: int
    job_id: int | None
    run_id: int | None
    measured_at: datetime
    commit: str | None = None
    branch: str | None = None


@with_result_fields(
    *("name", "series_id", "seconds", "bytes", "flops", "bytes_per_second", "flops_per_second"),
    *("process_medians", "spread", "valid", "is_excluded"),
)
class Point(BriefPoint):
    """A result's whole summary."""

    import_id: int | None
    is_mainline: bool = Field(description="Whether the result is in the default branch's history.")
    ordered_at: datetime = Field(
        description="The time by which histories are sorted: about the time of the result's "
        "commit, or the time of its measurement if it has no commit."
    )
    excluded_by: str | None = Field(description="Who excluded the result or its run, if known.")


def _looked_up(column: Any, key: Any) -> sa.ColumnElement[Any]:
    """The column of the row with this id. For a join, Postgres might read the whole table."""
    lookup = sa.select(column).where(column.class_.id == key).correlate(StoredResult)
    return sa.case((key.is_not(None), lookup.scalar_subquery()))


_EXCLUDER_ID = sa.case(
    (StoredResult.is_individually_excluded, StoredResult.excluded_by_id),
    (StoredResult.is_excluded, _looked_up(Run.excluded_by_id, StoredResult.run_id)),
)
GIT_COLUMNS = [
    _looked_up(Commit.sha, StoredResult.commit_id).label("commit"),
    _looked_up(Run.branch, StoredResult.run_id).label("branch"),
]
# Queries select plain columns, since mapped objects take several times as long for a long history.
TIME_COLUMNS = [getattr(StoredResult, f"seconds_{each.name}") for each in fields(Times)]
_DERIVED = ("commit", "branch", "excluded_by", "seconds")
_BRIEF_FIELDS = [name for name in BriefPoint.model_fields if name not in _DERIVED]
_STORED_FIELDS = [name for name in Point.model_fields if name not in _DERIVED]
_BRIEF_COLUMNS = [*(getattr(StoredResult, name) for name in _BRIEF_FIELDS), *GIT_COLUMNS]
_POINT_COLUMNS = [
    *(getattr(StoredResult, name) for name in _STORED_FIELDS),
    *(*GIT_COLUMNS, *TIME_COLUMNS, _EXCLUDER_ID),
]
LATEST_FIRST = [column.desc() for column in HISTORY_ORDER]


def _points(session: Session, rows: Sequence[Any]) -> list[Point]:
    names = [*_STORED_FIELDS, "commit", "branch"]
    token_ids = {row[-1] for row in rows} - {None}
    tokens = session.scalars(sa.select(Token).where(Token.id.in_(token_ids))) if token_ids else ()
    authors = {token.id: token.author for token in tokens}
    return [
        Point(
            **dict(zip(names, row, strict=False)),
            seconds=Times(*row[len(names) : -1]),
            excluded_by=authors.get(row[-1]),
        )
        for row in rows
    ]


def _brief_points(_: Session, rows: Sequence[Any]) -> list[Any]:
    """Returns plain dictionaries, since a thousand models take longer to build than to query."""
    with_git = [*_BRIEF_FIELDS, "commit", "branch"]
    return [
        dict(zip(with_git if row[-1] or row[-2] else _BRIEF_FIELDS, row, strict=False))
        for row in rows
    ]


def on_branch(session: Session, results: ResultFilter, branch: str | None) -> ResultFilter:
    """Narrows a filter to one branch's history. Without a name, that is the default branch."""
    if branch and (name := normal_branch(branch)) != project_of(session).default_branch:
        return replace(results, project_id=project_id_of(session), branch=name)
    return replace(results, is_mainline=True)


def history(
    session: Session,
    series_id: int,
    window: Window,
    branch: str | None,
    full: bool,
    with_excluded: bool,
) -> Page[Any]:
    """A series' points in the order of history. The caller has checked the series' id."""
    results = ResultFilter(series_ids=[series_id], counts=None if with_excluded else True)
    # A brief point cannot say that its result is excluded or invalid.
    is_full = full or with_excluded
    columns, view = (_POINT_COLUMNS, _points) if is_full else (_BRIEF_COLUMNS, _brief_points)
    query = on_branch(session, results, branch).select_results(*columns)
    if window.cursor:
        query = query.where(sa.tuple_(*HISTORY_ORDER) > _place_of(session, window.cursor))
    query = query.order_by(*HISTORY_ORDER).limit(window.limit + 1)
    return window.page(session.connection().execute(query).all(), lambda rows: view(session, rows))


def _place_of(session: Session, result_id: int) -> tuple[Any, ...]:
    last = ResultFilter(project_id=project_id_of(session), result_ids=[result_id])
    if place := session.execute(last.select_results(*HISTORY_ORDER)).first():
        return tuple(place)
    raise BadInput.at("cursor", "this result was removed; start again from the first page")


def latest_arrivals(session: Session, window: Window, run_id: int | None) -> Page[Point]:
    query = sa.select(*_POINT_COLUMNS).limit(window.limit + 1)
    before_id = window.cursor or LARGEST_ID
    if run_id:
        of_run = StoredResult.run_id == fetch(session, Run, run_id).id
        query = query.where(of_run, StoredResult.id < before_id).order_by(StoredResult.id.desc())
    else:
        query = newest_first(query, StoredResult, project_id_of(session), before_id)
    rows = session.connection().execute(query).all()
    return window.page(rows, lambda shown: _points(session, shown))


def last_result_id(session: Session) -> int | None:
    """The id of the project's result that arrived last."""
    ids = newest_first(sa.select(StoredResult.id), StoredResult, project_id_of(session), LARGEST_ID)
    return session.scalar(ids.limit(1))


def latest_points(session: Session, results: ResultFilter, limit: int | None = None) -> list[Point]:
    """The matching results, with the latest in history first."""
    query = results.select_results(*_POINT_COLUMNS).order_by(*LATEST_FIRST).limit(limit)
    return _points(session, session.connection().execute(query).all())


def other_branches(session: Session, series_id: int) -> list[str]:
    """The branches, apart from the default one, on which the series was measured lately."""
    results = ResultFilter(series_ids=[series_id], is_mainline=False)
    query = results.select_results(GIT_COLUMNS[1]).order_by(*LATEST_FIRST)
    names = dict.fromkeys(session.scalars(query.limit(_RECENT_BRANCH_RESULTS)))
    return [name for name in names if name and name != project_of(session).default_branch]
