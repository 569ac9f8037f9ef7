from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from benchyard.acceptance.rankings import RankingQuery, rank_nodes
from benchyard.checks.markdown import figures_note, markdown
from benchyard.checks.service import CheckOptions, check_run
from benchyard.core.errors import BadInput, NotFound
from benchyard.results.comparing.naming import Fleet
from benchyard.results.comparing.parameters import OptionalRunId, RunId, Text
from benchyard.web.comparisons.charts.verdicts import check_chart, ranking_chart
from benchyard.web.comparisons.pages import common
from benchyard.web.context import Database
from benchyard.web.node_styles import node_styles

router = APIRouter()
_SERIES_ON_PAGE = 100


class ShownCheck(CheckOptions, common.Shown):
    run: OptionalRunId = None
    cursor: int = Field(0, ge=0, le=10**9)


class CheckOfRun(CheckOptions):
    run: RunId


class ShownRanking(RankingQuery, common.Shown):
    case: Text = ""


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
    return common.page(
        request,
        "check",
        query,
        status,
        check=check,
        figures_note=figures_note,
        errors=errors,
        limit=_SERIES_ON_PAGE,
        runs=common.run_options(session, [query.run]),
        chart=check and check_chart(check),
    )


@router.get("/checks/series.csv")
def check_csv(session: Database, query: Annotated[CheckOfRun, Query()]) -> Response:
    results = check_run(session, query.run, query).results
    return common.spreadsheet(f"check-{query.run}", (each.model_dump() for each in results))


@router.get("/checks/summary.md")
def check_markdown(session: Database, query: Annotated[CheckOfRun, Query()]) -> Response:
    return PlainTextResponse(markdown(check_run(session, query.run, query)))


@router.get("/rankings")
def ranking_page(
    request: Request, session: Database, query: Annotated[ShownRanking, Query()]
) -> Response:
    fleet = Fleet(session)
    ranking = rank_nodes(session, fleet, query)
    case = next((each for each in ranking.cases if each.key == query.case), None)
    in_service = fleet.members().keys() | {ranking.hardware_id}
    return common.page(
        request,
        "ranking",
        query,
        ranking=ranking,
        case=case,
        classes=[each for each in common.class_options(fleet) if int(each[0]) in in_service],
        runs=common.run_options(session, [query.run]),
        chart=ranking_chart(ranking, case, node_styles(session)),
    )


@router.get("/rankings/nodes.csv")
def ranking_csv(session: Database, query: Annotated[RankingQuery, Query()]) -> Response:
    ranking = rank_nodes(session, Fleet(session), query)
    rows = (
        {
            "node": node.name,
            "node_verdict": node.verdict,
            "node_ratio": node.ratio,
            "case": case.title,
            "verdict": case.verdicts[index],
            "ratio": case.ratios[index],
            "metric": case.metric,
            "class_median": case.median,
            "is_contended": case.contended[index],
        }
        for index, node in enumerate(ranking.nodes)
        for case in ranking.cases
        if case.verdicts[index]
    )
    return common.spreadsheet("ranking", rows)
