"""Reads alerts for the API and the pages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.alerts.changes import change_views
from benchyard.alerts.outlook import broad_slowdown, what_will_decide
from benchyard.alerts.schemas import AlertDetail, AlertView, ChangeView, Kind, NodeShare
from benchyard.alerts.states import OPEN, STATE, State
from benchyard.alerts.summary import alert_summary, alert_title
from benchyard.core.bodies import RowId
from benchyard.core.errors import NotFound
from benchyard.core.triage import TriageNote, Verdict
from benchyard.db.paging import Page, Window
from benchyard.db.scope import in_project, is_in_scope
from benchyard.db.tables.alerts import Alert, Analysis, Change, Note
from benchyard.db.tables.fleet import Node
from benchyard.results.monitoring import SERIES

_MAX_CHANGES_SHOWN = 200
_BY_SEVERITY: tuple[Verdict, ...] = ("confirmed", "suspected", "recovered", "noise")


@dataclass(frozen=True)
class AlertFilter:
    state: Literal["open", "all"] | State = "all"
    kind: Kind | None = None  # None means both regressions and node alerts.
    series_id: RowId | None = None


def _largest_first(table: Any) -> tuple[Any, ...]:
    ranks = {verdict: rank for rank, verdict in enumerate(_BY_SEVERITY)}
    is_paired = sa.case((table.control == "pair_slower", 0), else_=1)
    return sa.case(ranks, value=table.verdict), is_paired, table.size.desc(), table.id


@cache
def _largest_change_id() -> sa.ScalarSelect[int]:
    own = aliased(Change)
    query = sa.select(own.id).where(own.alert_id == Alert.id).order_by(*_largest_first(own))
    return query.limit(1).scalar_subquery()


def _matching(session: Session, wanted: AlertFilter) -> sa.Select[Alert]:
    query = sa.select(Alert).filter_by(is_worse=wanted.kind != "improvement")
    if wanted.kind:
        query = query.filter_by(is_node=wanted.kind == "node")
    query = query.where(in_project(session, Alert))
    if wanted.state == "all":
        query = query.where(STATE.is_not(None))
    else:
        query = query.where(STATE.in_(OPEN if wanted.state == "open" else [wanted.state]))
    if wanted.series_id:
        of_series = sa.select(Change.alert_id).filter_by(series_id=wanted.series_id)
        query = query.where(Alert.id.in_(of_series))
    return query


def list_alerts(session: Session, wanted: AlertFilter, window: Window) -> Page[AlertView]:
    query = _matching(session, wanted)
    return window.newest_first(session, query, Alert.id, lambda rows: _views(session, rows))


def count_alerts(session: Session, wanted: AlertFilter) -> int:
    counting = _matching(session, wanted).with_only_columns(sa.func.count(Alert.id))
    return session.scalars(counting).one()


def open_alerts(session: Session, limit: int = 10) -> Page[AlertView]:
    """The newest regressions and node alerts that are suspected, confirmed or acknowledged."""
    return list_alerts(session, AlertFilter("open"), Window(limit=limit))


def states_of(session: Session, alert_ids: Collection[int]) -> dict[int, State]:
    rows = session.execute(sa.select(Alert.id, STATE).where(Alert.id.in_(alert_ids)))
    return {alert_id: state for alert_id, state in rows if state}


def open_states_of_series(session: Session, series_ids: Collection[int]) -> dict[int, Any]:
    """The id, state and first slow result of the latest open alert of each series."""
    step = (Change.series_id, Change.first_result_id)
    query = sa.select(*step, Alert.id, STATE.label("state")).join(Alert)
    is_slow = Change.is_worse & Change.verdict.in_(("suspected", "confirmed"))
    query = query.where(Change.series_id.in_(series_ids), is_slow, STATE.in_(OPEN))
    return {row.series_id: row for row in session.execute(query.order_by(Alert.id))}


def _views(session: Session, alerts: Sequence[Alert]) -> list[AlertView]:
    ids = [alert.id for alert in alerts]
    states = states_of(session, ids)
    counts = {alert_id: dict.fromkeys(_BY_SEVERITY, 0) for alert_id in ids}
    by_verdict = (Change.alert_id, Change.verdict)
    counting = sa.select(*by_verdict, sa.func.count()).where(Change.alert_id.in_(ids))
    for alert_id, verdict, count in session.execute(counting.group_by(*by_verdict)):
        counts[alert_id][verdict] = count
    firsts = sa.select(_largest_change_id()).where(Alert.id.in_(ids))
    changes = session.scalars(sa.select(Change).where(Change.id.in_(firsts))).all()
    largest = {view.alert_id: view for view in change_views(session, changes)}
    return [
        AlertView(
            id=alert.id,
            kind=largest[alert.id].kind,
            state=states[alert.id],
            decision=alert.decision,
            title=alert_title(largest[alert.id], counts[alert.id]),
            created_at=alert.created_at,
            announced_at=alert.announced_at,
            counts=counts[alert.id],
            largest=largest[alert.id],
            commits=largest[alert.id].commits,
            control=largest[alert.id].control,
        )
        for alert in alerts
        if alert.id in states and alert.id in largest
    ]


def alert_view(session: Session, alert_id: int) -> AlertView:
    """If another alert has taken over all of this one's changes, that one is returned."""
    alert = session.get(Alert, alert_id, populate_existing=True)
    if alert and alert.successor_id:
        alert = session.get(Alert, alert.successor_id, populate_existing=True)
    if views := _views(session, [alert] if alert and is_in_scope(session, alert) else []):
        return views[0]
    raise NotFound(f"There is no alert {alert_id}.")


