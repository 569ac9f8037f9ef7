from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from benchyard.acceptance import rankings
from benchyard.checks import markdown as summaries
from benchyard.checks import service
from benchyard.compare.schemas import Comparison
from benchyard.compare.selection import Selection
from benchyard.compare.service import Compared
from benchyard.db.paging import Page
from benchyard.jobs.views import RunSummary
from benchyard.limits import roofline, scaling
from benchyard.pairs import service as pairs
from benchyard.results.comparing.naming import Fleet
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging, WakeNodes

router = APIRouter(tags=["comparisons"])


# A misspelt option must not change a verdict in silence.
class ExactCheck(service.CheckOptions, extra="forbid"): ...


class ExactRanking(rankings.RankingQuery, extra="forbid"): ...


class PagedSelection(Selection, extra="forbid"):
    cursor: int = Field(0, ge=0, le=10**9, description="A page's `next`.")
    limit: int = Field(100, ge=1, le=10_000)


class CheckReply(service.Check):
    markdown: str


@router.get("/comparisons", dependencies=[MAY_READ])
def compare(session: Database, query: Annotated[PagedSelection, Query()]) -> Comparison:
    """Hardware classes, nodes, backends or runs against a baseline. Sorting covers all pages."""
    return Compared(session, Fleet(session), query).comparison(query.cursor, query.limit)


@router.get("/checks/{run_id}", dependencies=[MAY_READ])
def check_run(run_id: Id, session: Database, options: Annotated[ExactCheck, Query()]) -> CheckReply:
    """Whether a run got slower. A failed, invalid or missing job never passes."""
    check = service.check_run(session, run_id, options)
    return CheckReply(**dict(check), markdown=summaries.markdown(check))


@router.post("/pairs", status_code=202)
def submit_pair(
    request: pairs.PairRequest,
    token: Submitter,
    session: Database,
    wake_nodes: WakeNodes,
    response: Response,
) -> pairs.Pair:
    """Two cases take turns on one node. The pair has the id of its run."""
    run = pairs.submit_pair(session, request, token)
    wake_nodes()
    response.headers["Location"] = f"{API_PREFIX}/pairs/{run.id}"
    return pairs.pair_view(session, run.id)


@router.get("/pairs", dependencies=[MAY_READ])
def list_pairs(session: Database, window: Paging) -> Page[RunSummary]:
    return pairs.list_pairs(session, window)


@router.get("/pairs/{run_id}", dependencies=[MAY_READ])
def read_pair(run_id: Id, session: Database) -> pairs.Pair:
    return pairs.pair_view(session, run_id)


@router.get("/rankings", dependencies=[MAY_READ])
def rank_nodes(session: Database, query: Annotated[ExactRanking, Query()]) -> rankings.Ranking:
    """The nodes of a hardware class against its median, with the slow ones flagged."""
    return rankings.rank_nodes(session, Fleet(session), query)


@router.get("/scaling", dependencies=[MAY_READ])
def read_scaling(
    session: Database, query: Annotated[scaling.ScalingQuery, Query()]
) -> scaling.Scaling:
    """A rate against a swept parameter."""
    return scaling.scaling(session, Fleet(session), query)


@router.get("/roofline", dependencies=[MAY_READ])
def read_roofline(
    session: Database, query: Annotated[roofline.RooflineQuery, Query()]
) -> roofline.Roofline:
    """A node's measured limits, and each case's share of them."""
    return roofline.roofline(session, Fleet(session), query)
