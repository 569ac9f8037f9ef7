from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy.orm import Session

from benchyard.checks import service
from benchyard.checks.schemas import Check, CheckOptions, Measuring
from benchyard.core.projects import ProjectField
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import Database, Id

router = APIRouter(tags=["comparisons"])


# A misspelt option is refused, since ignoring it could change a verdict.
class StrictQuery(CheckOptions, extra="forbid"):
    project: ProjectField = None


class CheckReply(Check):
    markdown: str


def _reply(session: Session, check: Check) -> CheckReply:
    check, markdown = service.with_markdown(session, check)
    return CheckReply(**dict(check), markdown=markdown)


@router.get("/checks/{run_id}", dependencies=[MAY_READ])
def check_run(run_id: Id, session: Database, query: Annotated[StrictQuery, Query()]) -> CheckReply:
    """Check whether a run got slower. A failed, invalid or missing job never passes."""
    check = service.check_run(session, run_id, query)
    return _reply(session, check)


@router.post("/checks/{run_id}/measure")
def measure_for_check(
    run_id: Id,
    token: Submitter,
    session: Database,
    query: Annotated[StrictQuery, Query()],
    measuring: Measuring | None = None,
) -> CheckReply:
    """Queue the pair or the reruns that would decide an inconclusive check, unless they exist.

    Wait for the runs in `measuring_run_ids`, and then get the check again.
    """
    check = service.measure_doubts(session, run_id, query, measuring or Measuring(), token)
    return _reply(session, check)