def alert_detail(
    session: Session, alert_id: int, max_changes: int = _MAX_CHANGES_SHOWN
) -> AlertDetail:
    view = alert_view(session, alert_id)
    alert_id = view.id
    query = sa.select(Change).where(Change.alert_id == alert_id).order_by(*_largest_first(Change))
    rows = session.scalars(query.limit(max_changes)).all()
    changes = change_views(session, rows, with_siblings=True)
    notes = sa.select(Note.author, Note.written_at, Note.state, Note.text).order_by(Note.id)
    notes = notes.filter_by(alert_id=alert_id)
    control = changes[0].control
    is_in_doubt = view.state in OPEN and control and control.evidence == "uncontrolled"
    return AlertDetail(
        **dict(view) | {"largest": changes[0]},
        summary=alert_summary(view),
        caution=broad_slowdown(session, changes[0]) if is_in_doubt else None,
        changes=changes,
        outlook=what_will_decide(session, changes[0]) if view.state == "suspected" else None,
        notes=[TriageNote(**row._asdict()) for row in session.execute(notes)],
        nodes=_moved_by_node(session, session.get_one(Alert, alert_id)),
    )


def alert_as_confirmed(session: Session, alert_id: int) -> AlertDetail:
    """The alert with each change's `first_step` as its size, which later results do not alter."""
    alert = alert_detail(session, alert_id)
    for change in alert.changes:
        change.step = change.first_step or change.step
    alert.changes.sort(
        key=lambda c: (_BY_SEVERITY.index(c.verdict), not _is_paired(c), -c.step.size)
    )
    alert.largest = alert.changes[0]
    alert.commits, alert.control = alert.largest.commits, alert.largest.control
    alert.title = alert_title(alert.largest, alert.counts)
    alert.summary = alert_summary(alert)
    return alert


def _is_paired(change: ChangeView) -> bool:
    return bool(change.control and change.control.evidence == "pair_slower")


def _moved_by_node(session: Session, alert: Alert) -> list[NodeShare]:
    its_series = sa.select(Change.series_id).where(Change.alert_id == alert.id)
    has_moved = SERIES.c.id.in_(its_series.where(Change.verdict != "noise"))
    moved, measured = sa.func.count().filter(has_moved), sa.func.count()
    query = (
        sa.select(Node.id.label("node_id"), Node.hostname)
        .add_columns(moved.label("moved"), measured.label("measured"))
        .join_from(SERIES, Node)
        .join(Analysis)
        .where(Node.id.in_(sa.select(SERIES.c.node_id).where(has_moved).correlate(None)))
        .where(SERIES.c.project_id == alert.project_id)
        .where(has_moved | (Analysis.last_measured_at > alert.began_after))
        .group_by(Node.id, Node.hostname)
        .order_by(Node.hostname)
    )
    return [NodeShare(**row._asdict()) for row in session.execute(query)]


def list_changes(session: Session, alert_id: int, window: Window) -> Page[ChangeView]:
    query = sa.select(Change).where(Change.alert_id == alert_view(session, alert_id).id)
    return window.newest_first(
        session, query, Change.id, lambda rows: change_views(session, rows, with_siblings=True)
    )
