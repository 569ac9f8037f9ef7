from fastapi import APIRouter, Request, Response

from benchyard.alerts import queries, triage
from benchyard.core.errors import BadInput
from benchyard.jobs.repos.views import repo_run
from benchyard.web.alerts.api import Filtering
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import Units, render

router = APIRouter()


@router.get("/alerts", dependencies=[MAY_READ])
def alerts_page(request: Request, session: Database, wanted: Filtering, window: Paging) -> Response:
    if not request.query_params.keys() & {"state", "kind", "series_id"}:
        wanted = queries.AlertFilter("open")
    page = queries.list_alerts(session, wanted, window)
    return render(request, "alerts.html", page=page, wanted=wanted)


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def alert_page(form: BlankForm, alert_id: Id, session: Database, units: Units = "MB") -> Response:
    alert = queries.alert_detail(session, alert_id)
    run_id = alert.control.bisection_id if alert.control and alert.control.finding else None
    search = repo_run(session, run_id) if run_id else None
    styles = node_styles(session)
    return form.render("alert.html", alert=alert, search=search, node_styles=styles, units=units)


@router.post("/alerts/{alert_id}")
def triage_alert(form: PostedForm, alert_id: Id, token: Submitter, session: Database) -> Response:
    try:
        given = {"state": form.entries.get("state"), "note": form.entries.get("note", "")}
        triage.triage(session, alert_id, validated(triage.TriageRequest, **given), token)
    except BadInput as error:
        return alert_page(form.refused(error, "note"), alert_id, session)
    return redirect(f"/alerts/{alert_id}")
