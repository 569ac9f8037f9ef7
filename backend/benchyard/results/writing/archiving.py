"""Archives series that are no longer measured, and restores them. Their results stay."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from benchyard.core.errors import Conflict
from benchyard.core.moments import now
from benchyard.db.rows import fetch
from benchyard.db.tables.results import Series
from benchyard.results.writing.revisions import revise_series


def set_archived(session: Session, series_ids: Collection[int], is_archived: bool) -> None:
    """A result that is measured later restores its series; see `revise_series`."""
    for series_id in sorted(series_ids):
        series = fetch(session, Series, series_id)
        if series.joined_to_id and not is_archived:
            joined = f"Series {series_id} is joined to series {series.joined_to_id}."
            raise Conflict(f"{joined} To list it again, undo that join.")
        series.archived_at = (series.archived_at or now()) if is_archived else None
    session.flush()
    if not is_archived:  # While it was archived, its changes raised no alert.
        revise_series(session, series_ids)
