"""The Acceptance page, and the files that it offers."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.acceptance import reports, runs
from benchyard.acceptance.presentation import Presentation
from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, NotFound
from benchyard.core.expectations import parse_references
from benchyard.core.text import parse_pairs
from benchyard.jobs.suites import list_suites
from benchyard.results.comparing.schemas import Text
from benchyard.stats.acceptance.schemas import Acceptance
from benchyard.web.auth import MAY_READ
from benchyard.web.comparing.pages import Cursor, PageQuery, render_page, run_options
from benchyard.web.context import Database
from benchyard.web.forms import PageForm, validated
from benchyard.web.templates import csv_download, download

router = APIRouter(dependencies=[MAY_READ])


class DeliveryQuery(PageQuery):
    run: runs.RunIds = Field([])
    tag: Text = ""
    name: Text = ""
    suite: Text = ""
    reference: Text = ""
    node: Text = ""
    cursor: Cursor = 0
    seen: Text | None = None

    def delivery(self) -> dict[str, Any]:
        tags = parse_pairs(filter(str.strip, self.tag.split(",")), "tag")
        names = {"name": self.name or None, "suite": self.suite or None}
        return {"run_ids": self.run, "tags": tags, **names}


Chosen = Annotated[DeliveryQuery, Query()]


def _accept(session: Session, query: DeliveryQuery) -> Acceptance:
    references = parse_references(filter(str.strip, query.reference.split(",")))
    request = validated(runs.AcceptanceRequest, **query.delivery(), references=references)
    return runs.accept(session, request)


@router.get("/acceptance")
def acceptance_page(request: Request, session: Database, query: Chosen) -> Response:
    """While jobs are unfinished, the page polls with the `version` that it has `seen`."""
    answer, refusal, status, version = None, None, 200, ""
    try:
        answer = _accept(session, query) if query.run or query.tag or query.name else None
    except (BadInput, NotFound) as error:
        refusal, status = str(error), 404 if isinstance(error, NotFound) else 422
    if answer and answer.unfinished_jobs:
        version = digest([answer.unfinished_jobs, str(answer.last_measured_at)])[:12]
    if query.seen == version:
        return Response(status_code=204)
    nodes = answer.nodes if answer else []
    return render_page(
        request,
        "acceptance",
        query,
        status,
        answer=answer,
        view=answer and Presentation(answer),
        node=next((node for node in nodes if node.node_id == query.node), None),
        refusal=refusal,
        latest_run=None if answer else runs.latest_run_with_terms(session),
        version=version,
        runs=run_options(session, query.run),
        suites=[suite.name for suite in list_suites(session) if not suite.is_built_in],
    )


@router.get("/acceptance/report.html")
def html_report(session: Database, query: Chosen) -> Response:
    return download("acceptance.html", reports.html_report(_accept(session, query)), "text/html")


@router.get("/acceptance/junit.xml")
def junit_xml(session: Database, query: Chosen) -> Response:
    return download("acceptance.xml", reports.junit_xml(_accept(session, query)), "application/xml")


@router.get("/acceptance/results.csv")
def results_csv(session: Database, query: Chosen) -> Response:
    return csv_download("acceptance", reports.results_csv(_accept(session, query)))


@router.get("/acceptance/draft")
def draft_page(request: Request, session: Database, query: Chosen) -> Response:
    toml = runs.draft(session, validated(runs.DraftRequest, **query.delivery()))
    return PageForm(request, {"toml": toml}).render("suite.html", suite=None)
