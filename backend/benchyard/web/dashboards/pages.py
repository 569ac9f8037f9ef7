from fastapi import APIRouter, Request, Response
from pydantic import RootModel

from benchyard.alerts.queries import open_states_of_series
from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput, Conflict, NotFound
from benchyard.core.text import Label, as_label
from benchyard.dashboards import queries, service
from benchyard.dashboards.schemas import (
    ChartRequest,
    ChartUpdate,
    DashboardRequest,
)
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import Database, Id
from benchyard.web.forms import BlankForm, PostedForm, redirect, validated
from benchyard.web.templates import render

router = APIRouter(prefix="/dashboards")


class _Labels(RootModel[dict[str, Label]]):
    """The text fields of the form that edits a dashboard, by name."""


class _SaveToNew(ChartRequest):
    name: Label


class _SaveToExisting(ChartRequest):
    dashboard: RowId


@router.get("", dependencies=[MAY_READ])
def dashboards_page(request: Request, session: Database) -> Response:
    return render(request, "dashboards/list.html", dashboards=queries.list_dashboards(session))


@router.get("/add", dependencies=[MAY_SUBMIT])
def save_page(form: BlankForm, session: Database, address: str = "", title: str = "") -> Response:
    checked = service.checked_address(session, validated(ChartRequest, address=address).address)
    dashboards = queries.list_dashboards(session)
    latest = max(dashboards, key=lambda each: each.changed_at, default=None)
    defaults = {
        "title": as_label(title) or service.default_title(session, checked),
        "dashboard": str(latest.id) if latest else "",
    }
    return form.render("dashboards/add.html", defaults, address=checked, dashboards=dashboards)


@router.post("/add")
def save_chart(form: PostedForm, token: Submitter, session: Database) -> Response:
    address = form.entries.get("address", "")
    chart = {name: form.entries.get(name) or None for name in ("title", "figure")}
    try:
        if chosen := form.entries.get("dashboard"):
            existing = validated(_SaveToExisting, address=address, dashboard=chosen, **chart)
            service.add_chart(session, dashboard_id := existing.dashboard, existing, token.author)
        else:
            new = validated(_SaveToNew, address=address, name=form.entries.get("name", ""), **chart)
            request = DashboardRequest(name=new.name, charts=[new])
            dashboard_id = service.create_dashboard(session, request, token.author)
    except (BadInput, Conflict, NotFound) as error:
        return save_page(form.refused(error, "title", "name", "dashboard"), session, address)
    last = queries.dashboard_view(session, dashboard_id).charts[-1]
    return redirect(f"/dashboards/{dashboard_id}" + f"#chart-{last.id}" * (last.position > 1))


@router.get("/{dashboard_id}", dependencies=[MAY_READ])
def dashboard_page(request: Request, dashboard_id: Id, session: Database) -> Response:
    dashboard = queries.dashboard_view(session, dashboard_id)
    series_ids = {each for chart in dashboard.charts for each in chart.series_ids}
    alert_ids = {row.id for row in open_states_of_series(session, series_ids).values()}
    return render(request, "dashboards/show.html", dashboard=dashboard, alert_ids=sorted(alert_ids))


@router.get("/{dashboard_id}/edit", dependencies=[MAY_SUBMIT])
def edit_page(form: BlankForm, dashboard_id: Id, session: Database) -> Response:
    dashboard = queries.dashboard_view(session, dashboard_id)
    titles = {_title_field(chart.id): chart.title for chart in dashboard.charts}
    defaults = {"name": dashboard.name, **titles}
    return form.render("dashboards/edit.html", defaults, dashboard=dashboard)


def _title_field(chart_id: int) -> str:
    return f"title-{chart_id}"


@router.post("/{dashboard_id}/edit")
def edit_dashboard(
    form: PostedForm, dashboard_id: Id, token: Submitter, session: Database
) -> Response:
    """Every button saves the name and the titles, so moving a chart loses nothing that was typed.

    The button `move` has the value CHART:POSITION, and `remove` has a chart's id.
    """
    entries, author = form.entries, token.author
    charts = queries.dashboard_view(session, dashboard_id).charts
    titles = {_title_field(chart.id): chart.title for chart in charts}
    texts = {field: entries.get(field, saved) for field, saved in {"name": "", **titles}.items()}
    moved_id, _, position = entries.get("move", "").partition(":")
    try:
        labels = validated(_Labels, **texts).model_dump()
        move = validated(ChartUpdate, position=position or None)
        service.rename_dashboard(session, dashboard_id, labels["name"], author)
    except (BadInput, Conflict) as error:
        return edit_page(form.refused(error, *texts), dashboard_id, session)
    for chart in charts:
        update = ChartUpdate(title=labels[_title_field(chart.id)])
        if str(chart.id) == moved_id:
            update.position = move.position
        if str(chart.id) == entries.get("remove"):
            service.remove_chart(session, dashboard_id, chart.id, author)
        elif update.position or update.title != chart.title:
            service.update_chart(session, dashboard_id, chart.id, update, author)
    if moved_id:
        return redirect(f"/dashboards/{dashboard_id}/edit#title-{moved_id}")
    return redirect(f"/dashboards/{dashboard_id}" + "/edit" * ("remove" in entries))


@router.post("/{dashboard_id}/delete", dependencies=[MAY_SUBMIT])
def delete_dashboard(dashboard_id: Id, session: Database) -> Response:
    service.delete_dashboard(session, dashboard_id)
    return redirect("/dashboards")
