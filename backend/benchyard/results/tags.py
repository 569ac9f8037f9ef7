"""Finds runs by their tags, and reads the tags of many runs at once."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.text import is_printable
from benchyard.db import bulk
from benchyard.db.tables.jobs import RunTag
from benchyard.db.tables.results import StoredResult

_TAGS = bulk.ForEach(
    RunTag.run_id, sa.select(RunTag.run_id, RunTag.key, RunTag.value).order_by(RunTag.position)
)


def runs_tagged(key: str, value: str) -> sa.Select[int]:
    """A subquery for the ids of the runs that have this tag, in any project.

    The enclosing query must keep to one project, as `ResultFilter.select_runs` does.
    """
    query = sa.select(RunTag.run_id)
    if not is_printable(key + value):  # No tag has such text, and Postgres would refuse a NUL.
        return query.where(sa.false())
    return query.where(RunTag.key == key, RunTag.value == value)


def tags_of_runs(session: Session, run_ids: Iterable[int]) -> defaultdict[int, dict[str, str]]:
    """Use this for a list of runs, where `Run.tags` would make one query for each."""
    tags: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for run_id, key, value in _TAGS.run(session, run_ids):
        tags[run_id][key] = value
    return tags


_RUNS_OF_RESULTS = bulk.ForEach(StoredResult.id, sa.select(StoredResult.id, StoredResult.run_id))


def tags_of_results(session: Session, result_ids: Iterable[int]) -> dict[int, dict[str, str]]:
    """The tags of each result's run, by the result's id."""
    run_ids = dict(_RUNS_OF_RESULTS.run(session, result_ids).all())
    tags = tags_of_runs(session, set(run_ids.values()) - {None})
    return {result_id: tags.get(run_id, {}) for result_id, run_id in run_ids.items()}
