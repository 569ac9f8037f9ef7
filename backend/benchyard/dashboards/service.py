"""Creates, changes and deletes dashboards."""

from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Conflict, NotFound, quote
from benchyard.core.moments import now
from benchyard.core.text import as_label
from benchyard.dashboards.addresses import PAGE_NAMES, ChartAddress, parse_address
from benchyard.dashboards.queries import list_dashboards
from benchyard.dashboards.schemas import (
    MAX_CHARTS,
    MAX_DASHBOARDS,
    ChartRequest,
    ChartUpdate,
    DashboardRequest,
)
from benchyard.db.locks import lock_until_commit
from benchyard.db.rows import fetch
from benchyard.db.scope import project_id_of, project_of
from benchyard.db.tables.dashboards import Dashboard, SavedChart
from benchyard.results.monitoring import series_info
from benchyard.results.series import current_ids


def create_dashboard(session: Session, request: DashboardRequest, author: str) -> int:
    """Returns the new dashboard's id."""
    _lock(session)
    if len(list_dashboards(session)) >= MAX_DASHBOARDS:
        raise Conflict(f"A project can have at most {MAX_DASHBOARDS} dashboards. Delete one first.")
    _require_free(session, request.name)
    dashboard = Dashboard(project_id=project_id_of(session), name=request.name)
    for chart in request.charts:
        _append(session, dashboard, chart)
    _save(session, dashboard, author)
    return dashboard.id


def rename_dashboard(session: Session, dashboard_id: int, name: str, author: str) -> None:
    dashboard = _locked(session, dashboard_id)
    if name.casefold() != dashboard.name.casefold():
        _require_free(session, name)
    dashboard.name = name
    _save(session, dashboard, author)


def delete_dashboard(session: Session, dashboard_id: int) -> None:
    session.delete(_locked(session, dashboard_id))


def add_chart(session: Session, dashboard_id: int, request: ChartRequest, author: str) -> None:
    """Adds it at the end. A chart that the dashboard has under that title is not added again."""
    dashboard = _locked(session, dashboard_id)
    _append(session, dashboard, request)
    _save(session, dashboard, author)


def update_chart(
    session: Session, dashboard_id: int, chart_id: int, request: ChartUpdate, author: str
) -> None:
    dashboard = _locked(session, dashboard_id)
    chart = _chart_of(dashboard, chart_id)
    chart.title = request.title or chart.title
    if request.position:
        others = [each for each in dashboard.charts if each is not chart]
        before = request.position - 1
        dashboard.charts = [*others[:before], chart, *others[before:]]
    _save(session, dashboard, author)


def remove_chart(session: Session, dashboard_id: int, chart_id: int, author: str) -> None:
    dashboard = _locked(session, dashboard_id)
    dashboard.charts.remove(_chart_of(dashboard, chart_id))
    _save(session, dashboard, author)


def checked_address(session: Session, text: str) -> ChartAddress:
    """Refuses an address that is not that of a chart in the session's project."""
    address, project = parse_address(text), project_of(session).name
    if others := address.projects - {project.lower()}:
        problem = f"is in the project {quote(min(others))}, but the dashboard is in {project}"
        raise BadInput.at("address", problem)
    for series_id in address.series_ids:
        try:
            current_ids(session, [series_id])
        except NotFound:
            raise BadInput.at("address", f"the project has no series {series_id}") from None
    return address


def default_title(session: Session, address: ChartAddress) -> str:
    if len(address.series_ids) != 1:
        return PAGE_NAMES[address.page]
    series = series_info(session, address.series_ids[0])
    return as_label(f"{series.title} on {series.where}")


def _lock(session: Session) -> None:
    """Two requests at once could otherwise take one name, or pass a limit together."""
    lock_until_commit(session, f"dashboards of project {project_id_of(session)}")


def _locked(session: Session, dashboard_id: int) -> Dashboard:
    _lock(session)
    return fetch(session, Dashboard, dashboard_id)


def _require_free(session: Session, name: str) -> None:
    """Names that differ only in case count as the same name."""
    for other in list_dashboards(session):
        if other.name.casefold() == name.casefold():
            raise Conflict(
                f"A dashboard named {quote(other.name)} already exists. Choose another name."
            )


def _append(session: Session, dashboard: Dashboard, request: ChartRequest) -> None:
    address = checked_address(session, request.address)
    title = request.title or default_title(session, address)
    present = {(each.title, each.address, each.figure) for each in dashboard.charts}
    if (title, str(address), request.figure) in present:
        return
    if len(dashboard.charts) >= MAX_CHARTS:
        raise Conflict(
            f"A dashboard can have at most {MAX_CHARTS} charts. "
            "Remove one, or save this chart to another dashboard."
        )
    dashboard.charts.append(SavedChart(title=title, address=str(address), figure=request.figure))


def _chart_of(dashboard: Dashboard, chart_id: int) -> SavedChart:
    for chart in dashboard.charts:
        if chart.id == chart_id:
            return chart
    raise NotFound(f"The dashboard {quote(dashboard.name)} has no chart with the id {chart_id}.")


def _save(session: Session, dashboard: Dashboard, author: str) -> None:
    for position, chart in enumerate(dashboard.charts, 1):
        chart.position = position
    dashboard.changed_at, dashboard.changed_by = now(), author
    session.add(dashboard)
    session.flush()
