"""The API's replies about alerts, their changes, and the analysis of a series."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from benchyard.alerts.states import State
from benchyard.core.change_wording import format_values
from benchyard.core.differences import Difference
from benchyard.core.git import COMMIT_TAG, describe_range
from benchyard.core.result_schemas import WithUnit
from benchyard.core.statistic_names import Statistic
from benchyard.core.triage import (
    BisectionFinding,
    Control,
    Decision,
    PairEvidence,
    Step,
    TriageNote,
    Verdict,
    describe_kind,
)
from benchyard.core.unit_formatting import ByteUnits
from benchyard.core.units import Metric
from benchyard.core.wording import describe_siblings

Kind = Literal["regression", "node", "improvement"]


class Siblings(BaseModel):
    """The other nodes of the hardware class that have this case, by host name."""

    moved: list[str] = []
    steady: list[str] = []
    unknown: list[str] = Field(
        [], description="Nodes with no result since the change, or too few results."
    )

    def __str__(self) -> str:
        return describe_siblings(self.moved, self.steady, self.unknown)


class CommitRange(BaseModel):
    """The commits after `after`, up to and including `through`. One of them made the change."""

    after: str | None = Field(description="The last commit measured before the change, if known.")
    through: str = Field(description="The first commit measured after the change.")
    url: str | None = Field(description="The range's web page, if the repository's URL is known.")
    through_url: str | None = Field(description="The page of the commit `through`.")

    @property
    def text(self) -> str:
        return describe_range(self.after, self.through)


class ControlView(BaseModel):
    """Whether the software or the machine got slower, and how that is known."""

    cause: Literal["software", "machine", "unknown"] = Field(
        description="It is `software` only after a paired run has reproduced the slowdown."
    )
    evidence: Control
    text: str = Field(description="The evidence for the cause, in a few sentences.")
    pair: PairEvidence | None = Field(
        description="What a paired run of the old and the new software found."
    )
    pair_id: int | None = Field(
        description="The id of the paired run, which may not have finished."
    )
    bisection_id: int | None = Field(description="For a repository, the run that bisects it.")
    commit_url: str | None = Field(description="The page of the commit that the bisection found.")
    command: str | None = Field(
        description="Run this on the node to install the old software for a paired run."
    )

    @property
    def finding(self) -> BisectionFinding | None:
        return self.pair.bisection if self.pair else None


class ChangeView(WithUnit):
    """A change in one series."""

    id: int
    alert_id: int
    series_id: int
    series: str
    description: str = Field(description="The series' backend, runtime and parameters.")
    where: str = Field(description="The host name, or the hardware of an imported series.")
    metric: Metric
    statistic: Statistic = Field(description="Which statistic each result's value is.")
    kind: Kind
    verdict: Verdict
    control: ControlView | None = Field(
        description="The cause of a slowdown. Null for an improvement."
    )
    step: Step
    first_step: Step | None = Field(
        description="The size as measured from the first seven results after the change. "
        "Null unless the change was abrupt."
    )
    first_result_id: int
    first_measured_at: datetime
    previous_measured_at: datetime
    run_id: int | None = Field(description="The first run after the change.")
    job_id: int | None
    rerun_id: int | None = Field(description="The run that repeats the first slow job.")
    recovered_at: datetime | None
    commits: CommitRange | None = Field(description="Null if the commit is unknown or unchanged.")
    environment: list[Difference]
    tags: list[Difference]
    siblings: Siblings | None = Field(None, description="Null in lists of alerts.")

    def describe_values(self, units: ByteUnits) -> str:
        return format_values(self.metric, self.step.before, self.step.after, units)

    @property
    def other_tags(self) -> list[Difference]:
        """The tags that differ, without the one that `commits` shows."""
        return [each for each in self.tags if not (self.commits and each.name == COMMIT_TAG)]


class AlertView(BaseModel):
    """One event, with a change for each series that it affected."""

    id: int
    kind: Kind = Field(description="`node` means that the machine got slower, not the software.")
    state: State
    decision: Decision | None = Field(description="What a person decided about it.")
    title: str
    created_at: datetime
    announced_at: datetime | None = Field(description="When notifications were sent, if ever.")
    counts: dict[Verdict, int] = Field(description="The number of its series with each verdict.")
    largest: ChangeView
    commits: CommitRange | None = Field(description="The commits of the largest change.")
    control: ControlView | None = Field(description="The cause of the largest change.")

    @property
    def kind_text(self) -> str:
        return describe_kind(self.kind, self.control.cause if self.control else None)


class NodeShare(BaseModel):
    """How many series a node has measured since the alert began, and how many of them changed."""

    node_id: str
    hostname: str
    moved: int
    measured: int


class AlertDetail(AlertView):
    summary: str = Field(description="What changed, where, when and why, in a few sentences.")
    changes: list[ChangeView] = Field(
        description="The largest changes. `/alerts/{alert_id}/changes` lists all of them."
    )
    outlook: str | None = Field(description="What will decide a suspected alert.")
    caution: str | None = Field(
        description="A warning if the machine may be the cause of an open regression."
    )
    nodes: list[NodeShare]
    notes: list[TriageNote]


class Level(BaseModel):
    """A segment of a history between two change points. `value` is its median."""

    first_result_id: int
    first_measured_at: datetime
    last_measured_at: datetime
    count: int
    value: float
    step: Step | None = Field(description="The change from the previous level.")


class EnvironmentChange(BaseModel):
    measured_at: datetime
    differences: list[Difference]


class AnalysisView(BaseModel):
    status: Literal["analysed", "too little history", "pending"] = Field(
        description="While it is `pending`, the other fields are those of the last analysis."
    )
    point_count: int = Field(
        0,
        description="One for each commit of the default branch, or each result without a commit. "
        "Reruns, contended results and excluded results do not count.",
    )
    levels: list[Level] = []
    environment_changes: list[EnvironmentChange] = []
