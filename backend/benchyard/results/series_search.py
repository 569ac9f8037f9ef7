"""Selects series for the list, and the values that its filters offer."""

import time
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.db.paging import Window
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import HISTORY_ORDER, Series, StoredResult
from benchyard.results.filter import IS_ARCHIVED, Query, ResultFilter

Choices = dict[str, list[tuple[str, str]]]

_RECENT_RUNS = 100
_MAX_NAMED_SERIES = 1000  # A query names at most this many series, and otherwise their range.
MAX_CHOICES = 200
_MANY_SERIES = 1000  # The choices of a project with more series are cached.
_CACHE_SECONDS = 60
# By engine and project: the latest series' id and the period that they are for, and the choices.
_cached_choices: WeakKeyDictionary[Any, dict[int, tuple[object, Choices]]] = WeakKeyDictionary()


def recent_run_ids(session: Session, results: ResultFilter) -> list[int]:
    """The latest runs that have the filter's tags and branch."""
    if (runs := results.select_runs()) is None:
        return []
    return list(session.scalars(runs.order_by(Run.id.desc()).limit(_RECENT_RUNS)))


def select_listed(
    session: Session, results: ResultFilter, recent_ids: list[int], window: Window
) -> Query:
    """Selects the matching series of this page. `recent_ids` are the filter's `recent_run_ids`.

    Of the filter's conditions on results, only the tags, the branch and `is_mainline` apply.
    """
    query = sa.select(Series).where(*results.series_conditions())
    if results.is_mainline:
        # Unlike EXISTS, this always reads one entry of the series' own history.
        first = sa.select(StoredResult.id).filter_by(series_id=Series.id, is_mainline=True)
        query = query.where(_finds(first.order_by(*HISTORY_ORDER).limit(1)))
    if (runs := results.select_runs()) is None:
        return query
    of_runs = sa.select(StoredResult.series_id).where(*_on_mainline(results))
    in_recent_run = Series.id.in_(of_runs.where(StoredResult.run_id.in_(recent_ids)))
    if len(recent_ids) < _RECENT_RUNS:
        return query.where(in_recent_run)

    # So many runs match that reading all their results would be slow. Each step settles more.
    candidates = query.with_only_columns(Series.id).order_by(Series.id.desc())
    candidates = candidates.where(Series.id < (window.cursor or LARGEST_ID))
    latest_run = sa.select(StoredResult.run_id).where(StoredResult.id == Series.latest_result_id)
    is_latest_matching = _finds(
        runs.where(Run.id == latest_run.correlate(Series).scalar_subquery())
    )
    judged, size = candidates.add_columns(is_latest_matching), window.limit + 1
    if all(is_match for _, is_match in session.execute(judged.limit(size))):
        return query
    found = list(session.scalars(candidates.where(in_recent_run).limit(size)))
    floor = found[-1] if len(found) == size else 0  # The page cannot reach below this series.
    between = judged.where(Series.id > floor, Series.id.not_in(found))
    others = session.execute(between.limit(_MAX_NAMED_SERIES + 1)).all()
    found += [series_id for series_id, is_match in others if is_match]
    unsettled = [series_id for series_id, is_match in others if not is_match]
    older = of_runs.where(StoredResult.run_id.in_(runs)).distinct()
    if len(others) > _MAX_NAMED_SERIES:
        older = older.where(StoredResult.series_id.between(floor + 1, others[0].id))
        return query.where(Series.id.in_(found) | Series.id.in_(older))
    if unsettled:
        older = older.where(StoredResult.series_id.between(unsettled[-1], unsettled[0]))
        found += session.scalars(older.where(StoredResult.series_id.in_(unsettled)))
    return query.where(Series.id.in_(found))


def _on_mainline(results: ResultFilter) -> list[Any]:
    return [StoredResult.is_mainline] if results.is_mainline else []


def _finds(query: Query) -> sa.ColumnElement[bool]:
    return query.correlate(Series).scalar_subquery().is_not(None)


def filter_choices(session: Session) -> Choices:
    """For each drop-down list of the filter form, the values that occur, with their labels.

    A list with more than `MAX_CHOICES` entries is incomplete, so its form must let users type a
    value. The list of nodes is always complete.
    """
    newest_first = sa.select(Series.id).where(in_project(session, Series))
    newest_first = newest_first.order_by(Series.id.desc()).limit(1)
    if not session.scalar(newest_first.offset(_MANY_SERIES)):
        return _read_choices(session)
    stamp = (session.scalar(newest_first), time.monotonic() // _CACHE_SECONDS)
    cache, project_id = _cached_choices.setdefault(session.get_bind(), {}), project_id_of(session)
    if project_id not in cache or cache[project_id][0] != stamp:
        cache[project_id] = stamp, _read_choices(session)
    return cache[project_id][1]


def _read_choices(session: Session) -> Choices:
    is_listed = (in_project(session, Series), ~IS_ARCHIVED)
    choices: dict[str, list[Any]] = {}
    for name in ("workload", "name", "backend", "runtime", "source"):
        column = getattr(Series, name)
        query = sa.select(column).where(*is_listed, column != "").group_by(column)
        values = session.scalars(query.order_by(sa.func.min(Series.id)).limit(MAX_CHOICES + 1))
        choices[name] = [(value, value) for value in sorted(values)]
    has_series = Node.id.in_(sa.select(Series.node_id).where(*is_listed))
    nodes = sa.select(Node.id, Node.hostname).where(has_series).order_by(Node.hostname)
    choices["node_id"] = list(session.execute(nodes))
    return choices
