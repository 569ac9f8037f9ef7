"""The overview page: what needs attention, the hardware, the main trends and the latest runs."""

from fastapi import APIRouter, Request, Response

from benchyard.alerts.queries import open_alerts
from benchyard.compare.headlines import headlines
from benchyard.core.cases import digest
from benchyard.fleet.nodes import list_nodes
from benchyard.jobs import queries
from benchyard.limits.roofline import RooflineQuery, roofline
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.alerts.sparklines import alert_sparklines
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database
from benchyard.web.overview import hardware
from benchyard.web.overview.attention import attention
from benchyard.web.overview.trends import main_trends
from benchyard.web.templates import Units, render

router = APIRouter(dependencies=[MAY_READ])
_RUNS_SHOWN = 6


@router.get("/")
def overview_page(
    request: Request, session: Database, units: Units = "MB", seen: str = ""
) -> Response:
    """The page polls with the `version` that it has `seen`."""
    nodes = [node for node in list_nodes(session) if node.state != "retired"]
    active, active_count = queries.unfinished_runs(session, _RUNS_SHOWN)
    recent = queries.finished_runs(session, _RUNS_SHOWN)
    alerts = open_alerts(session)
    shown = [each.model_dump(mode="json") for each in (*active, *recent, *alerts.items)]
    version = digest([shown, active_count, [(node.id, node.state) for node in nodes]])[:12]
    if seen == version:
        return Response(status_code=204)
    classes = headlines(session)
    # With one kind of hardware there is nothing to compare it with, except its own limits.
    limits = roofline(session, Inventory(session), RooflineQuery()) if len(classes) == 1 else None
    rates = hardware.describe_hardware(classes, units)
    cases = hardware.best_cases(limits) if limits else []
    return render(
        request,
        "overview.html",
        nodes=nodes,
        active=active,
        active_count=active_count,
        recent=recent,
        attention=attention(alerts, nodes, recent),
        alert_sparklines=alert_sparklines(session, alerts.items, units),
        headlines=classes if rates else [],
        hardware_sentence=rates or hardware.describe_measured(session),
        hardware_charts=hardware.hardware_charts(classes, units),
        limits=limits,
        limits_chart=hardware.limits_chart(cases) if cases else None,
        trends=main_trends(session, classes),
        version=version,
        units=units,
    )
