"""For supervisors, load balancers and Prometheus. These live outside the API's prefix."""

from typing import Literal

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from benchyard.accounts.access import Access
from benchyard.core.errors import Busy
from benchyard.db.scope import project_of
from benchyard.db.tables.projects import Project
from benchyard.db.write_health import is_nearly_full
from benchyard.web.admission.lanes import stalled_lanes
from benchyard.web.auth import MAY_READ, Caller, ProjectName
from benchyard.web.context import Config, Database
from benchyard.web.operations.metrics import metrics_of_projects

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    problems: list[str] | None = Field(None, exclude_if=lambda problems: not problems)


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health(status="ok")


async def _require_moving_lanes() -> None:
    if stalled := stalled_lanes():
        raise Busy(f"Requests are waiting too long in these queues: {', '.join(stalled)}.")


@router.get("/readyz", dependencies=[Depends(_require_moving_lanes)])
def readiness(request: Request, session: Database, settings: Config) -> Health:
    """Check the server's health.

    The reply is 503 while the server cannot read or write its database, or is overloaded. Its
    status is `degraded` if a background task is failing.
    """
    session.execute(sa.select(1))
    if fault := request.app.state.write_health.fault(session):
        raise Busy(f"{fault}, so nothing can be stored.")
    is_failing = request.app.state.tasks.is_failing
    problems = [f"Cannot {name}." for name, fails in is_failing.items() if fails]
    if is_nearly_full(settings.data):
        problems.append("The disk of the data folder is nearly full.")
    return Health(status="degraded" if problems else "ok", problems=problems or None)


@router.get(
    "/metrics",
    dependencies=[MAY_READ],
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
)
def metrics(
    request: Request,
    session: Database,
    caller: Caller,
    settings: Config,
    project: ProjectName = None,
) -> Response:
    """Read Prometheus metrics for the named project, or for all that the caller may read.

    The server's own figures, such as its requests, are included only if that covers every project.
    """
    access, state = Access(caller, settings.anonymous_read), request.app.state
    shown = [project_of(session)] if project else access.readable_projects(session)
    text = metrics_of_projects(session, [each.id for each in shown])
    if len(shown) == session.scalar(sa.select(sa.func.count(Project.id))):
        text = state.metrics.of_server(state.tasks.is_failing) + text
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
