from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.errors import UserError
from benchyard.exports import service
from benchyard.exports.schemas import Export
from benchyard.results.commits import branch_names
from benchyard.results.hardware import visible_classes
from benchyard.results.series_search import MAX_CHOICES, filter_choices
from benchyard.web.auth import MAY_READ
from benchyard.web.context import API_PREFIX, Database
from benchyard.web.forms import Entries, PageForm, redirect, validated

router = APIRouter(prefix="/exports", dependencies=[MAY_READ])
_FIELDS = [
    name for name in Export.model_fields if name not in ("project", "series_id", "import_id")
]
_LISTS = ("run_id", "tag")


def _form_in_address(request: Request) -> PageForm:
    query = request.query_params
    return PageForm(request, {name: query[name].strip() for name in _FIELDS if query.get(name)})


def _page(form: PageForm, session: Session) -> Response:
    hardware = [(each.title, each.title) for each in visible_classes(session)]
    branches = [(name, name) for name in branch_names(session)]
    choices = filter_choices(session) | {"hardware": hardware, "branch": branches}
    return form.render("export.html", choices=choices, max_choices=MAX_CHOICES)


@router.get("")
def export_page(request: Request, session: Database) -> Response:
    return _page(_form_in_address(request), session)


@router.get("/download")
def download(request: Request, session: Database) -> Response:
    """Shows the form's mistakes, or else leads to the API's file."""

    def check(entries: Entries) -> None:
        fields = {name: [text] if name in _LISTS else text for name, text in entries.items()}
        service.require_results(session, validated(Export, **fields))

    form = _form_in_address(request)
    try:
        form.attempt(session, check, dict.fromkeys(_FIELDS, ""))
    except UserError as error:
        return _page(form.refused(error, *_FIELDS), session)
    return redirect(f"{API_PREFIX}/exports?{urlencode(form.entries)}")
