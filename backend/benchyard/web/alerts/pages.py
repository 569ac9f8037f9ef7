from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from benchyard.alerts import queries, triage
from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput
from benchyard.jobs.repos.views import repo_run
from benchyard.web.alerts.api import Filtering
from benchyard.web.alerts.charts import RESULTS_ON_EACH_SIDE, step_chart
from benchyard.web.alerts.sparklines import alert_sparklines, change_sparklines
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import Units, render

router = APIRouter()
_SERIES_AT_FIRST, _MAX_SERIES = 20, 100
Listed = Annotated[int, Query(ge=1, le=_MAX_SERIES)]


@router.get("/alerts", dependencies=[MAY_READ])
def alerts_page(request: Request, session: Database, wanted: Filtering, window: Paging) -> Response:
    if not request.query_params.keys() & {"state", "kind", "series_id"}:
        wanted = queries.AlertFilter("open")
    page = queries.list_alerts(session, wanted, window)
    is_whole_list = not (page.next or window.cursor)
    return render(
        request,
        "alerts.html",
        page=page,
        wanted=wanted,
        total=len(page.items) if is_whole_list else queries.count_alerts(session, wanted),
        sparklines=alert_sparklines(session, page.items),
    )


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def alert_page(
    form: BlankForm,
    alert_id: Id,
    session: Database,
    units: Units = "MB",
    change: RowId | None = None,
    listed: Listed = _SERIES_AT_FIRST,
) -> Response:
    """It lists the `listed` largest changes, and charts `change` or else the largest."""
    alert = queries.alert_detail(session, alert_id, listed)
    if change and all(each.id != change for each in alert.changes):  # Others have become larger.
        alert = queries.alert_detail(session, alert_id, _MAX_SERIES)
    shown = next((each for each in alert.changes if each.id == change), alert.largest)
    run_id = alert.control.bisection_id if alert.control and alert.control.finding else None
    return form.render(
        "alert.html",
        alert=alert,
        shown=shown,
        chart=step_chart(session, shown, units),
        results_on_each_side=RESULTS_ON_EACH_SIDE,
        sparklines=change_sparklines(session, alert.changes, units) if alert.changes[1:] else {},
        max_listed=_MAX_SERIES,
        search=repo_run(session, run_id) if run_id else None,
        node_styles=node_styles(session),
        units=units,
    )


@router.post("/alerts/{alert_id}")
def triage_alert(form: PostedForm, alert_id: Id, token: Submitter, session: Database) -> Response:
    try:
        given = {"state": form.entries.get("state"), "note": form.entries.get("note", "")}
        triage.triage(session, alert_id, validated(triage.TriageRequest, **given), token)
    except BadInput as error:
        return alert_page(form.refused(error, "note"), alert_id, session)
    return redirect(f"/alerts/{alert_id}")
