from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from benchyard.checks.markdown import figures_note, markdown
from benchyard.checks.service import CheckOptions, check_run
from benchyard.core.errors import BadInput, NotFound
from benchyard.results.comparing.schemas import OptionalRunId, RunId
from benchyard.web.auth import MAY_READ
from benchyard.web.checks.charts import check_chart
from benchyard.web.comparing import pages
from benchyard.web.context import Database

router = APIRouter(dependencies=[MAY_READ])
_SERIES_ON_PAGE = 100


class ShownCheck(CheckOptions, pages.Shown):
    run: OptionalRunId = None
    cursor: int = Field(0, ge=0, le=10**9)


class CheckOfRun(CheckOptions):
    run: RunId


@router.get("/checks")
def check_page(
    request: Request, session: Database, query: Annotated[ShownCheck, Query()]
) -> Response:
    check, errors, status = None, {}, 200
    try:
        check = check_run(session, query.run, query) if query.run else None
    except BadInput as error:
        errors, status = dict(error.problems), 422
    except NotFound as error:
        errors, status = {"form": str(error)}, 404
    return pages.page(
        request,
        "check",
        query,
        status,
        check=check,
        figures_note=figures_note,
        errors=errors,
        limit=_SERIES_ON_PAGE,
        runs=pages.run_options(session, [query.run]),
        chart=check and check_chart(check),
    )


@router.get("/checks/series.csv")
def check_csv(session: Database, query: Annotated[CheckOfRun, Query()]) -> Response:
    results = check_run(session, query.run, query).results
    return pages.spreadsheet(f"check-{query.run}", (each.model_dump() for each in results))


@router.get("/checks/summary.md")
def check_markdown(session: Database, query: Annotated[CheckOfRun, Query()]) -> Response:
    return PlainTextResponse(markdown(check_run(session, query.run, query)))
