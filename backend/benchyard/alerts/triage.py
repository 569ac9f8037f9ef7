"""Records a person's decision on an alert, and their notes."""

from typing import Literal

from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.alerts.queries import alert_view
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput
from benchyard.core.triage import Decision, NoteText
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.alerts import Alert, Note


class TriageRequest(Body):
    state: Literal[Decision, "open"] | None = Field(
        None, description="`open` withdraws a decision, so that the results set the state again."
    )
    note: NoteText = ""


def triage(session: Session, alert_id: int, request: TriageRequest, token: Token) -> None:
    """The decision applies to all of the alert's series, including those that join it later."""
    alert_id = alert_view(session, alert_id).id  # Raises NotFound.
    if not (request.state or request.note):
        raise BadInput.at("note", "write a note, or choose a decision such as Acknowledge")
    if request.state:
        decision = None if request.state == "open" else request.state
        update_where(session, Alert, Alert.id == alert_id, decision=decision)
    session.add(
        Note(alert_id=alert_id, author=token.author, state=request.state, text=request.note)
    )
