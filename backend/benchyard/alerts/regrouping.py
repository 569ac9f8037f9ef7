"""Moves a stored change to another alert, when later evidence shows that it has another cause."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import grouping
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import FIRST_SLOW, Alert, Change, Note

# The columns of an alert that say where and when it began.
_ORIGIN = (
    *("project_id", "is_worse", "is_node", "began_after", "began_by"),
    *("previous_commit_id", "first_commit_id", "location", "new_facts", "new_tags"),
)


def move_to_other_kind(session: Session, change: Change) -> None:
    """Moves a change from a regression to a node alert, or the other way."""
    session.flush()
    session.refresh(change, ["alert_id"])  # Another server may have moved it.
    former = session.get_one(Alert, change.alert_id)
    target = session.get_one(Alert, grouping.alert_for(session, change))
    if change.control == "moved_together":  # It is over, and one message about it is enough.
        target.announced_at = target.announced_at or former.announced_at
    _move(session, change, former, target)


def join_slow_node(session: Session, change: Change) -> None:
    """A change that was dropped may come back after another series has raised the node's alert."""
    session.flush()
    session.refresh(change, ["alert_id"])
    own = session.scalar(
        sa.select(Alert).filter_by(id=change.alert_id).where(grouping.IS_UNTOUCHED)
    )
    if own and (alert_id := grouping.slow_node_alert(session, change)):
        _move(session, change, own, session.get_one(Alert, alert_id))


def move_to_its_commit(session: Session, change: Change) -> bool:
    """Series that slowed together may prove to have different commits. Each commit has one alert.

    Returns whether the change has moved.
    """
    pair = change.pair_evidence
    if not (pair and pair.bisection and (commit := pair.bisection.first_slow)):
        return False
    session.flush()
    session.refresh(change, ["alert_id"])
    former = session.get_one(Alert, change.alert_id)
    others = sa.select(Alert).join(Change).where(Change.id != change.id).limit(1)
    others = others.where(Change.control == "pair_slower", Alert.project_id == former.project_id)
    if not session.scalar(others.where(Alert.id == former.id, FIRST_SLOW.not_in([commit]))):
        return False
    of_commit = others.where(
        Alert.first_commit_id == former.first_commit_id, FIRST_SLOW.in_([commit])
    )
    if not (target := session.scalar(of_commit.where(Alert.id != former.id))):
        session.add(target := Alert(**{name: getattr(former, name) for name in _ORIGIN}))
        session.flush()
    _move(session, change, former, target)
    return True


def _move(session: Session, change: Change, former: Alert, target: Alert) -> None:
    """With its last change, an alert hands over its notes, and its address leads to the target."""
    change.alert = target
    session.flush()
    is_left = Change.alert_id == former.id
    if session.scalar(sa.select(sa.exists().where(is_left, Change.verdict != "noise"))):
        return
    update_where(session, Change, is_left, alert_id=target.id, control=change.control)
    update_where(session, Note, Note.alert_id == former.id, alert_id=target.id)
    leads_here = (Alert.id == former.id) | (Alert.successor_id == former.id)
    update_where(session, Alert, leads_here, successor_id=target.id)
    if former.decision == "acknowledged":
        target.decision = target.decision or former.decision
