"""The results of a run that was imported or posted, and so has no jobs."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.figures import statistic_of
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import StoredResult
from benchyard.jobs.views import ImportedResult
from benchyard.results.loading import records

_MOST_IMPORTS_LISTED = 20
_COPIED = ImportedResult.model_fields.keys() - {"id", "statistic", "job_id"}


def imported_results(session: Session, run_id: int, window: Window) -> Page[ImportedResult]:
    """In the order of their arrival."""
    conditions = [
        StoredResult.run_id == fetch(session, Run, run_id).id,
        StoredResult.job_id.is_(None),
        StoredResult.id > (window.cursor or 0),
    ]
    found = [
        ImportedResult(
            id=result_id,
            statistic=statistic_of(record.source, record.params, record.metric, record.seconds),
            **{name: getattr(record, name) for name in _COPIED},
        )
        for result_id, record in records(session, conditions, limit=window.limit + 1)
    ]
    return window.page(found, list)


def import_ids(session: Session, run_id: int) -> list[int | None]:
    """The first files or batches that its results came in."""
    query = sa.select(StoredResult.import_id).filter_by(run_id=run_id).distinct()
    return list(session.scalars(query.order_by(StoredResult.import_id).limit(_MOST_IMPORTS_LISTED)))
