"""An alert's state follows from its changes and from what a person decided, so it is not stored."""

from typing import Literal

import sqlalchemy as sa

from benchyard.core.triage import Verdict
from benchyard.db.tables.alerts import Alert, Change

State = Literal["suspected", "confirmed", "acknowledged", "expected", "noise", "recovered"]
OPEN: tuple[State, ...] = ("suspected", "confirmed", "acknowledged")


def _has(*verdicts: Verdict) -> sa.Exists:
    its = sa.exists().where(Change.alert_id == Alert.id, Change.verdict.in_(verdicts))
    return its.correlate(Alert)


# Null once an undone import has taken all its series away.
STATE = sa.case(
    (~_has("suspected", "confirmed", "noise", "recovered"), None),
    (Alert.decision.in_(("expected", "noise")), Alert.decision),
    (Alert.decision.is_not(None) & _has("suspected", "confirmed"), "acknowledged"),
    (_has("confirmed"), "confirmed"),
    (_has("suspected"), "suspected"),
    (_has("recovered"), "recovered"),
    else_="noise",
)
