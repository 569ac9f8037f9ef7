from typing import Annotated

from fastapi import APIRouter, Depends

from benchyard.alerts import changes, queries, triage
from benchyard.alerts.queries import AlertFilter
from benchyard.alerts.schemas import AlertDetail, AlertView, AnalysisView, ChangeView
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging

Filtering = Annotated[AlertFilter, Depends()]
router = APIRouter(tags=["alerts"])


@router.get("/alerts", dependencies=[MAY_READ])
def list_alerts(session: Database, wanted: Filtering, window: Paging) -> Page[AlertView]:
    """List alerts, newest first. The state `open` means suspected, confirmed or acknowledged.

    Without `kind`, it lists regressions and node alerts.
    """
    return queries.list_alerts(session, wanted, window)


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def read_alert(alert_id: Id, session: Database) -> AlertDetail:
    """Read an alert, with its largest changes, its cause and its notes."""
    return queries.alert_detail(session, alert_id)


@router.get("/alerts/{alert_id}/changes", dependencies=[MAY_READ])
def list_changes(alert_id: Id, session: Database, window: Paging) -> Page[ChangeView]:
    """List all changes of an alert. It has one for each series that it affected."""
    return queries.list_changes(session, alert_id, window)


@router.patch("/alerts/{alert_id}")
def triage_alert(
    alert_id: Id, request: triage.TriageRequest, token: Submitter, session: Database
) -> AlertDetail:
    """Acknowledge, close or reopen an alert, or add a note."""
    triage.triage(session, alert_id, request, token)
    return queries.alert_detail(session, alert_id)


@router.get("/series/{series_id}/analysis", dependencies=[MAY_READ])
def read_analysis(series_id: Id, session: Database) -> AnalysisView:
    """Read a series' steady levels, the steps between them, and its environment changes."""
    return changes.analysis_view(session, series_id)
