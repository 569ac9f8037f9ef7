from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from benchyard.checks import wording
from benchyard.checks.repo_answers import repo_answer
from benchyard.checks.schemas import CheckOptions, Measuring
from benchyard.checks.service import check_run, measure_doubts, with_markdown
from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput, NotFound
from benchyard.core.spreadsheet import to_csv
from benchyard.results.comparing.schemas import OptionalRunId
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.checks.charts import check_chart
from benchyard.web.comparing.pages import Cursor, PageQuery, render_page, run_options
from benchyard.web.context import Database
from benchyard.web.forms import Posted, redirect, validated
from benchyard.web.templates import csv_download

router = APIRouter()
_SERIES_ON_PAGE = 100


class CheckPageQuery(CheckOptions, PageQuery):
    run: OptionalRunId = None
    cursor: Cursor = 0


class CheckDownloadQuery(CheckOptions):
    run: RowId


@router.get("/checks", dependencies=[MAY_READ])
def check_page(
    request: Request, session: Database, query: Annotated[CheckPageQuery, Query()]
) -> Response:
    check, errors, status = None, {}, 200
    try:
        if query.run and repo_answer(session, query.run):
            return redirect(f"/runs/{query.run}")
        check = check_run(session, query.run, query) if query.run else None
    except BadInput as error:
        errors, status = dict(error.problems), 422
    except NotFound as error:
        errors, status = {"form": str(error)}, 404
    return render_page(
        request,
        "check",
        query,
        status,
        check=check,
        wording=wording,
        figures=wording.Figures(query.units),
        errors=errors,
        limit=_SERIES_ON_PAGE,
        runs=run_options(session, [query.run]),
        chart=check and check_chart(check),
    )


@router.post("/checks")
def measure_for_check(token: Submitter, session: Database, entries: Posted) -> Response:
    given = {name: entries.get(name, "") for name in ("run", "baseline", "threshold")}
    query = validated(CheckDownloadQuery, **given)
    measure_doubts(session, query.run, query, Measuring(), token)
    given |= {"units": "MiB"} if entries.get("units") == "MiB" else {}
    return redirect(f"/checks?{urlencode(given)}")


@router.get("/checks/series.csv", dependencies=[MAY_READ])
def check_csv(session: Database, query: Annotated[CheckDownloadQuery, Query()]) -> Response:
    results = check_run(session, query.run, query).results
    return csv_download(f"check-{query.run}", to_csv(each.model_dump() for each in results))


@router.get("/checks/summary.md", dependencies=[MAY_READ])
def check_markdown(session: Database, query: Annotated[CheckDownloadQuery, Query()]) -> Response:
    _, markdown = with_markdown(session, check_run(session, query.run, query))
    return PlainTextResponse(markdown)
