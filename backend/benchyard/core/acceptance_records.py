"""What `accept` needs to know of a run beside its results. Node files and exports carry it."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field

from benchyard.core.machine import NodeRecord
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName
from benchyard.core.suites import Params, Suite
from benchyard.core.text import Label, Log

MAX_NODES = 100_000
# By the reference's name, and then by a requirement's title, its value in the workload's metric.
ReferenceValues = dict[Label, dict[str, Annotated[float, Field(gt=1e-15, lt=1e30)]]]


class Terms(BaseModel, defer_build=True):
    """What a run was to be judged by when it started. A later edit of the suite has no effect."""

    suite: Suite
    references: ReferenceValues = {}


class FailedCase(BaseModel, defer_build=True):
    """A case that crashed, ran out of time, did not fit the node, or gave a wrong answer."""

    workload: Label
    params: Params = Field(description="As requested.")
    backend: Label
    runtime: RuntimeName = DEFAULT_RUNTIME
    device: Label
    failed_at: AwareDatetime
    error: Log


class NodeInRun(BaseModel, defer_build=True):
    record: NodeRecord
    failures: list[FailedCase] = Field([], max_length=10_000)

    def merged_with(self, later: "NodeInRun") -> "NodeInRun":
        added = [each for each in later.failures if each not in self.failures]
        return NodeInRun(record=later.record, failures=[*self.failures, *added])


class AcceptanceRecord(BaseModel, defer_build=True):
    terms: Terms
    nodes: dict[Label, NodeInRun] = Field(
        {}, max_length=MAX_NODES, description="Each node's record, by the node's id."
    )


def requested_in_place(ran: dict[str, Any], requested: dict[str, Any]) -> dict[str, Any]:
    """The requested values that a node replaced by its own, such as {"threads": "all"}."""
    return {name: requested[name] for name in ran if requested.get(name, ran[name]) != ran[name]}
