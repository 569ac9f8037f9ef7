"""The options of a check, and its reply."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from benchyard.core.bodies import Body
from benchyard.core.pairing import MAX_SECONDS, MIN_SECONDS
from benchyard.core.result_schemas import WithUnit
from benchyard.core.statistic_names import Statistic
from benchyard.core.units import Metric
from benchyard.results.comparing.environments import ReferenceDifference
from benchyard.results.comparing.schemas import BLANK_IS_NONE, Percent, Text

DEFAULT_MEASURING_SECONDS = 300
# Worst first.
Verdict = Literal["regression", "failed", "missing", "inconclusive", "new", "improvement", "pass"]
OverallVerdict = Literal["pass", "regression", "failed", "inconclusive"]
BaselineKind = Literal[
    "run", "merge base", "nearest measured ancestor", "default branch", "earlier commits", "history"
]


class CommitLink(BaseModel):
    sha: str
    url: str | None = Field(description="Null unless the project has a repository address.")


class CheckOptions(BaseModel):
    baseline: Text = Field(
        "",
        description="A run's id, a branch, a commit, or a tag as KEY=VALUE. The default is the "
        "default branch's history, up to the run's merge base or else up to the run itself.",
    )
    threshold: Annotated[Percent | None, BLANK_IS_NONE] = Field(
        None,
        description="The loss that matters, in percent. The default is 5, or any loss at all for "
        "an exactly constant series, such as a count.",
    )


class CheckedSeries(WithUnit):
    verdict: Verdict
    reason: str | None = None
    case: str
    where: str
    how: str = Field(description="The backend, and the parameters that the node chose.")
    metric: Metric
    statistic: Statistic
    series_id: int | None
    job_id: int | None
    alert_id: int | None = Field(
        None, description="The alert for its slowdown, unless that was accepted."
    )
    value: float | None = Field(None, description="The geometric mean of its processes' medians.")
    baseline: float | None = None
    speedup: float | None = Field(
        None, description="Below 1 is slower, or worse. Null for a change from or to zero."
    )
    low: float | None = Field(None, description="The lower end of the speed-up's 95% interval.")
    high: float | None = None
    baseline_commit: str | None = Field(
        None, description="The latest commit that `baseline` includes."
    )
    has_same_software: bool = Field(
        False,
        description="Set if it did not pass although nothing in the software, nor a commit or tag, "
        "differs from its baseline. Then only the machine can differ.",
    )
    follow_up_id: int | None = Field(
        None,
        description="The pair or the reruns that were queued to decide it. Once a pair has ended, "
        "the figures here are the pair's, and the interval is its 99% interval.",
    )


class NextStep(BaseModel):
    text: str
    command: str
    series: int = Field(description="How many of the series it concerns.")
    is_automatic: bool = Field(False, description="Whether `check --wait` measures it by itself.")


class Measuring(Body):
    time: float = Field(
        DEFAULT_MEASURING_SECONDS,
        ge=MIN_SECONDS,
        le=MAX_SECONDS,
        description="The seconds after which a pair ends undecided, if its default is not shorter.",
    )


class Check(BaseModel):
    verdict: OverallVerdict
    run_id: int
    run_name: str
    branch: str | None
    commit: CommitLink | None
    baseline_id: int | None = Field(description="Null if the history is the baseline.")
    baseline_kind: BaselineKind = Field(
        description="`default branch` means that the merge base is unknown, so that branch counts "
        "as it was at the time. A run on the default branch has `earlier commits` or `history`."
    )
    baseline_branch: str | None
    baseline_commit: CommitLink | None = Field(
        description="The latest commit that the baseline includes."
    )
    merge_base: CommitLink | None = Field(
        description="The commit that the branch started from. It may have no results, or be null."
    )
    threshold: float
    counts: dict[Verdict, int]
    environment: list[ReferenceDifference] = Field(description="Changes since the baseline run.")
    advice: str | None = Field(description="How to accept a slowdown against the history.")
    next_steps: list[NextStep] = Field([], description="What would decide an inconclusive check.")
    measuring_run_ids: list[int] = Field(
        [], description="The unfinished runs that were queued to decide this check."
    )
    results: list[CheckedSeries] = Field(description="The checked series, with the worst first.")
