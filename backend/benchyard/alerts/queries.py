"""Lists alerts, and reads one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session, aliased

from benchyard.alerts.changes import CHANGES, change_views, explained_views
from benchyard.alerts.outlook import outlook
from benchyard.alerts.schemas import AlertDetail, AlertView, ChangeView, Kind, NodeShare, NoteView
from benchyard.alerts.states import OPEN, STATE, State
from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import NotFound
from benchyard.core.triage import Verdict
from benchyard.db.paging import Page, Window
from benchyard.db.tables.alerts import Alert, Analysis, Change, Note
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.results import Series

MOST_CHANGES_SHOWN = 200
_GRAVEST_FIRST: tuple[Verdict, ...] = ("confirmed", "suspected", "recovered", "noise")


@dataclass(frozen=True)
class AlertFilter:
    state: Literal["open", "all"] | State = "all"
    kind: Kind = "regression"
    series_id: Annotated[int | None, Field(ge=1, le=LARGEST_ID)] = None


def _largest_first(table: Any) -> tuple[Any, ...]:
    ranks = {verdict: rank for rank, verdict in enumerate(_GRAVEST_FIRST)}
    return sa.case(ranks, value=table.verdict), table.size.desc(), table.id


def list_alerts(session: Session, wanted: AlertFilter, window: Window) -> Page[AlertView]:
    query = sa.select(Alert).filter_by(is_worse=wanted.kind == "regression")
    if wanted.state == "all":
        query = query.where(STATE.is_not(None))
    else:
        query = query.where(STATE.in_(OPEN if wanted.state == "open" else [wanted.state]))
    if wanted.series_id:
        its = sa.select(Change.alert_id).filter_by(series_id=wanted.series_id)
        query = query.where(Alert.id.in_(its))
    return window.newest_first(session, query, Alert.id, lambda rows: _views(session, rows))


def open_alerts(session: Session, limit: int = 10) -> Page[AlertView]:
    """The newest regressions that are suspected, confirmed or acknowledged."""
    return list_alerts(session, AlertFilter("open"), Window(limit=limit))


def states_of(session: Session, alert_ids: Collection[int]) -> dict[int, State]:
    rows = session.execute(sa.select(Alert.id, STATE).where(Alert.id.in_(alert_ids)))
    return {alert_id: state for alert_id, state in rows if state}


def open_states_of_series(session: Session, series_ids: Collection[int]) -> dict[int, Any]:
    """For those that have one, the id and state of the latest open alert."""
    query = (
        sa.select(Change.series_id, Alert.id, STATE.label("state")).join(Alert).order_by(Alert.id)
    )
    is_slow = Change.is_worse & Change.verdict.in_(("suspected", "confirmed"))
    rows = session.execute(query.where(Change.series_id.in_(series_ids), is_slow, STATE.in_(OPEN)))
    return {row.series_id: row for row in rows}


def _views(session: Session, alerts: Sequence[Alert]) -> list[AlertView]:
    ids = [alert.id for alert in alerts]
    states = states_of(session, ids)
    counts: defaultdict[int, dict[Verdict, int]] = defaultdict(
        lambda: dict.fromkeys(_GRAVEST_FIRST, 0)
    )
    by_verdict = (Change.alert_id, Change.verdict)
    counting = sa.select(*by_verdict, sa.func.count()).where(Change.alert_id.in_(ids))
    for alert_id, verdict, count in session.execute(counting.group_by(*by_verdict)):
        counts[alert_id][verdict] = count
    own = aliased(Change)
    first = sa.select(own.id).where(own.alert_id == Alert.id).order_by(*_largest_first(own))
    firsts = sa.select(first.limit(1).scalar_subquery()).where(Alert.id.in_(ids))
    changes = session.scalars(CHANGES.where(Change.id.in_(firsts))).all()
    largest = {view.alert_id: view for view in change_views(session, changes)}
    return [
        AlertView(
            id=alert.id,
            kind=largest[alert.id].kind,
            state=states[alert.id],
            decision=alert.decision,
            title=_title(largest[alert.id], counts[alert.id]),
            created_at=alert.created_at,
            announced_at=alert.announced_at,
            counts=counts[alert.id],
            largest=largest[alert.id],
        )
        for alert in alerts
        if alert.id in states and alert.id in largest
    ]


def _title(largest: ChangeView, counts: dict[Verdict, int]) -> str:
    title = f"{largest.series} on {largest.where}: {largest.step.describe(largest.metric)}"
    others = (sum(counts.values()) - counts["noise"] or counts["noise"]) - 1
    return f"{title}, and {others} more series" if others else title


def alert_view(session: Session, alert_id: int) -> AlertView:
    alert = session.get(Alert, alert_id, populate_existing=True)
    if views := _views(session, [alert] if alert else []):
        return views[0]
    raise NotFound(f"There is no alert {alert_id}.")


def alert_detail(session: Session, alert_id: int) -> AlertDetail:
    view = alert_view(session, alert_id)
    query = CHANGES.where(Change.alert_id == alert_id).order_by(*_largest_first(Change))
    changes = explained_views(session, session.scalars(query.limit(MOST_CHANGES_SHOWN)).all())
    notes = session.scalars(sa.select(Note).filter_by(alert_id=alert_id).order_by(Note.id))
    return AlertDetail(
        **dict(view) | {"largest": changes[0]},
        changes=changes,
        outlook=outlook(session, changes[0]) if view.state == "suspected" else None,
        notes=[NoteView.model_validate(note) for note in notes],
        nodes=_node_shares(session, session.get_one(Alert, alert_id)),
    )


def alert_as_confirmed(session: Session, alert_id: int) -> AlertDetail:
    """With each step's first size, which does not depend on how many results have come since."""
    alert = alert_detail(session, alert_id)
    for change in alert.changes:
        change.step = change.first_step or change.step
    alert.changes.sort(key=lambda c: (_GRAVEST_FIRST.index(c.verdict), -abs(c.step.change)))
    alert.largest = alert.changes[0]
    alert.title = _title(alert.largest, alert.counts)
    return alert


def _node_shares(session: Session, alert: Alert) -> list[NodeShare]:
    moved = sa.select(Change.series_id).where(
        Change.alert_id == alert.id, Change.verdict != "noise"
    )
    has_moved = Series.id.in_(moved)
    query = (
        sa.select(
            Node.id.label("node_id"),
            Node.hostname,
            sa.func.count().filter(has_moved).label("moved"),
            sa.func.count().label("measured"),
        )
        .select_from(Series)
        .join(Node)
        .join(Analysis)
        .where(Node.id.in_(sa.select(Series.node_id).where(has_moved).correlate(None)))
        .where(has_moved | (Analysis.last_measured_at > alert.began_after))
        .group_by(Node.id, Node.hostname)
        .order_by(Node.hostname)
    )
    return [NodeShare(**row._asdict()) for row in session.execute(query)]


def list_changes(session: Session, alert_id: int, window: Window) -> Page[ChangeView]:
    alert_view(session, alert_id)
    query = CHANGES.where(Change.alert_id == alert_id)
    return window.newest_first(
        session, query, Change.id, lambda rows: explained_views(session, rows)
    )
