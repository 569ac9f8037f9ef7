"""Derives an alert's state from its changes and from a person's decision. It is not stored."""

from typing import Literal

import sqlalchemy as sa

from benchyard.core.triage import Verdict
from benchyard.db.tables.alerts import Alert, Change

State = Literal["suspected", "confirmed", "acknowledged", "expected", "noise", "recovered"]
OPEN: tuple[State, ...] = ("suspected", "confirmed", "acknowledged")
IS_NOT_CLOSED = Alert.decision.is_(None) | (Alert.decision == "acknowledged")


def _has(*verdicts: Verdict) -> sa.Exists:
    is_its_change = Change.alert_id == Alert.id
    return sa.exists().where(is_its_change, Change.verdict.in_(verdicts)).correlate(Alert)


# The state is null if undoing an import has removed all of the alert's series.
STATE = sa.case(
    (~_has("suspected", "confirmed", "noise", "recovered"), None),
    (Alert.decision.in_(("expected", "noise")), Alert.decision),
    (Alert.decision.is_not(None) & _has("suspected", "confirmed"), "acknowledged"),
    (_has("confirmed"), "confirmed"),
    (_has("suspected"), "suspected"),
    (_has("recovered"), "recovered"),
    else_="noise",
)
