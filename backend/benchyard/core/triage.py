"""The parts of an alert that analysis, the API and exports share: its size, verdict and notes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, StringConstraints

from benchyard.core.moments import Moment
from benchyard.core.text import Label
from benchyard.core.units import Metric, unit_of
from benchyard.core.wording import format_percent, format_values, needs_values

Verdict = Literal["suspected", "confirmed", "noise", "recovered"]  # What analysis found.
Decision = Literal["acknowledged", "expected", "noise"]
# The evidence that says whether the software or the machine made a slowdown.
Control = Literal[
    "uncontrolled", "pair_slower", "pair_not_slower", "same_software", "moved_together"
]
MACHINE_CONTROLS: tuple[Control, ...] = ("pair_not_slower", "same_software", "moved_together")
KIND_NAMES = {"regression": "regression", "node": "node alert", "improvement": "improvement"}
MAX_NOTE = 2000
NoteText = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        max_length=MAX_NOTE,
        pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$",
    ),
]


def describe_kind(kind: str, cause: str | None) -> str:
    """An alert's kind for a list, with how well a regression is established."""
    if kind != "regression":
        return KIND_NAMES[kind]
    return "regression, paired" if cause == "software" else "regression, not controlled"


def blames_machine(control: Control | None) -> bool:
    return control in MACHINE_CONTROLS


@dataclass(slots=True)
class Step:
    """The size of a change. `before` and `after` are medians, in the series' metric.

    `change` is relative to `before`: -0.1 is 10% lower. `low` and `high` are the ends of its 95%
    confidence interval, and are null if there are too few results. A change from or to zero has no
    percentage, so all three are null.
    """

    before: FiniteFloat
    after: FiniteFloat
    change: FiniteFloat | None
    low: FiniteFloat | None
    high: FiniteFloat | None

    @property
    def size(self) -> float:
        """For sorting. A change from or to zero counts as 100%."""
        return 1.0 if self.change is None else abs(self.change)

    @property
    def interval(self) -> str:
        if self.change is None:
            return "no percentage, as one value is zero"
        if self.low is not None and self.low == self.high:
            return "no variation"
        if self.low is None or self.high is None:
            return "no interval yet"
        return " to ".join(format_percent(end, signed=True) for end in (self.low, self.high))

    def describe(self, metric: Metric) -> str:
        if needs_values(metric, self.change):
            return format_values(metric, self.before, self.after)
        return f"{format_percent(self.change, signed=True)} {unit_of(metric).quantity}"


class BisectionFinding(BaseModel):
    """How the search for the commit that made a slowdown ended."""

    outcome: Literal["found", "spread", "skipped", "not slower", "inconclusive"]
    sentence: NoteText
    benchmark: Label | None = Field(description="The result that the search followed.")
    first_slow: Label | None = Field(description="A full commit id, if the outcome is `found`.")


class PairEvidence(BaseModel):
    """What a pair of the former and the present software found for one series."""

    verdict: Literal["slower", "faster", "no difference", "inconclusive", "failed"]
    sentence: NoteText
    speedup: FiniteFloat | None = Field(None, description="The new speed over the former one.")
    low: FiniteFloat | None = Field(None, description="The lower end of the speedup's interval.")
    high: FiniteFloat | None = None
    is_not_slower: bool = Field(
        False, description="The pair rules out the new software as the cause of the change."
    )
    bisection: BisectionFinding | None = Field(None, description="For a repository's series.")

    @property
    def full_sentence(self) -> str:
        return self.sentence.removesuffix(".") + "."


@dataclass(slots=True)
class TriageNote:
    author: Label
    written_at: Moment
    state: Literal[Decision, "open"] | None
    text: NoteText


@dataclass(slots=True, kw_only=True)
class Triage:
    """What people or a pair decided about an alert. Other alerts are not exported, but found again.

    It is exported with the first result after the change, in each of the alert's series.
    """

    alerted_at: Moment  # Equal on every server, so it identifies an alert imported before.
    announced_at: Moment | None
    decision: Decision | None
    notes: Annotated[list[TriageNote], Field(fail_fast=True)]
    is_worse: bool
    verdict: Verdict
    step: Step
    previous_measured_at: Moment
    control: Control | None = None  # Null for an improvement, and in the exports of 0.1.0.
    pair: PairEvidence | None = None
