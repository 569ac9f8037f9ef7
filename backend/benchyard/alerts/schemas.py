"""The API's replies about alerts, their changes, and the analysis of a series."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from benchyard.alerts.states import State
from benchyard.core.differences import Difference
from benchyard.core.statistic_names import Statistic
from benchyard.core.triage import Decision, Step, TriageNote, Verdict
from benchyard.core.units import Metric
from benchyard.core.wording import describe_siblings

Kind = Literal["regression", "improvement"]


class Siblings(BaseModel):
    """The other nodes of the hardware class that have this case, by host name."""

    moved: list[str] = []
    steady: list[str] = []
    unknown: list[str] = Field([], description="Not measured since, or with too little history.")

    def __str__(self) -> str:
        return describe_siblings(self.moved, self.steady, self.unknown)


class ChangeView(BaseModel):
    """A change in one series."""

    id: int
    alert_id: int
    series_id: int
    series: str
    description: str = Field(description="The series' backend and parameters.")
    where: str = Field(description="The host name, or the hardware of an imported series.")
    metric: Metric
    statistic: Statistic = Field(description="Which statistic each result's value is.")
    kind: Kind
    verdict: Verdict
    step: Step
    first_step: Step | None = Field(
        description="The size from the first seven results. Null unless the change was abrupt."
    )
    first_result_id: int
    first_measured_at: datetime
    previous_measured_at: datetime
    run_id: int | None = Field(description="The first run after the change.")
    job_id: int | None
    rerun_id: int | None = Field(description="The run of that job's reruns.")
    recovered_at: datetime | None
    environment: list[Difference]
    tags: list[Difference]
    siblings: Siblings | None = Field(None, description="Null in lists of alerts.")


class AlertView(BaseModel):
    """One event, with a change for each series that it affected."""

    id: int
    kind: Kind
    state: State
    decision: Decision | None = Field(description="What a person decided about it.")
    title: str
    created_at: datetime
    announced_at: datetime | None = Field(description="When webhooks were notified, if ever.")
    counts: dict[Verdict, int] = Field(description="The number of its series with each verdict.")
    largest: ChangeView


class NodeShare(BaseModel):
    """How many series a node has measured since the alert began, and how many of them changed."""

    node_id: str
    hostname: str
    moved: int
    measured: int


class AlertDetail(AlertView):
    changes: list[ChangeView] = Field(description="The largest ones. `/changes` lists them all.")
    outlook: str | None = Field(description="What will decide a suspected alert.")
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
    point_count: int = Field(0, description="Without reruns, contended and excluded results.")
    levels: list[Level] = []
    environment_changes: list[EnvironmentChange] = []
