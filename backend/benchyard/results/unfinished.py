"""Keeps a large import out of verdicts while it is stored or undone in steps."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.imports import Import
from benchyard.db.tables.results import StoredResult

UNFINISHED_IMPORTS = sa.select(Import.id).where(Import.is_unfinished).correlate(None)
IS_SETTLED = StoredResult.import_id.is_(None) | StoredResult.import_id.not_in(UNFINISHED_IMPORTS)


def runs_being_imported(session: Session) -> list[int]:
    if not (import_ids := session.scalars(UNFINISHED_IMPORTS).all()):
        return []
    theirs = sa.select(StoredResult.run_id).where(StoredResult.import_id.in_(import_ids))
    return [run_id for run_id in session.scalars(theirs.distinct()) if run_id]
