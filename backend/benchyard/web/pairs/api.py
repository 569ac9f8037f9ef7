from fastapi import APIRouter, Response

from benchyard.db.paging import Page
from benchyard.jobs.schemas import RunSummary
from benchyard.pairs import service as pairs
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging

router = APIRouter(tags=["comparisons"])


@router.post("/pairs", status_code=202)
def submit_pair(
    request: pairs.PairRequest, token: Submitter, session: Database, response: Response
) -> pairs.Pair:
    """Run two cases alternately on one node. The pair's id is the id of its run."""
    run = pairs.submit_pair(session, request, token)
    response.headers["Location"] = f"{API_PREFIX}/pairs/{run.id}"
    return pairs.pair_view(session, run.id)


@router.get("/pairs", dependencies=[MAY_READ])
def list_pairs(session: Database, window: Paging) -> Page[RunSummary]:
    return pairs.list_pairs(session, window)


@router.get("/pairs/{run_id}", dependencies=[MAY_READ])
def read_pair(run_id: Id, session: Database) -> pairs.Pair:
    return pairs.pair_view(session, run_id)
