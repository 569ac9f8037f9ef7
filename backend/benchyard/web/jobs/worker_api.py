"""The routes with which a worker joins, claims a job, renews its lease and reports results."""

import logging
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response

from benchyard.core import protocol
from benchyard.core.moments import is_plausible, now
from benchyard.core.text import Label
from benchyard.jobs import lifecycle, registration
from benchyard.jobs.routing import has_work
from benchyard.web.auth import MAY_JOIN, CallingNode
from benchyard.web.context import Config, Database, Id
from benchyard.web.fast_json import QuickJsonRoute

log = logging.getLogger(__name__)

router = APIRouter(prefix="/worker", tags=["worker"], route_class=QuickJsonRoute)
Holder = Annotated[Label, Header(alias=protocol.HOLDER_HEADER)]  # The worker process's id.
# The largest job, 10,000 repeats in each of 20 processes, reports about 28 MB.
MAX_REPORT_BYTES = 64_000_000
_MAX_ATTEMPT_BYTES = 16_000
_CLOCK_WAS_RESET_BEFORE = 2001
_NO_JOB: dict[int | str, Any] = {204: {"description": "No job is waiting for this node"}}


@router.post("/join", dependencies=[MAY_JOIN])
def join(request: protocol.JoinRequest, holder: Holder, session: Database) -> protocol.Joined:
    """Exchange a join token for a token of the node's own."""
    return registration.join(session, request, holder)


@router.put("")
def register(
    node_id: CallingNode,
    holder: Holder,
    profile: protocol.NodeProfile,
    session: Database,
    settings: Config,
    request: Request,
) -> protocol.Registered:
    """Report a node's hardware and software. A worker repeats this call as its heartbeat."""
    node = registration.register(session, node_id, holder, profile, settings.lease_seconds)
    return protocol.Registered(
        lease_seconds=settings.lease_seconds,
        has_work=has_work(session, node),
        broker_url=request.app.state.broker_logins.url_for(request.state.caller),
    )


@router.delete("", status_code=204)
def sign_off(node_id: CallingNode, holder: Holder, session: Database) -> None:
    """Mark the node as offline, when its worker stops."""
    registration.sign_off(session, node_id, holder)


@router.post("/claim", response_model=protocol.Assignment, responses=_NO_JOB)
def claim(
    node_id: CallingNode, holder: Holder, session: Database, settings: Config
) -> protocol.Assignment | Response:
    """Take the next job that is waiting for this node, if there is one."""
    node = registration.held_node(session, node_id, holder)
    return lifecycle.claim(session, node, settings) or Response(status_code=204)


@router.post("/jobs/{job_id}/renew", max_body_size=protocol.MAX_RENEWAL_BYTES)
def renew(
    node_id: CallingNode, job_id: Id, renewal: protocol.Renewal, session: Database, request: Request
) -> protocol.Renewed:
    """Report that a job is still running, and learn whether to go on with it."""
    is_held = request.app.state.leases.renew(session, job_id, node_id, renewal)
    return protocol.Renewed(proceed=is_held)


@router.post("/jobs/{job_id}/release", status_code=204, max_body_size=_MAX_ATTEMPT_BYTES)
def release(node_id: CallingNode, job_id: Id, attempt: protocol.Attempt, session: Database) -> None:
    """Hand back an unfinished job, so that it is queued again."""
    lifecycle.release(session, job_id, node_id, attempt.attempt_token)


@router.post("/jobs/{job_id}/report", status_code=204, max_body_size=MAX_REPORT_BYTES)
def report(node_id: CallingNode, job_id: Id, report: protocol.Report, session: Database) -> None:
    """Report a job's results, or its failure."""
    moment = report.outcome.measured_at
    # A wrong clock on the node must neither lose the result nor put it at an end of its history.
    if not is_plausible(moment) or moment.year < _CLOCK_WAS_RESET_BEFORE:
        log.warning("job %d: its node's clock says %s, so the server's is used", job_id, moment)
        report.outcome.measured_at = now()
    lifecycle.report(session, job_id, node_id, report)
