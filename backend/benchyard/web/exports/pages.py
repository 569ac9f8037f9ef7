from fastapi import APIRouter, Request, Response

from benchyard.results.commits import branch_names
from benchyard.results.hardware import visible_classes
from benchyard.results.series_search import filter_choices
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database
from benchyard.web.templates import render

router = APIRouter(dependencies=[MAY_READ])


@router.get("/exports")
def export_page(request: Request, session: Database) -> Response:
    """The page's form is submitted to `/api/v1/exports`."""
    hardware = [(each.title, each.title) for each in visible_classes(session)]
    branches = [(name, name) for name in branch_names(session)]
    choices = filter_choices(session) | {"hardware": hardware, "branch": branches}
    return render(request, "export.html", choices=choices)
