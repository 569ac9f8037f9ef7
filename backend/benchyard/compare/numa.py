"""Finds the slow NUMA nodes in a run that measured several of one machine."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.change_wording import format_change
from benchyard.core.job_results import JobResult
from benchyard.jobs import queries
from benchyard.jobs.schemas import JobView, RunSummary
from benchyard.results.comparing.rows import grouped
from benchyard.stats.thresholds import DEFAULT_THRESHOLD

# One process does not show its noise, so it must lose twice as much.
_SINGLE_PROCESS_THRESHOLD = 2 * DEFAULT_THRESHOLD
_MAX_DESCRIBED = 10


class Measured(NamedTuple):
    job: JobView
    result: JobResult

    @property
    def numa(self) -> int:
        return int(self.job.params["numa"])

    @property
    def speeds(self) -> list[float]:
        """Each process's speed. NUMA nodes that differ in size may have done different work."""
        return [self._work / seconds for seconds in self.result.process_medians] or [self.speed]

    @property
    def speed(self) -> float:
        return self._work / self.result.seconds.median

    @property
    def _work(self) -> int:
        return self.result.flops or self.result.bytes or 1


class SlowNumaNode(NamedTuple):
    slow: Measured
    reference: Measured

    @property
    def loss(self) -> float:
        return 1 - self.slow.speed / self.reference.speed

    @property
    def change(self) -> str:
        """For example "12% slower"."""
        return format_change(self.slow.speed / self.reference.speed)

    @property
    def is_clear(self) -> bool:
        own, theirs = self.slow.speeds, self.reference.speeds
        threshold = DEFAULT_THRESHOLD if len(own) > 1 else _SINGLE_PROCESS_THRESHOLD
        return self.loss > threshold and max(own) < min(theirs)

    @property
    def sentence(self) -> str:
        slow, reference = self
        case = " ".join(dict.fromkeys([slow.job.workload, slow.result.name]))
        sentence = (
            f"NUMA node {slow.numa} of {slow.job.hostname} is {self.change} than "
            f"NUMA node {reference.numa} in {case}."
        )
        if (memory := _memory(slow)) != _memory(reference):
            sentence += f" It has {memory} of memory, against {_memory(reference)}."
        if (threads := _threads(slow)) != _threads(reference):
            sentence += f" It ran with threads={threads}, against {_threads(reference)}."
        if "contended" in slow.result.flags:
            sentence += " Other programs were running, so measure it again."
        return sentence


def _memory(measured: Measured) -> str:
    return str(measured.result.details.get("NUMA memory", "")).partition(", ")[0]


def _threads(measured: Measured) -> object:
    return (measured.job.resolved_params or {}).get("threads")


def _case_of(measured: Measured) -> Hashable:
    job = measured.job
    params = json.dumps(job.params | {"numa": None}, sort_keys=True)
    return (
        job.node_id,
        job.workload,
        job.resolved_backend,
        job.runtime,
        params,
        measured.result.name,
    )


def _is_confined(job: JobView) -> bool:
    return not job.repo and isinstance(job.params.get("numa"), int)


def slow_numa_nodes(
    session: Session, run: RunSummary, shown: Sequence[JobView]
) -> list[SlowNumaNode]:
    """Give the worst result of each job on a slow NUMA node, the largest loss first.

    A page shows only some jobs of a large run. The others are read too, but not while it polls.
    """
    jobs: Iterable[JobView] = shown
    if run.is_finished and len(shown) < sum(run.counts.values()) and any(map(_is_confined, shown)):
        jobs = queries.each_job_of_run(session, run.id)
    confined = [
        Measured(job, result)
        for job in filter(_is_confined, jobs)
        for result in job.results
        if result.valid and not result.is_excluded
    ]
    found = [each for sweep in grouped(confined, _case_of) for each in _slow_in(sweep)]
    found.sort(key=lambda each: -each.loss)
    return [own[0] for own in grouped(found, attrgetter("slow.job.id"))]


def describe_slow(slow: Sequence[SlowNumaNode]) -> list[str]:
    """A sentence for each NUMA node, about its largest loss."""
    worst = [own[0] for own in grouped(slow, attrgetter("slow.job.node_id", "slow.numa"))]
    sentences = [each.sentence for each in worst[:_MAX_DESCRIBED]]
    if len(worst) > _MAX_DESCRIBED:
        sentences.append(f"In all, {len(worst)} NUMA nodes are slow. The charts mark each one.")
    return sentences


def _slow_in(sweep: Sequence[Measured]) -> Iterator[SlowNumaNode]:
    """The reference is the NUMA node of median speed, or the faster of two."""
    reference = sorted(sweep, key=attrgetter("speed"))[len(sweep) // 2]
    candidates = (SlowNumaNode(each, reference) for each in sweep if each.numa != reference.numa)
    return (each for each in candidates if each.is_clear)
