"""The API route of CI checks."""

from typing import Annotated

from fastapi import APIRouter, Query

from benchyard.checks import markdown as summaries
from benchyard.checks import service
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id

router = APIRouter(tags=["comparisons"])


# A misspelt option must not change a verdict in silence.
class ExactCheck(service.CheckOptions, extra="forbid"): ...


class CheckReply(service.Check):
    markdown: str


@router.get("/checks/{run_id}", dependencies=[MAY_READ])
def check_run(run_id: Id, session: Database, options: Annotated[ExactCheck, Query()]) -> CheckReply:
    """Whether a run got slower. A failed, invalid or missing job never passes."""
    check = service.check_run(session, run_id, options)
    return CheckReply(**dict(check), markdown=summaries.markdown(check))
