"""Decides which changes are one event. In doubt they are two: a change that joins tells nobody."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.states import OPEN, STATE
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert, Change, Note
from benchyard.db.tables.results import Series

_ROLLOUT_PAUSE = timedelta(days=7)  # From one node's upgrade to the next one's.
_ROLLOUT = timedelta(days=60)
_ALIKE = 2  # A change that is more times as large as another is something else.
_LOCK = 0x616C657274  # "alert"

_IS_UNTOUCHED = sa.and_(
    Alert.announced_at.is_(None),
    Alert.decision.is_(None),
    ~sa.exists().where(Note.alert_id == Alert.id),
)
_HAS_FACTS = sa.cast(Alert.new_facts, sa.Text) != "[]"


def take_turn(session: Session) -> None:
    """Until the transaction ends, no other server opens an alert or queues reruns."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
    else:  # SQLite has one writer at a time, from its first write, even of no row.
        update_where(session, Alert, sa.false(), decision=None)


def alert_for(session: Session, change: Change, series: Series) -> int:
    """The alert of the same upgrade, or else one that coincides, or else a new one."""
    own = Alert(
        is_worse=change.is_worse,
        began_after=change.previous_measured_at,
        began_by=change.first_measured_at,
        place=series.node_id or series.foreign_node_id or f"{series.hardware_id} {series.source}",
        new_facts=_new_values(change.environment),
        new_tags=_new_values(change.tags),
    )
    has_series = sa.select(Change.alert_id).where(
        Change.series_id == series.id, Change.verdict != "noise"
    )
    # An upgrade that is tried again is news again, and so is one that outlasts a false alarm.
    its = sa.exists().where(Change.alert_id == Alert.id)
    was_open_then = its.where(Change.recovered_at > own.began_by)
    joinable = sa.select(Alert).where(
        Alert.is_worse == own.is_worse,
        Alert.id.not_in(has_series),
        STATE.in_([*OPEN, "expected"])
        | ((STATE == "recovered") & was_open_then)
        | ((STATE == "noise") & _IS_UNTOUCHED),
    )
    joinable = joinable.order_by(Alert.id.desc())
    if own.new_facts:
        near = Alert.began_by.between(own.began_by - _ROLLOUT, own.began_by + _ROLLOUT)
        upgrades = session.scalars(joinable.where(near, _HAS_FACTS))
        for alert in sorted(upgrades, key=lambda each: abs(each.began_by - own.began_by)):
            if _is_same_upgrade(session, alert, own, change.size):
                return alert.id
    # Nobody looks at a closed alert again, so the time alone is too little to join it.
    then = joinable.where(
        Alert.began_by >= own.began_after, Alert.began_after <= own.began_by, STATE != "expected"
    )
    for alert in session.scalars(then if own.new_tags else then.filter_by(place=own.place)).all():
        if _is_related(alert, own) and _coincide(alert, own):
            return alert.id
    session.add(own)
    session.flush()
    return own.id


def join_siblings(session: Session, change: Change) -> None:
    """For a change that is just confirmed: what hits a whole class is told once, not by each node.

    This waits for confirmation because chance suspects would link all of a noisy fleet.
    """
    session.flush()
    session.refresh(change, ["alert_id"])  # Another server may have moved it.
    is_unexplained = sa.select(Alert).where(~_HAS_FACTS)
    own = session.scalar(is_unexplained.where(Alert.id == change.alert_id, _IS_UNTOUCHED))
    if own is None:
        return
    series = session.get_one(Series, change.series_id)
    alike = (
        sa.select(Change.alert_id)
        .join(Series)
        .where(Series.key == series.key, Series.hardware_id == series.hardware_id)
        .where(Change.verdict.in_(("suspected", "confirmed")))
        .where(Change.size.between(change.size / _ALIKE, change.size * _ALIKE))
    )
    told = is_unexplained.where(
        Alert.id.in_(alike),
        Alert.place != own.place,
        Alert.announced_at.is_not(None),
        STATE.in_(OPEN),
    )
    for alert in session.scalars(told.order_by(Alert.id)).all():
        if _coincide(alert, own):
            update_where(session, Change, Change.alert_id == own.id, alert_id=alert.id)
            change.alert_id = alert.id
            return


def _new_values(differences: list[Any]) -> list[list[str]]:
    return [[each["name"], each["after"]] for each in differences if each["after"]]


def _is_same_upgrade(session: Session, alert: Alert, own: Alert, size: float) -> bool:
    is_shared = [fact in alert.new_facts for fact in own.new_facts]
    if not any(is_shared):
        return False
    its = sa.exists().where(Change.alert_id == alert.id)
    is_rolling = its.where(
        Change.first_measured_at >= own.began_after - _ROLLOUT_PAUSE,
        Change.previous_measured_at <= own.began_by + _ROLLOUT_PAUSE,
    )
    if alert.decision != "expected":
        return bool(session.scalar(sa.select(is_rolling)))
    # A person accepted this upgrade at about this price, and nothing else.
    is_accepted = its.where(Change.verdict != "noise", Change.size >= size / _ALIKE)
    return all(is_shared) and bool(session.scalar(sa.select(is_rolling & is_accepted)))


def _is_related(one: Alert, other: Alert) -> bool:
    """In place, or in a tag such as the commit, unless the environments tell them apart."""
    if one.place == other.place:
        return not (one.new_facts and other.new_facts)
    has_cause = one.new_facts or other.new_facts
    return not has_cause and any(tag in other.new_tags for tag in one.new_tags)


def _coincide(one: Alert, other: Alert) -> bool:
    overlap = min(one.began_by, other.began_by) - max(one.began_after, other.began_after)
    shorter = min(one.began_by - one.began_after, other.began_by - other.began_after)
    # By half at least: the gaps before two successive nights' results touch.
    return overlap >= shorter / 2
