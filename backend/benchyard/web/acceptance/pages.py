"""The Rankings page and its CSV file."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from benchyard.acceptance.ranking_schemas import RankingQuery
from benchyard.acceptance.service import rank_nodes
from benchyard.core.spreadsheet import to_csv
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.schemas import DEFAULT_PERCENT, Text
from benchyard.web.acceptance.charts import ranking_chart
from benchyard.web.auth import MAY_READ
from benchyard.web.comparing.pages import PageQuery, branch_options, render_page, run_options
from benchyard.web.context import Database
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import csv_download

router = APIRouter(dependencies=[MAY_READ])


class RankingPageQuery(RankingQuery, PageQuery):
    case: Text = ""


@router.get("/rankings")
def ranking_page(
    request: Request, session: Database, query: Annotated[RankingPageQuery, Query()]
) -> Response:
    inventory = Inventory(session)
    ranking = rank_nodes(session, inventory, query, prefers_slow=True)
    case = next((each for each in ranking.cases if each.key == query.case), None)
    in_service = inventory.members.keys() | {ranking.hardware_id}
    return render_page(
        request,
        "ranking",
        query,
        ranking=ranking,
        case=case,
        default_threshold=DEFAULT_PERCENT,
        classes=[(str(k), title) for k, title in inventory.class_titles.items() if k in in_service],
        runs=run_options(session, [query.run]),
        branches=branch_options(session),
        chart=ranking_chart(ranking, case, node_styles(session)),
    )


@router.get("/rankings/nodes.csv")
def ranking_csv(session: Database, query: Annotated[RankingQuery, Query()]) -> Response:
    ranking = rank_nodes(session, Inventory(session), query, prefers_slow=True)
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
    return csv_download("ranking", to_csv(rows))
