"""What people decided and wrote about an alert, as an export carries it.

Alerts that nobody touched are not exported, since analysis finds them again.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, StringConstraints

from benchyard.core.moments import Moment
from benchyard.core.text import Label

MAX_NOTE = 2000
Verdict = Literal["suspected", "confirmed", "noise", "recovered"]  # What analysis found.
Decision = Literal["acknowledged", "expected", "noise"]
NoteText = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        max_length=MAX_NOTE,
        pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$",
    ),
]


@dataclass(slots=True)
class TriageNote:
    author: Label
    written_at: Moment
    state: Literal[Decision, "open"] | None
    text: NoteText


@dataclass(slots=True)
class TriageStep:
    before: FiniteFloat
    after: FiniteFloat
    change: FiniteFloat
    low: FiniteFloat | None
    high: FiniteFloat | None


@dataclass(slots=True, kw_only=True)
class Triage:
    """Exported with the first result after the change, in each of the alert's series."""

    alerted_at: Moment  # Equal on every server, so it identifies an alert imported before.
    announced_at: Moment | None
    decision: Decision | None
    notes: Annotated[list[TriageNote], Field(fail_fast=True)]
    is_worse: bool
    verdict: Verdict
    step: TriageStep
    previous_measured_at: Moment
