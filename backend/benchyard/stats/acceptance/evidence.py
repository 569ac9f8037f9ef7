"""What is known of a node: its measurements and its failures, from one or several runs."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from benchyard.core.acceptance_records import FailedCase, Terms
from benchyard.core.catalogue import shown_workload
from benchyard.core.machine import NodeRecord
from benchyard.core.measurements import WRONG_RESULT
from benchyard.core.units import Metric, unit_of


class Setting(NamedTuple):
    """A case as it ran. Parameters are JSON, so that a setting can be the key of a cache."""

    workload: str
    backend: str
    runtime: str
    params_json: str
    requested_json: str | None  # What was requested in their place, such as threads=all.

    @property
    def requested(self) -> dict[str, Any]:
        params: dict[str, Any] = json.loads(self.params_json)
        return {**params, **json.loads(self.requested_json or "{}")}


class Figure(NamedTuple):
    """One measurement of one result."""

    setting: Setting
    name: str
    device: str
    run: datetime  # When its run was created.
    measured_at: datetime
    median: float  # In the workload's metric.
    seconds_min: float | None
    seconds_median: float | None
    spread: float | None
    is_valid: bool
    flags: tuple[str, ...]

    def headline(self, metric: Metric) -> float:
        """The figure that Benchyard prints first: the best for STREAM, and else the median."""
        own_metric, uses_best = _metric_and_statistic(self.setting.workload)
        best, middle = self.seconds_min, self.seconds_median
        speedup = middle / best if uses_best and best and middle else 1
        if metric != own_metric:
            return (middle or float("inf")) / speedup
        return unit_of(metric).sped_up(self.median, speedup)


def of_latest_run(figures: Sequence[Figure]) -> list[Figure]:
    """In the order in which they were measured."""
    latest_run = max((figure.run for figure in figures), default=None)
    return sorted((f for f in figures if f.run == latest_run), key=attrgetter("measured_at"))


@lru_cache(maxsize=256)
def _metric_and_statistic(workload_name: str) -> tuple[Metric, bool]:
    workload = shown_workload(workload_name)
    return workload.metric, workload.headline == "min"


class Failure(NamedTuple):
    case: FailedCase
    run: datetime
    job_id: int | None = None

    @property
    def setting(self) -> Setting:
        case = self.case
        return Setting(case.workload, case.backend, case.runtime, json.dumps(case.params), None)

    @property
    def is_wrong_answer(self) -> bool:
        return self.case.error.startswith(WRONG_RESULT)


@dataclass
class NodeEvidence:
    node_id: str
    record: NodeRecord
    figures: list[Figure] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    unfinished_jobs: int = 0


@dataclass
class Evidence:
    nodes: dict[str, NodeEvidence] = field(default_factory=dict)
    terms: dict[datetime, Terms] = field(default_factory=dict)  # By their run's creation.
    run_names: dict[str, None] = field(default_factory=dict)
    unassigned_jobs: int = 0  # Unfinished jobs that no node has taken yet.

    @property
    def figures(self) -> Iterable[Figure]:
        return (figure for node in self.nodes.values() for figure in node.figures)

    @property
    def unfinished_jobs(self) -> int:
        return self.unassigned_jobs + sum(node.unfinished_jobs for node in self.nodes.values())
