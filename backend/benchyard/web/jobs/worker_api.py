"""The routes with which a worker claims a job, renews its lease and reports its results."""

import logging

from fastapi import APIRouter, Request, Response

from benchyard.core.moments import is_plausible, now
from benchyard.core.protocol import Assignment, Attempt, Renewal, Renewed, Report
from benchyard.jobs import lifecycle
from benchyard.jobs.registration import held_node
from benchyard.web.auth import CallingNode
from benchyard.web.context import Config, Database, Id
from benchyard.web.fast_json import QuickJsonRoute
from benchyard.web.fleet.api import Holder

log = logging.getLogger(__name__)

router = APIRouter(prefix="/worker", tags=["worker"], route_class=QuickJsonRoute)
# The largest job, 10,000 repeats in each of 20 processes, reports about 28 MB.
MAX_REPORT_BYTES = 64_000_000
_MAX_ATTEMPT_BYTES = 16_000
_CLOCK_WAS_RESET_BEFORE = 2001


@router.post("/claim", response_model=Assignment, responses={204: {"description": "Nothing waits"}})
def claim(
    node_id: CallingNode, holder: Holder, session: Database, settings: Config
) -> Assignment | Response:
    node = held_node(session, node_id, holder)
    return lifecycle.claim(session, node, settings) or Response(status_code=204)


@router.post("/jobs/{job_id}/renew", max_body_size=_MAX_ATTEMPT_BYTES)
def renew(
    node_id: CallingNode, job_id: Id, renewal: Renewal, session: Database, request: Request
) -> Renewed:
    return Renewed(proceed=request.app.state.leases.renew(session, job_id, node_id, renewal))


@router.post("/jobs/{job_id}/release", status_code=204, max_body_size=_MAX_ATTEMPT_BYTES)
def release(
    node_id: CallingNode,
    job_id: Id,
    attempt: Attempt,
    session: Database,
) -> None:
    lifecycle.release(session, job_id, node_id, attempt.attempt_token)


@router.post("/jobs/{job_id}/report", status_code=204, max_body_size=MAX_REPORT_BYTES)
def report(node_id: CallingNode, job_id: Id, report: Report, session: Database) -> None:
    moment = report.outcome.measured_at
    # A wrong clock on the node must neither lose the result nor put it at an end of its history.
    if not is_plausible(moment) or moment.year < _CLOCK_WAS_RESET_BEFORE:
        log.warning("job %d: its node's clock says %s, so the server's is used", job_id, moment)
        report.outcome.measured_at = now()
    lifecycle.report(session, job_id, node_id, report)
