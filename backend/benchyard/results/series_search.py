"""Selects series for the list, and the values that its filters offer.

The work must not grow with the number of results, whether one run has a tag or all runs do.
"""

import time
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import HISTORY_ORDER, Series, StoredResult
from benchyard.results.filter import IS_ARCHIVED, Query, ResultFilter

Choices = dict[str, list[tuple[str, str]]]

_RECENT_RUNS = 100
_MAX_CHOICES = 200
_MANY_SERIES = 1000  # The choices of a project with more series are cached.
_CACHE_SECONDS = 60
# By engine and project: the latest series' id and the period that they are for, and the choices.
_cached_choices: WeakKeyDictionary[Any, dict[int, tuple[object, Choices]]] = WeakKeyDictionary()


def recent_run_ids(session: Session, results: ResultFilter) -> list[int]:
    """The latest runs that have the filter's tags and branch."""
    if (runs := results.select_runs()) is None:
        return []
    return list(session.scalars(runs.order_by(Run.id.desc()).limit(_RECENT_RUNS)))


def select_listed(results: ResultFilter, recent_ids: list[int]) -> Query:
    """Selects the matching series. `recent_ids` are the filter's `recent_run_ids`."""
    query = sa.select(Series).where(*results.series_conditions())
    of_results = replace(results, tags={}, branch=None).result_conditions()
    matching = sa.select(StoredResult.series_id).where(*of_results)
    of_series = matching.where(StoredResult.series_id == Series.id)
    # Unlike EXISTS, this always reads only the series' own history, up to the first match.
    order = (StoredResult.is_mainline, *HISTORY_ORDER)
    latest_first = of_series.order_by(*(column.desc() for column in order)).limit(1)
    if (runs := results.select_runs()) is None:
        return query.where(_finds(latest_first)) if of_results else query
    is_recent = StoredResult.run_id.in_(recent_ids)
    if len(recent_ids) < _RECENT_RUNS:
        return query.where(Series.id.in_(matching.where(is_recent)))
    # The latest runs settle most series with one lookup. Only the others' histories are read.
    in_older_run = latest_first.where(StoredResult.run_id.in_(runs))
    return query.where(_finds(of_series.where(is_recent).limit(1)) | _finds(in_older_run))


def _finds(query: Query) -> sa.ColumnElement[bool]:
    return query.correlate(Series).scalar_subquery().is_not(None)


def filter_choices(session: Session) -> Choices:
    """For each drop-down list of the filter form, the values that occur, with their labels."""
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
    for name in ("workload", "name", "backend", "source"):
        column = getattr(Series, name)
        # An import can bring thousands of names; only those of the oldest series are offered.
        query = sa.select(column).where(*is_listed, column != "").group_by(column)
        values = session.scalars(query.order_by(sa.func.min(Series.id)).limit(_MAX_CHOICES))
        choices[name] = [(value, value) for value in sorted(values)]
    has_series = Node.id.in_(sa.select(Series.node_id).where(*is_listed))
    nodes = sa.select(Node.id, Node.hostname).where(has_series).order_by(Node.hostname)
    choices["node_id"] = list(session.execute(nodes))
    return choices
