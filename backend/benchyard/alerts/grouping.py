"""Groups the changes that have one cause into one alert.

In doubt, a change gets its own alert, because one that joins an alert sends no new notification.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.states import OPEN, STATE
from benchyard.core.triage import blames_machine
from benchyard.db.bulk import is_postgres
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert, Analysis, Change, Note
from benchyard.results.commits import commits_by_id
from benchyard.results.monitoring import CASE_IN_CLASS, SERIES, series_ids_on_machine, series_info

_MAX_ROLLOUT_GAP = timedelta(days=7)  # From one node's upgrade to the next node's.
_MAX_ROLLOUT = timedelta(days=60)
_MAX_SIZE_RATIO = 2  # Changes whose sizes differ by a larger factor have different causes.
_LOCK_KEY = 0x616C657274  # "alert"

_HAS_NOTES = sa.exists().where(Note.alert_id == Alert.id)
IS_UNTOUCHED = Alert.announced_at.is_(None) & Alert.decision.is_(None) & ~_HAS_NOTES
_IS_UPGRADE = sa.cast(Alert.new_facts, sa.Text) != "[]"  # The environment changed when it began.


def lock_alerts(session: Session) -> None:
    """Until the transaction ends, no other server opens an alert or queues reruns."""
    if is_postgres(session):
        session.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_KEY)))
    else:  # In SQLite, any write takes the one write lock, even if it changes no row.
        update_where(session, Alert, sa.false(), decision=None)


def alert_for(session: Session, change: Change) -> int:
    """The id of the same slow node's or upgrade's alert, of a simultaneous one, or of a new one."""
    is_node = blames_machine(change.control)
    if is_node and (alert_id := slow_node_alert(session, change)):
        return alert_id
    series = series_info(session, change.series_id)
    new = Alert(
        project_id=series.project_id,
        is_worse=change.is_worse,
        is_node=is_node,
        # The commit before the change may have been measured after it.
        began_after=min(change.previous_measured_at, change.first_measured_at),
        began_by=change.first_measured_at,
        previous_commit_id=change.previous_commit_id,
        first_commit_id=change.first_commit_id,
        location=series.location,
        new_facts=_new_values(change.environment),
        new_tags=_new_values(change.tags),
    )
    of_same_series = sa.select(Change.alert_id).where(
        Change.series_id == change.series_id, Change.verdict != "noise"
    )
    # An upgrade that is tried again needs a new alert, and so does one that follows a false alarm.
    was_open = sa.exists().where(Change.alert_id == Alert.id, Change.recovered_at > new.began_by)
    joinable = sa.select(Alert).where(
        Alert.project_id == new.project_id,
        Alert.is_worse == new.is_worse,
        Alert.is_node == new.is_node,
        Alert.id.not_in(of_same_series),
        STATE.in_([*OPEN, "expected"])
        | ((STATE == "recovered") & was_open)
        | ((STATE == "noise") & IS_UNTOUCHED),
    )
    joinable = joinable.order_by(Alert.id.desc())
    if new.new_facts:
        near = Alert.began_by.between(new.began_by - _MAX_ROLLOUT, new.began_by + _MAX_ROLLOUT)
        upgrades = session.scalars(joinable.where(near, _IS_UPGRADE))
        for alert in sorted(upgrades, key=lambda each: abs(each.began_by - new.began_by)):
            if _is_same_upgrade(session, alert, new, change.size):
                return alert.id
    # Nobody looks at a closed alert again, so the same time is not reason enough to join one.
    overlaps = (Alert.began_by >= new.began_after) & (Alert.began_after <= new.began_by)
    if new.first_commit_id:
        overlaps |= Alert.first_commit_id == new.first_commit_id
    overlapping = joinable.where(overlaps, STATE != "expected")
    if is_node or not new.new_tags:
        overlapping = overlapping.filter_by(location=new.location)
    for alert in session.scalars(overlapping).all():
        if _may_share_cause(alert, new) and _are_simultaneous(session, alert, new):
            return alert.id
    session.add(new)
    session.flush()
    return new.id


def slow_node_alert(session: Session, change: Change) -> int | None:
    """The id of another node alert under which the change's machine was slow at the same time."""
    query = (
        sa.select(Change.alert_id, Change.series_id, Change.size)
        .add_columns(Change.first_measured_at, Change.recovered_at, Analysis.last_measured_at)
        .add_columns(Alert.decision)
        .join_from(Change, Alert)
        .outerjoin(Analysis, Analysis.series_id == Change.series_id)
        .where(Alert.is_node, Change.verdict != "noise", Alert.decision.is_distinct_from("noise"))
        .where(Change.series_id.in_(series_ids_on_machine(session, change.series_id)))
        .order_by(Alert.announced_at.is_(None), Alert.id)
    )
    if change.alert_id:
        query = query.where(Alert.id != change.alert_id)
    if change.recovered_at:
        query = query.where(Alert.began_by < change.recovered_at)
    by_alert = defaultdict(list)
    for row in session.execute(query):
        by_alert[row.alert_id].append(row)
    return next((key for key, rows in by_alert.items() if _covers(rows, change)), None)


