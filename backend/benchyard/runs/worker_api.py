"""The calls with which a node takes and returns its own work."""

from fastapi import APIRouter, Request, Response

from benchyard.access.guard import CallingNode
from benchyard.core.protocol import Assignment, Attempt, Renewal, Renewed, Report
from benchyard.nodes.api import Holder
from benchyard.nodes.membership import held_node
from benchyard.runs import lifecycle
from benchyard.web.bodies import QuickJsonRoute
from benchyard.web.context import Config, Database, Id, WakeNodes

router = APIRouter(prefix="/worker", tags=["worker"], route_class=QuickJsonRoute)
# The largest job, 10,000 repeats in each of 20 processes, reports about 28 MB.
MAX_REPORT_BYTES = 64_000_000
_MAX_ATTEMPT_BYTES = 16_000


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
    node_id: CallingNode, job_id: Id, attempt: Attempt, session: Database, wake_nodes: WakeNodes
) -> None:
    lifecycle.release(session, job_id, node_id, attempt.attempt_token)
    wake_nodes()


@router.post("/jobs/{job_id}/report", status_code=204, max_body_size=MAX_REPORT_BYTES)
def report(node_id: CallingNode, job_id: Id, report: Report, session: Database) -> None:
    lifecycle.report(session, job_id, node_id, report)
