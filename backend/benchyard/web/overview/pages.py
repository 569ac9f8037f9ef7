"""The overview page: the nodes, the open alerts, the runs and each class's speed."""

from fastapi import APIRouter, Request, Response

from benchyard.alerts.queries import open_alerts
from benchyard.compare.headlines import headlines
from benchyard.core.cases import digest
from benchyard.db.paging import Window
from benchyard.fleet.nodes import list_nodes
from benchyard.jobs import queries
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database
from benchyard.web.templates import Units, render

router = APIRouter(dependencies=[MAY_READ])
_RECENT_RUNS = Window(limit=8)


@router.get("/")
def overview_page(
    request: Request, session: Database, units: Units = "MB", seen: str = ""
) -> Response:
    nodes = [node for node in list_nodes(session) if node.state != "retired"]
    active = queries.unfinished_runs(session, _RECENT_RUNS.limit)
    # While nothing runs the page does not poll, since the server's machine may also be a node.
    version = digest([[run.model_dump(mode="json") for run in active]])[:12] if active else None
    if seen == version:
        return Response(status_code=204)
    recent = [run for run in queries.list_runs(session, _RECENT_RUNS).items if run.is_finished]
    return render(
        request,
        "overview.html",
        nodes=nodes,
        active=active,
        recent=recent,
        alerts=open_alerts(session),
        headlines=headlines(session),
        version=version,
        units=units,
    )