def _covers(rows: Sequence[Any], change: Change) -> bool:
    """Whether a node alert with these changes had not ended when this change began."""
    ends = [row.recovered_at for row in rows if row.recovered_at]
    if ends and (end := max(ends)) <= change.first_measured_at:
        # A series that is no longer measured never recovers, but says nothing of the node either.
        slow = (row.last_measured_at for row in rows if not row.recovered_at)
        if not any(moment and moment > end for moment in slow):
            return False
    if rows[0].decision != "expected":
        return True
    # A person accepted this slowdown, which other series may show later, but not a further one.
    return (
        change.previous_measured_at <= max(row.first_measured_at for row in rows)
        and change.size <= _MAX_SIZE_RATIO * max(row.size for row in rows)
        and all(row.series_id != change.series_id for row in rows)
    )


def merge_across_nodes(session: Session, change: Change) -> None:
    """Merges a newly confirmed change's alert into that of another node of its hardware class.

    A slowdown of a whole class then notifies once. Merging waits for confirmation, because false
    suspects would link all alerts of a noisy fleet.
    """
    session.flush()
    session.refresh(change, ["alert_id"])  # Another server may have moved it.
    unexplained = sa.select(Alert).where(~_IS_UPGRADE)
    own = session.scalar(unexplained.where(Alert.id == change.alert_id, IS_UNTOUCHED))
    if own is None:
        return
    case = series_info(session, change.series_id).case_in_class
    similar = (
        sa.select(Change.alert_id)
        .join(SERIES)
        .where(CASE_IN_CLASS.in_([case]))
        .where(Change.verdict.in_(("suspected", "confirmed")))
        .where(Change.size.between(change.size / _MAX_SIZE_RATIO, change.size * _MAX_SIZE_RATIO))
    )
    announced = unexplained.where(Alert.announced_at.is_not(None), STATE.in_(OPEN))
    announced = announced.where(Alert.is_node == own.is_node)
    candidates = announced.where(Alert.id.in_(similar), Alert.location != own.location)
    for alert in session.scalars(candidates.order_by(Alert.id)).all():
        if _are_simultaneous(session, alert, own):
            update_where(session, Change, Change.alert_id == own.id, alert_id=alert.id)
            change.alert_id = alert.id
            return


def _new_values(differences: list[Any]) -> list[list[str]]:
    return [[each["name"], each["after"]] for each in differences if each["after"]]


def _is_same_upgrade(session: Session, alert: Alert, new: Alert, size: float) -> bool:
    is_shared = [fact in alert.new_facts for fact in new.new_facts]
    if not any(is_shared):
        return False
    has_change = sa.exists().where(Change.alert_id == alert.id)
    is_rolling_out = has_change.where(
        Change.first_measured_at >= new.began_after - _MAX_ROLLOUT_GAP,
        Change.previous_measured_at <= new.began_by + _MAX_ROLLOUT_GAP,
    )
    if alert.decision != "expected":
        return bool(session.scalar(sa.select(is_rolling_out)))
    # A person accepted only this upgrade, and only a slowdown of about this size.
    is_accepted = has_change.where(Change.verdict != "noise", Change.size >= size / _MAX_SIZE_RATIO)
    return all(is_shared) and bool(session.scalar(sa.select(is_rolling_out & is_accepted)))


def _may_share_cause(one: Alert, other: Alert) -> bool:
    """Whether they share a node or a new tag, such as a commit, and no upgrade tells them apart."""
    if one.location == other.location:
        return not (one.new_facts and other.new_facts)
    has_upgrade = one.new_facts or other.new_facts
    has_same_commit = one.first_commit_id and one.first_commit_id == other.first_commit_id
    has_new_commit = has_same_commit and one.first_commit_id != one.previous_commit_id
    shares_tag = any(tag in other.new_tags for tag in one.new_tags)
    return not has_upgrade and bool(has_new_commit or shares_tag)


def _commit_range(session: Session, alert: Alert) -> tuple[datetime, datetime] | None:
    """The places in history of the last commit before the alert began and of the first after."""
    ids = alert.previous_commit_id, alert.first_commit_id
    places = sorted(commit.ordered_at for commit in commits_by_id(session, ids).values())
    return (places[0], places[1]) if len(places) == len(ids) else None


def _are_simultaneous(session: Session, one: Alert, other: Alert) -> bool:
    """Whether their ranges of commits overlap, whenever those were measured.

    Otherwise, the periods in which they began must overlap by half. Successive nights' only touch.
    """
    if (first := _commit_range(session, one)) and (second := _commit_range(session, other)):
        return max(first[0], second[0]) < min(first[1], second[1])
    overlap = min(one.began_by, other.began_by) - max(one.began_after, other.began_after)
    shorter = min(one.began_by - one.began_after, other.began_by - other.began_after)
    return overlap >= shorter / 2
