"""The options of a check, and its reply."""

from typing import Literal

from pydantic import BaseModel, Field

from benchyard.core.statistic_names import Statistic
from benchyard.core.units import Metric
from benchyard.results.comparing.environments import ReferenceDifference
from benchyard.results.comparing.schemas import DEFAULT_PERCENT, Percent, Text

# Worst first.
Verdict = Literal["regression", "failed", "missing", "inconclusive", "improvement", "pass"]
OverallVerdict = Literal["pass", "regression", "failed", "inconclusive"]


class CheckOptions(BaseModel):
    baseline: Text = Field(
        "", description="A run's id, or a tag as KEY=VALUE. The default is each series' history."
    )
    threshold: Percent = DEFAULT_PERCENT


class CheckedSeries(BaseModel):
    verdict: Verdict
    reason: str | None = None
    case: str
    where: str
    how: str = Field(description="The backend, and the parameters that the node chose.")
    metric: Metric
    statistic: Statistic
    series_id: int | None
    job_id: int | None
    alert_id: int | None = Field(None, description="The alert of its unaccepted slowdown.")
    value: float | None = Field(None, description="The geometric mean of its processes' medians.")
    baseline: float | None = None
    speedup: float | None = Field(None, description="Below 1 is slower.")
    low: float | None = Field(None, description="The lower end of the speed-up's 95% interval.")
    high: float | None = None


class Check(BaseModel):
    verdict: OverallVerdict
    run_id: int
    run_name: str
    baseline_id: int | None = Field(description="Null if the history is the baseline.")
    threshold: float
    counts: dict[Verdict, int]
    environment: list[ReferenceDifference] = Field(description="Changes since the baseline run.")
    advice: str | None = Field(description="How to accept a slowdown against the history.")
    results: list[CheckedSeries] = Field(description="Worst first.")
