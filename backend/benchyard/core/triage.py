"""The parts of an alert that analysis, the API and exports share: its size, verdict and notes."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, StringConstraints

from benchyard.core import change_wording
from benchyard.core.moments import Moment
from benchyard.core.text import Label
from benchyard.core.units import Metric, Unit, unit_of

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
    """An alert's kind for a list. For a regression, it says whether the cause is known."""
    if kind != "regression":
        return KIND_NAMES[kind]
    return "software regression" if cause == "software" else "regression, cause unknown"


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
    def factor(self) -> float:
        """The larger value over the smaller, so that halving a rate equals doubling a time."""
        smaller, larger = sorted((self.before, self.after))
        return larger / smaller if smaller else math.inf

    def needs_values(self, metric: Metric) -> bool:
        """Whether it has no percentage, or one that would say too little."""
        has_ratio = self.change is not None and self.change > -1
        return not has_ratio or change_wording.needs_values(metric, self.before, self.after)

    def describe(self, metric: Metric) -> str:
        """For example "15% slower". Where a percentage would say little, it gives both values."""
        if self.needs_values(metric):
            return change_wording.format_values(metric, self.before, self.after)
        unit = unit_of(metric)
        speedup = _as_speedup(self.change, unit)
        return change_wording.format_change(speedup, unit, *self._speedup_interval(unit))

    def describe_interval(self, metric: Metric) -> str:
        """For example "14 to 16% slower". It is empty if there is no interval worth showing."""
        if self.needs_values(metric):
            return ""
        unit = unit_of(metric)
        return change_wording.format_interval(*self._speedup_interval(unit), unit)

    def _speedup_interval(self, unit: Unit) -> tuple[float | None, float | None]:
        ends = _as_speedup(self.low, unit), _as_speedup(self.high, unit)
        return ends[::-1] if unit.lower_is_better else ends


def _as_speedup(change: float | None, unit: Unit) -> float | None:
    """Turns a relative change of the value into the new speed over the old one."""
    return None if change is None or change <= -1 else (1 + change) ** unit.speed_exponent


class BisectionFinding(BaseModel):
    """How the search for the commit that made a slowdown ended."""

    outcome: Literal["found", "spread", "skipped", "not slower", "inconclusive"]
    sentence: NoteText
    benchmark: Label | None = Field(description="The benchmark that was measured at each step.")
    first_slow: Label | None = Field(description="A full commit id, if the outcome is `found`.")


class PairEvidence(BaseModel):
    """What a paired run of the old and the new software found for one series."""

    verdict: Literal["slower", "faster", "no difference", "inconclusive", "failed"]
    sentence: NoteText
    speedup: FiniteFloat | None = Field(None, description="The new speed divided by the old speed.")
    low: FiniteFloat | None = Field(None, description="The lower end of the speedup's interval.")
    high: FiniteFloat | None = None
    is_not_slower: bool = Field(
        False, description="The pair rules out the new software as the cause of the change."
    )
    bisection: BisectionFinding | None = Field(
        None, description="Only a repository's series have this."
    )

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
    """What people or a paired run decided about an alert, for an export.

    It is exported with the first result after the change, in each of the alert's series. An alert
    without a decision is not exported, because the analysis finds it again after an import.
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
