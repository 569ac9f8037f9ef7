"""Excludes results from charts and verdicts, and restores them."""

from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.db.rows import update_where
from benchyard.db.tables.results import StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.results.writing.revisions import revise_series


def run_id_of(session: Session, result_id: int) -> int | None:
    if result := session.get(StoredResult, result_id):
        return result.run_id
    raise NotFound(f"There is no result {result_id}.")


def exclude_individually(session: Session, results: ResultFilter, is_excluded: bool) -> None:
    ids = results.select_results(StoredResult.id).correlate(None)
    values = {"is_individually_excluded": is_excluded, "is_excluded": is_excluded}
    update_where(session, StoredResult, StoredResult.id.in_(ids), **values)
    mark_changed(session, results)


def exclude_run(session: Session, run_id: int, is_excluded: bool) -> None:
    """Restoring a run does not restore those of its results that were excluded individually."""
    value = True if is_excluded else StoredResult.is_individually_excluded
    update_where(session, StoredResult, StoredResult.run_id == run_id, is_excluded=value)
    mark_changed(session, ResultFilter(run_ids=[run_id]))


def mark_changed(session: Session, results: ResultFilter) -> None:
    """Makes change detection analyse the series of these results again."""
    revise_series(session, results.select_results(StoredResult.series_id))
