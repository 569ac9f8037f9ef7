"""Excludes results from charts and verdicts, and restores them."""

from collections.abc import Iterable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.db import bulk
from benchyard.db.rows import update_where
from benchyard.db.scope import is_in_scope
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.results.writing.revisions import revise_series

_EXCLUDING_TOKENS = bulk.ForEach(
    StoredResult.id,
    sa.select(
        StoredResult.id, sa.func.coalesce(StoredResult.excluded_by_id, Run.excluded_by_id)
    ).outerjoin_from(StoredResult, Run),
)


def run_id_of(session: Session, result_id: int) -> int | None:
    result = session.get(StoredResult, result_id)
    if result is None or not is_in_scope(session, result):
        raise NotFound(f"There is no result {result_id}.")
    return result.run_id


def excluding_tokens(session: Session, result_ids: Iterable[int]) -> dict[int, int | None]:
    """For each result, the id of the token that excluded it or its run, if that is known."""
    return dict(_EXCLUDING_TOKENS.run(session, result_ids).all())


def exclude_individually(
    session: Session, results: ResultFilter, is_excluded: bool, token_id: int
) -> None:
    """A result that is excluded already keeps the author of that exclusion."""
    ids = results.select_results(StoredResult.id).correlate(None)
    update_where(
        session,
        StoredResult,
        StoredResult.id.in_(ids),
        StoredResult.is_individually_excluded != is_excluded,
        is_individually_excluded=is_excluded,
        is_excluded=is_excluded,
        excluded_by_id=token_id if is_excluded else None,
    )
    mark_changed(session, results)


def exclude_run(session: Session, run_id: int, is_excluded: bool) -> None:
    """Restoring a run does not restore those of its results that were excluded individually."""
    value = True if is_excluded else StoredResult.is_individually_excluded
    update_where(session, StoredResult, StoredResult.run_id == run_id, is_excluded=value)
    mark_changed(session, ResultFilter(run_ids=[run_id]))


def mark_changed(session: Session, results: ResultFilter) -> None:
    """Makes change detection analyse the series of these results again."""
    revise_series(session, results.select_results(StoredResult.series_id))
