from dataclasses import replace

from fastapi import APIRouter, Request, Response

from benchyard.core.errors import BadInput
from benchyard.formats.parsed_file import MAX_FILE_BYTES
from benchyard.imports import queries, service, undoing
from benchyard.results.filter import ResultFilter
from benchyard.results.hardware import visible_classes
from benchyard.results.import_queries import count_kept_by_undo
from benchyard.results.loading import result_page
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Caller, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import redirect
from benchyard.web.imports import uploads
from benchyard.web.templates import Units, render

router = APIRouter()
_OUTCOME_PAGE = "import_outcome.html"  # The form's script shows only this page's main part.
_MAX_RESULTS_SHOWN = 100


@router.get("/imports", dependencies=[MAY_READ])
def imports_page(
    request: Request, session: Database, window: Paging, posted: bool = False
) -> Response:
    return render(
        request,
        "imports.html",
        imports=queries.list_imports(session, window, posted),
        posted=posted,
        hardware=[each.title for each in visible_classes(session)],
        limit=MAX_FILE_BYTES,
    )


def _render_outcome(request: Request, outcome: service.ImportOutcome, is_stored: bool) -> Response:
    results = [replace(result, samples=()) for result in outcome.results]
    context = {"report": outcome, "results": results, "is_stored": is_stored, "units": "MB"}
    return render(request, _OUTCOME_PAGE, 200, error=None, **context)


@router.post("/imports/preview", dependencies=[MAY_SUBMIT], max_body_size=uploads.MAX_REQUEST_BYTES)
def preview(request: Request, sent: uploads.Sent, session: Database) -> Response:
    try:
        report = service.preview(session, sent.uploads, sent.overrides, _MAX_RESULTS_SHOWN)
    except BadInput as error:
        return render(request, _OUTCOME_PAGE, 422, error=error)
    return _render_outcome(request, report, is_stored=False)


@router.post("/imports", max_body_size=uploads.MAX_REQUEST_BYTES)
def import_files(
    request: Request, token: Submitter, sent: uploads.Sent, session: Database
) -> Response:
    try:
        report = service.import_files(
            session, sent.uploads, sent.overrides, token, _MAX_RESULTS_SHOWN
        )
    except BadInput as error:
        return render(request, _OUTCOME_PAGE, 422, error=error)
    if len(report.imports) == 1 and report.imports[0].added:
        return redirect(f"/imports/{report.imports[0].id}")
    return _render_outcome(request, report, is_stored=True)


@router.get("/imports/{import_id}", dependencies=[MAY_READ])
def import_page(
    request: Request,
    import_id: Id,
    session: Database,
    caller: Caller,
    window: Paging,
    units: Units = "MB",
) -> Response:
    detail = queries.import_detail(session, import_id)
    of_import = ResultFilter(import_ids=[import_id])
    results = result_page(session, of_import, window, lambda _, result: result)
    return render(
        request,
        "import.html",
        detail=detail,
        results=results,
        may_undo=undoing.may_undo(session, import_id, caller),
        shows_originals=not detail.is_pruned and queries.may_read_originals(session, caller),
        staying_count=count_kept_by_undo(session, import_id),
        units=units,
    )


@router.post("/imports/{import_id}/undo")
def undo(import_id: Id, token: Submitter, session: Database) -> Response:
    undoing.undo(session, import_id, token)
    return redirect("/imports")
