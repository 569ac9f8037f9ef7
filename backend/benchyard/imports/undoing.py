"""Undoes an import, and removes what an interrupted import or undo left behind."""

from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access, includes
from benchyard.core.errors import Busy, Forbidden
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.rows import fetch, update_where
from benchyard.db.scope import project_of, scoped_to
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.transactions import commit_with_retries, transaction
from benchyard.imports.acceptance import release_runs
from benchyard.imports.steps import Steps, exclusive_steps
from benchyard.results.import_queries import UNFINISHED_IMPORTS
from benchyard.results.writing.removal import (
    Leftovers,
    remove_empty_runs,
    remove_import,
    remove_results,
)

_RESULTS_IN_STEP = 5000


def may_undo(session: Session, import_id: int, token: Token | None) -> bool:
    """An import's author may undo it, with any of their tokens, and so may its project's admin."""
    maker = fetch(session, Import, import_id).token
    role = Access(token).member_role(project_of(session))
    if token is None or not includes(role, "submitter"):
        return False
    is_same_person = token.user_id is not None and token.user_id == maker.user_id
    return role == "admin" or token.id == maker.id or is_same_person


def undo(session: Session, import_id: int, token: Token) -> None:
    if not may_undo(session, import_id, token):
        raise Forbidden("Only an import's author, or an admin, can undo it.")
    with exclusive_steps(session) as steps:
        with transaction(session):
            update_where(session, Import, Import.id == import_id, is_unfinished=True)
        remove_unfinished(steps)


def remove_unfinished(steps: Steps) -> None:
    """Removes the newest first, so that no result passes to an import that is to be removed."""
    unfinished = UNFINISHED_IMPORTS.add_columns(Import.project_id).order_by(Import.id.desc())
    for import_id, project_id in steps.session.execute(unfinished).all():
        with scoped_to(steps.session, project_id):
            _remove(steps, import_id)


def _remove(steps: Steps, import_id: int) -> None:
    session = steps.session
    leftovers = Leftovers()
    while commit_with_retries(
        session, lambda: remove_results(session, import_id, _RESULTS_IN_STEP, leftovers)
    ):
        steps.commit()
    if run_ids := commit_with_retries(session, lambda: release_runs(session, import_id)):
        commit_with_retries(session, lambda: remove_empty_runs(session, run_ids, leftovers))
    commit_with_retries(session, lambda: leftovers.remove(session))
    of_import = SharedResult.import_id == import_id
    some = sa.select(SharedResult.result_id).where(of_import).limit(10 * _RESULTS_IN_STEP)
    unshare = sa.delete(SharedResult).where(of_import, SharedResult.result_id.in_(some))
    while session.connection().execute(unshare).rowcount:
        steps.commit()
    remove_import(session, import_id)
    steps.commit()


def _remove_interrupted(session: Session) -> None:
    if session.scalar(UNFINISHED_IMPORTS.limit(1)):
        with suppress(Busy), exclusive_steps(session, wait_seconds=0) as steps:
            remove_unfinished(steps)


REMOVE_UNFINISHED = PeriodicTask("remove interrupted imports", _remove_interrupted)
