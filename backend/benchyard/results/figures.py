"""Reads nodes' results in the lean form in which `accept` judges them."""

import json
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import OWN_SOURCE
from benchyard.db import bulk
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.import_queries import IS_OWN_SERIES, IS_SETTLED
from benchyard.results.joins import requested_json, text_of
from benchyard.stats.acceptance.evidence import Figure, Setting

_FIGURES = (
    sa.select(
        *(Series.node_id, Series.workload, Series.backend, Series.runtime, text_of(Series.params)),
        *(requested_json(StoredResult), StoredResult.name, Series.device, Run.created_at),
        *(StoredResult.measured_at, StoredResult.value, StoredResult.seconds_min),
        *(StoredResult.seconds_median, StoredResult.spread, StoredResult.valid),
        text_of(StoredResult.flags),
    )
    .select_from(StoredResult)
    .join(Series, IS_OWN_SERIES)
    .join(Run, Run.id == StoredResult.run_id)
    .where(Series.source == OWN_SOURCE, ~StoredResult.is_excluded, IS_SETTLED)
)
_OF_RUNS = bulk.ForEach(StoredResult.run_id, _FIGURES)
_OF_JOBS = bulk.ForEach(StoredResult.job_id, _FIGURES.where(StoredResult.job_id.is_not(None)))
_EXCLUDED_JOBS = bulk.ForEach(
    StoredResult.job_id,
    sa.select(StoredResult.job_id)
    .where(StoredResult.job_id.is_not(None))
    .group_by(StoredResult.job_id)
    .having(sa.func.count().filter(~StoredResult.is_excluded) == 0),
)


def _figures(rows: sa.Result[Any]) -> Iterator[tuple[str, Figure]]:
    setting_of, flags_of = cache(Setting), cache(lambda text: tuple(json.loads(text)))
    for row in map(tuple, rows):
        if row[0]:
            yield row[0], Figure(setting_of(*row[1:6]), *row[6:-1], flags_of(row[-1]))  # type: ignore[call-arg]


def figures_of_runs(session: Session, run_ids: Collection[int]) -> Iterator[tuple[str, Figure]]:
    """Each with its node's id. Excluded results are left out."""
    return _figures(_OF_RUNS.run(session, run_ids))


def figures_of_jobs(session: Session, job_ids: Collection[int]) -> list[Figure]:
    return [figure for _, figure in _figures(_OF_JOBS.run(session, job_ids))]


def excluded_jobs(session: Session, job_ids: Collection[int]) -> set[int]:
    """Those that have results, all of which are excluded."""
    return set(_EXCLUDED_JOBS.run(session, job_ids).scalars())
