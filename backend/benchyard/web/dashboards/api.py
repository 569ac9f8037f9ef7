from fastapi import APIRouter

from benchyard.dashboards import queries, service
from benchyard.dashboards.schemas import (
    ChartRequest,
    ChartUpdate,
    DashboardRequest,
    DashboardSummary,
    DashboardUpdate,
    DashboardView,
)
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import Database, Id

router = APIRouter(prefix="/dashboards", tags=["dashboards"])


@router.get("", dependencies=[MAY_READ])
def list_dashboards(session: Database) -> Page[DashboardSummary]:
    """List all dashboards of the project, in the order of their names."""
    return Page(items=queries.list_dashboards(session))


@router.post("", status_code=201)
def create_dashboard(
    request: DashboardRequest, token: Submitter, session: Database
) -> DashboardView:
    """Create a dashboard, with or without charts. If its name is in use, the status is 409."""
    return queries.dashboard_view(session, service.create_dashboard(session, request, token.author))


@router.get("/{dashboard_id}", dependencies=[MAY_READ])
def read_dashboard(dashboard_id: Id, session: Database) -> DashboardView:
    """Read a dashboard with its charts, in the order in which they are shown."""
    return queries.dashboard_view(session, dashboard_id)


@router.patch("/{dashboard_id}")
def rename_dashboard(
    dashboard_id: Id, request: DashboardUpdate, token: Submitter, session: Database
) -> DashboardView:
    """Rename a dashboard. If the name is in use, the status is 409."""
    service.rename_dashboard(session, dashboard_id, request.name, token.author)
    return queries.dashboard_view(session, dashboard_id)


@router.delete("/{dashboard_id}", status_code=204, dependencies=[MAY_SUBMIT])
def delete_dashboard(dashboard_id: Id, session: Database) -> None:
    """Delete a dashboard. The results that its charts showed are kept."""
    service.delete_dashboard(session, dashboard_id)


@router.post("/{dashboard_id}/charts")
def add_chart(
    dashboard_id: Id, request: ChartRequest, token: Submitter, session: Database
) -> DashboardView:
    """Add a chart at the end of a dashboard. Sending the same chart again adds nothing."""
    service.add_chart(session, dashboard_id, request, token.author)
    return queries.dashboard_view(session, dashboard_id)


@router.patch("/{dashboard_id}/charts/{chart_id}")
def update_chart(
    dashboard_id: Id, chart_id: Id, request: ChartUpdate, token: Submitter, session: Database
) -> DashboardView:
    """Give a chart another title, or move it within its dashboard."""
    service.update_chart(session, dashboard_id, chart_id, request, token.author)
    return queries.dashboard_view(session, dashboard_id)


@router.delete("/{dashboard_id}/charts/{chart_id}", status_code=204)
def remove_chart(dashboard_id: Id, chart_id: Id, token: Submitter, session: Database) -> None:
    """Remove a chart from a dashboard."""
    service.remove_chart(session, dashboard_id, chart_id, token.author)
