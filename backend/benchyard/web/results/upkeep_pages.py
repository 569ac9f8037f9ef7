"""The page on which a series is joined to its former name, or archived."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body, RowId
from benchyard.core.errors import BadInput, UserError
from benchyard.results import renames
from benchyard.results.series import former_series, series_view
from benchyard.results.writing.archiving import set_archived
from benchyard.web.auth import MAY_SUBMIT
from benchyard.web.context import Database, Id
from benchyard.web.forms import BlankForm, PageForm, Posted, PostedForm, redirect, validated
from benchyard.web.results.pages import template_context

router = APIRouter(dependencies=[MAY_SUBMIT])


class _FormerName(Body):
    former_id: RowId
    everywhere: bool


@router.get("/series/{series_id}/rename")
def rename_page(series_id: Id, session: Database, form: BlankForm) -> Response:
    return _render(session, series_id, form)


def _render(
    session: Session, series_id: int, form: PageForm, outcome: renames.JoinOutcome | None = None
) -> Response:
    return form.render(
        "series_rename.html",
        series=series_view(session, series_id),
        former=former_series(session, series_id),
        suggested=renames.likely_former_series(session, series_id),
        outcome=outcome,
        **template_context("MB"),
    )


@router.post("/series/{series_id}/rename")
def change_join(series_id: Id, session: Database, form: PostedForm) -> Response:
    """The pressed button says what to do, and with which former series."""
    entries = form.entries
    action = next((name for name in ("join", "unjoin", "reverse") if name in entries), None)
    try:
        chosen = validated(
            _FormerName,
            former_id=entries[action] if action else entries.get("former_id"),
            everywhere="everywhere" in entries,
        )
        former_id, to_id = chosen.former_id, series_id
        if action == "reverse":
            former_id, to_id = to_id, former_id
        if action == "unjoin":
            outcome = renames.unjoin(session, former_id, chosen.everywhere)
        else:
            request = renames.JoinRequest(to_id=to_id, everywhere=chosen.everywhere)
            outcome = renames.join(session, former_id, request)
    except UserError as error:
        session.rollback()
        if isinstance(error, BadInput):  # The service's field is the other series of the two.
            error = BadInput.at("former_id", error.problems[0][1])
        return _render(session, series_id, form.refused(error, "former_id"))
    if outcome.remaining or outcome.unmatched_ids:
        return _render(session, to_id, form, outcome)
    return redirect(f"/series/{to_id}")


@router.post("/series/{series_id}/archive")
def archive(series_id: Id, session: Database, entries: Posted) -> Response:
    set_archived(session, [series_id], entries.get("is_archived") == "true")
    return redirect(f"/series/{series_id}")
