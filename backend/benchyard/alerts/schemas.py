"""What the API says of alerts and of a series' levels."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from benchyard.alerts.states import State
from benchyard.core import wording
from benchyard.core.differences import Difference
from benchyard.core.figures import Statistic
from benchyard.core.triage import Decision, Verdict
from benchyard.core.units import Metric

Kind = Literal["regression", "improvement"]
_QUANTITIES = {"bytes": "bandwidth", "flops": "FLOP/s", "seconds": "time"}


class Step(BaseModel):
    before: float = Field(description="The earlier level, in the series' metric.")
    after: float
    change: float = Field(description="As a share of `before`: -0.1 is 10% lower.")
    low: float | None = Field(
        description="With `high`, the 95% interval; null for too few results."
    )
    high: float | None

    @property
    def interval(self) -> str:
        return wording.format_interval(self.low, self.high)

    def describe(self, metric: Metric) -> str:
        return f"{wording.format_percent(self.change, signed=True)} {_QUANTITIES[metric]}"


class Siblings(BaseModel):
    """The other nodes of the hardware class that have this case, by host name."""

    moved: list[str] = []
    steady: list[str] = []
    unknown: list[str] = Field([], description="Not measured since, or with too little history.")

    def __str__(self) -> str:
        return wording.describe_siblings(self.moved, self.steady, self.unknown)


class ChangeView(BaseModel):
    """How one series moved."""

    id: int
    alert_id: int
    series_id: int
    series: str
    description: str = Field(description="The series' backend and parameters.")
    where: str = Field(description="The host name, or the hardware of an imported series.")
    metric: Metric
    statistic: Statistic = Field(description="Of each result, behind the step's levels.")
    kind: Kind
    verdict: Verdict
    step: Step
    first_step: Step | None = Field(
        description="As sized by its first seven results; null if none of them stood out."
    )
    first_result_id: int
    first_measured_at: datetime
    previous_measured_at: datetime
    run_id: int | None = Field(description="The first run after the step.")
    job_id: int | None
    rerun_id: int | None = Field(description="The run of that job's reruns.")
    recovered_at: datetime | None
    environment: list[Difference]
    tags: list[Difference]
    siblings: Siblings | None = Field(None, description="Null in lists of alerts.")


class AlertView(BaseModel):
    """One event, however many series it moved."""

    id: int
    kind: Kind
    state: State
    decision: Decision | None = Field(description="What a person made of it.")
    title: str
    created_at: datetime
    announced_at: datetime | None = Field(description="When webhooks were told, if ever.")
    counts: dict[Verdict, int] = Field(description="Its series, by verdict.")
    largest: ChangeView


class NoteView(BaseModel, from_attributes=True):
    author: str
    written_at: datetime
    state: str | None
    text: str


class NodeShare(BaseModel):
    """How much of what a node has measured since then moved with this alert."""

    node_id: str
    hostname: str
    moved: int
    measured: int


class AlertDetail(AlertView):
    changes: list[ChangeView] = Field(description="The largest; `/changes` has them all.")
    outlook: str | None = Field(description="While it is suspected, what will decide it.")
    nodes: list[NodeShare]
    notes: list[NoteView]


class Level(BaseModel):
    first_result_id: int
    first_measured_at: datetime
    last_measured_at: datetime
    count: int
    value: float
    step: Step | None = Field(description="From the level before.")


class EnvironmentChange(BaseModel):
    measured_at: datetime
    differences: list[Difference]


class AnalysisView(BaseModel):
    status: Literal["analysed", "too little history", "pending"] = Field(
        description="While pending, the rest is as of the last analysis."
    )
    point_count: int = Field(0, description="Without reruns, contended and excluded results.")
    levels: list[Level] = []
    environment_changes: list[EnvironmentChange] = []
