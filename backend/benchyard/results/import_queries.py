"""Queries about imported results, such as those that a new file is matched against."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Series, StoredResult
from benchyard.formats.parsed_file import EXPORT

# While a large import is being stored or undone, verdicts leave its results out.
UNFINISHED_IMPORTS = sa.select(Import.id).where(Import.is_unfinished).correlate(None)
IS_SETTLED = StoredResult.import_id.is_(None) | StoredResult.import_id.not_in(UNFINISHED_IMPORTS)

# Joins a result to the series that it was measured in, even if that was joined to another since.
IS_OWN_SERIES = Series.id == sa.func.coalesce(StoredResult.joined_from_id, StoredResult.series_id)

_MAX_IMPORTS_LISTED = 20
_ORIGIN = re.compile(r"[0-9a-f]{1,16}-([0-9]{1,18})")  # See `loading.origin_of`.
_VALUES = sa.select(
    StoredResult.id, Series.source, StoredResult.name, StoredResult.value, StoredResult.valid
).join_from(StoredResult, Series, IS_OWN_SERIES)
_DETAILS = _VALUES.add_columns(
    *(StoredResult.series_id, StoredResult.run_id, StoredResult.measured_at),
    *(StoredResult.problem_key, StoredResult.salt, StoredResult.foreign_origin),
    *(Series.backend, Series.hardware_id),
)
# The series' column is tested, so that no planner reads the project's results by their index.
_OF_PROJECT = _DETAILS.where(Series.project_id == sa.bindparam("project_id"))
_BY_ID = bulk.ForEach(StoredResult.id, _OF_PROJECT)
# The index is partial, so the query must repeat its condition.
_BY_ORIGIN = bulk.ForEach(
    StoredResult.foreign_origin, _OF_PROJECT.where(StoredResult.foreign_origin.is_not(None))
)


def _stream(session: Session, query: sa.Executable) -> Iterable[Any]:
    return session.connection().execute(query.execution_options(yield_per=2000))


def results_by_id(session: Session, ids: Collection[int | None]) -> Sequence[Any]:
    """Rows with the columns of `_DETAILS`. Results of other projects are left out."""
    return _BY_ID.run(session, ids, project_id=project_id_of(session)).all() if ids else []


def results_by_origin(session: Session, origins: Collection[str]) -> list[Any]:
    """The results that these origins may name, whether they were first stored here or elsewhere."""
    own_ids = [int(found[1]) for found in map(_ORIGIN.fullmatch, origins) if found]
    foreign = _BY_ORIGIN.run(session, origins, project_id=project_id_of(session)).all()
    return [*results_by_id(session, own_ids), *foreign]


def results_in_file(session: Session, import_id: int) -> Iterator[Any]:
    """An import's own results and then those that it shares, with the columns of `_VALUES`."""
    yield from _stream(session, _VALUES.where(StoredResult.import_id == import_id))
    shared = _VALUES.join(SharedResult).where(SharedResult.import_id == import_id)
    yield from _stream(session, shared)


def old_export_candidates(
    session: Session, dates: Sequence[datetime] | None, node_ids: Collection[str] | None
) -> Iterable[Any]:
    """The project's results measured between two dates, if any are given.

    With `node_ids`, only the results of these nodes' jobs and those from an export of 0.1.0.
    """
    query = _DETAILS.add_columns(
        *(Series.params, Series.device, Series.node_id, Import.format),
        sa.func.coalesce(Import.created_at, Job.finished_at, StoredResult.measured_at).label(
            "arrived_at"
        ),
    )
    query = query.where(in_project(session, StoredResult))
    query = query.outerjoin(Import, Import.id == StoredResult.import_id)
    query = query.outerjoin(Job, Job.id == StoredResult.job_id)
    if dates:
        query = query.where(StoredResult.measured_at.between(dates[0], dates[1]))
    if node_ids is None:
        yield from _stream(session, query)
        return
    old_exports = sa.select(Import.id).filter_by(is_posted=False, format=EXPORT, has_origins=False)
    if session.scalar(old_exports.where(in_project(session, Import)).limit(1)):
        is_old = StoredResult.import_id.in_(old_exports.correlate(None))
        yield from _stream(session, query.where(is_old, StoredResult.foreign_origin.is_(None)))
    if node_ids:
        is_measured_here = Series.node_id.in_(node_ids) & StoredResult.job_id.is_not(None)
        yield from _stream(session, query.where(is_measured_here))


def run_of_last_shared_result(session: Session, import_id: int) -> int | None:
    query = sa.select(StoredResult.run_id).join(SharedResult)
    query = query.where(SharedResult.import_id == import_id)
    return session.scalar(query.order_by(SharedResult.result_id.desc()).limit(1))


def count_kept_by_undo(session: Session, import_id: int) -> int:
    """How many of an import's results other imports hold too, so that an undo would keep them."""
    is_shared = StoredResult.id.in_(sa.select(SharedResult.result_id))
    query = sa.select(sa.func.count()).where(StoredResult.import_id == import_id, is_shared)
    return session.scalars(query).one()


def runs_being_imported(session: Session) -> list[int]:
    if not (import_ids := session.scalars(UNFINISHED_IMPORTS).all()):
        return []
    run_ids = sa.select(StoredResult.run_id).where(StoredResult.import_id.in_(import_ids))
    return [run_id for run_id in session.scalars(run_ids.distinct()) if run_id]


def import_ids_of_run(session: Session, run_id: int) -> list[int | None]:
    """The first few files or batches that brought the run's results."""
    query = sa.select(StoredResult.import_id).filter_by(run_id=run_id).distinct()
    return list(session.scalars(query.order_by(StoredResult.import_id).limit(_MAX_IMPORTS_LISTED)))
