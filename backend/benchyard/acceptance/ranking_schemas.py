"""The query and the reply of a ranking of nodes."""

import math
from typing import Literal

from pydantic import BaseModel, Field

from benchyard.core.result_schemas import WithUnit
from benchyard.core.units import Metric
from benchyard.results.comparing import environments
from benchyard.results.comparing.schemas import (
    DEFAULT_PERCENT,
    Branch,
    OptionalRunId,
    Percent,
    Text,
)
from benchyard.stats.verdicts.outliers import MIN_NODES

Verdict = Literal["failed", "slow", "missing", "inconclusive", "fast", "typical"]  # Worst first.


class RankingQuery(BaseModel):
    hardware: Text = Field(
        "",
        description="A class's id or name. Without one, `nodes` and `cases` are the largest "
        "class's, and `sentence` and `other_classes` cover the others too.",
    )
    run: OptionalRunId = Field(None, description="Without a run, the latest results are used.")
    branch: Branch = ""
    threshold: Percent = DEFAULT_PERCENT


class RankedNode(BaseModel):
    node_id: str
    device: str
    name: str
    verdict: Verdict
    ratio: float | None = Field(description="The geometric mean of its `ratios` in all cases.")
    failed_job_id: int | None
    is_drained: bool = Field(description="A drained node gets no new jobs, but is still ranked.")
    notes: list[str] = Field(description="Why it may lack results, or have only old ones.")
    flags: list[str] = Field(description="`contended` if it has no clean result in some case.")
    differences: list[environments.ReferenceDifference] = Field(
        description="How its environment differs from that of most nodes of the class."
    )


class RankedCase(WithUnit):
    key: str
    title: str
    metric: Metric
    flags: list[str]
    median: float | None = Field(description="The median over the nodes, preferring clean results.")
    fails_on_most: bool = Field(description="The case failed on most of the nodes that ran it.")
    ratios: list[float | None] = Field(description="Each node's speed divided by the median.")
    verdicts: list[Verdict | None] = Field(description="Null if a node lacks a case that few have.")
    contended: list[bool] = Field(description="Whether each node has only a contended result.")


class OtherClass(BaseModel):
    hardware_id: int
    hardware_name: str
    verdict: Verdict | None = Field(
        description="Its worst node's. Null if too few nodes have results, and none has failed."
    )
    sentence: str


class Ranking(BaseModel):
    sentence: str = Field("", description="Which nodes are slow, failed or lack results.")
    hardware_id: int | None
    hardware_name: str | None
    nodes: list[RankedNode] = Field(
        description="The worst node comes first. Each case's lists are in the same order."
    )
    cases: list[RankedCase]
    other_classes: list[OtherClass] = Field([], description="Empty if the query names a class.")

    @property
    def verdict(self) -> Verdict | None:
        """The worst node's. Where too few nodes have results, only a failure counts."""
        worst = self.nodes[0].verdict if self.nodes else None
        if worst != "failed" and sum(bool(node.ratio) for node in self.nodes) < MIN_NODES:
            return None
        return "typical" if worst == "fast" else worst

    def cases_where(self, node_index: int, verdict: Verdict) -> list[RankedCase]:
        """List the cases in which a node has this verdict, its slowest first."""
        cases = [case for case in self.cases if case.verdicts[node_index] == verdict]
        return sorted(cases, key=lambda case: case.ratios[node_index] or 0)

    def slowest_first(
        self, case: RankedCase | None
    ) -> list[tuple[RankedNode, float | None, Verdict | None, bool]]:
        """List each node with its ratio, verdict and contention, in one case or in all."""
        ratios = case.ratios if case else [node.ratio for node in self.nodes]
        verdicts = case.verdicts if case else [node.verdict for node in self.nodes]
        contended = case.contended if case else [bool(node.flags) for node in self.nodes]
        rows = zip(self.nodes, ratios, verdicts, contended, strict=True)
        return sorted(rows, key=lambda row: row[1] or math.inf)
