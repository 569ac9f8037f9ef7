from fastapi import APIRouter, Response

from benchyard.db.paging import Page
from benchyard.jobs import estimates, submission
from benchyard.jobs.requests import PairRequest
from benchyard.jobs.schemas import RunSummary
from benchyard.pairs import service as pairs
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging
from benchyard.web.jobs.api import IdempotencyKey

router = APIRouter(tags=["comparisons"])


@router.post("/pairs", status_code=202)
def submit_pair(
    request: PairRequest,
    token: Submitter,
    session: Database,
    response: Response,
    key: IdempotencyKey = None,
) -> pairs.Pair:
    """Queue one job that measures two sides in turn on one device. Its run's id is the pair's."""
    run = submission.submit_pair(session, request, token, key)
    response.headers["Location"] = f"{API_PREFIX}/pairs/{run.id}"
    return pairs.pair_view(session, run.id)


@router.post("/pairs/estimate", dependencies=[MAY_SUBMIT])
def estimate_pair(request: PairRequest, session: Database) -> estimates.Estimate:
    """Check a pair and estimate its time. Nothing is queued."""
    return estimates.estimate_pair(session, request)


@router.get("/pairs", dependencies=[MAY_READ])
def list_pairs(session: Database, window: Paging) -> Page[RunSummary]:
    return pairs.list_pairs(session, window)


@router.get("/pairs/{run_id}", dependencies=[MAY_READ])
def read_pair(run_id: Id, session: Database) -> pairs.Pair:
    """To follow a pair cheaply, poll its run's summary, and read this when `progress` changes."""
    return pairs.pair_view(session, run_id)
