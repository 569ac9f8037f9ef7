"""The answer of `accept`. These are plain dataclasses, since a delivery has 30,000 results."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import Field

from benchyard.core.units import Metric
from benchyard.stats.acceptance.decisions import Verdict

Margin = Annotated[
    float | None,
    Field(description="How much faster than its limit: 0.03 is 3% faster. A miss is negative."),
]


@dataclass(slots=True)
class CheckedResult:
    """One requirement on one device."""

    requirement: Annotated[int, Field(description="An index into `requirements`.")]
    device: str
    verdict: Verdict
    value: float | None
    margin: Margin
    measurements: int
    problem: Annotated[str | None, Field(description="Why it does not pass.")] = None
    drift: Annotated[
        float | None,
        Field(description="In a burn-in, the change of speed from its first third to its last."),
    ] = None
    is_outlier: bool = False


@dataclass(slots=True)
class Problem:
    verdict: Verdict
    text: str
    job_id: int | None = None


@dataclass(slots=True)
class NodeBurnIn:
    seconds: float
    measurements: int
    throttled: Annotated[int, Field(description="Measurements that were held back.")]
    wrong_answers: int
    drift: Annotated[float | None, Field(description="The worst drift of its results.")]


@dataclass(slots=True)
class JudgedNode:
    node_id: str
    name: str
    verdict: Verdict
    margin: Annotated[float | None, Field(description="The smallest margin of its results.")]
    is_outlier: Annotated[bool, Field(description="It passes, but differs from its peers.")]
    problems: Annotated[list[Problem], Field(description="Why it does not pass, worst first.")]
    warnings: Annotated[list[str], Field(description="They do not change the verdict.")]
    inventory: dict[str, str | None]
    burn_in: NodeBurnIn | None
    results: list[CheckedResult]


@dataclass(slots=True)
class Trend:
    """Speed over a burn-in, as a share of the speed at its start, at equal steps of time."""

    name: str
    speeds: list[float]


@dataclass(slots=True)
class RequirementSummary:
    title: str
    workload: str
    name: str
    expected: Annotated[str | None, Field(description="As the suite writes it.")]
    metric: Metric
    limit: float | None
    median: float | None = None
    worst: float | None = None
    counts: dict[Verdict, int] = field(default_factory=dict)
    trends: list[Trend] = field(default_factory=list)


@dataclass(slots=True)
class Acceptance:
    verdict: Verdict
    sentence: str
    title: str
    description: str | None
    counts: dict[Verdict, int]
    notes: list[str]
    first_measured_at: datetime | None
    last_measured_at: datetime | None
    burn_in: str | None
    expected_inventory: dict[str, int | str]
    requirements: list[RequirementSummary]
    nodes: Annotated[list[JudgedNode], Field(description="Worst first.")]
    unfinished_jobs: int = 0
    run_ids: list[int] = field(default_factory=list)
