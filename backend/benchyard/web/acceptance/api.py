from typing import Annotated

from fastapi import APIRouter, Query

from benchyard.acceptance import service
from benchyard.acceptance.ranking_schemas import Ranking, RankingQuery
from benchyard.core.projects import ProjectField
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["comparisons"])


class StrictRankingQuery(RankingQuery, extra="forbid"):
    project: ProjectField = None


@router.get("/rankings", dependencies=[MAY_READ])
def rank_nodes(session: Database, query: Annotated[StrictRankingQuery, Query()]) -> Ranking:
    """Rank the nodes of a hardware class against its median, and flag the slow ones.

    Without `hardware`, every class is judged.
    """
    return service.rank_nodes(session, Inventory(session), query)
