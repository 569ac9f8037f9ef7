"""Merges the outcomes of a job's processes into one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from statistics import median

from benchyard.core.measurements import Check, Measurement, Outcome
from benchyard.core.runtimes import SHARED_FACTS


def is_contended(measurement: Measurement) -> bool:
    return "contended" in measurement.flags


def merge_outcomes(outcomes: Sequence[Outcome], wanted: int) -> Outcome:
    """Each result keeps the samples of the `wanted` processes that were least disturbed."""
    first = outcomes[0]
    for outcome in outcomes:
        before, after = first.environment, outcome.environment
        changes = [
            f"{name} from {before.get(name) or 'unknown'} to {after.get(name) or 'unknown'}"
            for name in before | after
            if _has_changed(name, before.get(name), after.get(name))
        ]
        if changes:
            summary = "The node's software or settings changed during the job"
            return Outcome.failed(f"{summary}: {', '.join(changes)}.")
    by_kernel = defaultdict(list)  # In a pair, a decided result is missing from later processes.
    for outcome in outcomes:
        for measurement in outcome.measurements:
            by_kernel[measurement.name].append(measurement)
    return Outcome(
        measured_at=first.measured_at,
        measurements=[_merge_measurements(parts, wanted) for parts in by_kernel.values()],
        environment=first.environment,
        peak_memory_bytes=max(outcome.peak_memory_bytes or 0 for outcome in outcomes) or None,
        log="".join(outcome.log for outcome in outcomes),
    )


def _has_changed(name: str, before: str | None, after: str | None) -> bool:
    """A sensor of the machine may fail to answer once. A package that has gone is a change."""
    return before != after and not (name in SHARED_FACTS and None in (before, after))


def _merge_details(parts: Sequence[Measurement]) -> dict[str, str | None]:
    """The first process's details, plus any that only a later one has, such as throttling."""
    details = reduce(lambda known, part: known | part.details | known, parts, parts[0].details)
    # List every launch mode, because one process without CUDA graphs slows the whole result.
    modes = {mode for p in parts for mode in (p.details.get("launches") or "").split(" and ")}
    launches = " and ".join(sorted(modes - {""}))
    return details | {"launches": launches} if launches else details


def _contention_rank(part: Measurement) -> float:
    """A sort key. It is 0 for every undisturbed process, so speed never selects among those."""
    return median(part.samples[0].seconds) if is_contended(part) else 0


def _merge_measurements(measured: Sequence[Measurement], wanted: int) -> Measurement:
    kept = sorted(range(len(measured)), key=lambda index: _contention_rank(measured[index]))[
        :wanted
    ]
    parts = [measured[index] for index in sorted(kept)]
    details = _merge_details(parts)
    if extra := len(measured) - len(parts):
        details = details | {"extra processes": f"{extra}, because other work disturbed the job"}
    return Measurement(
        name=parts[0].name,
        samples=[process for part in parts for process in part.samples],
        check=reduce(Check.worse, (part.check for part in parts)),
        flags=sorted({flag for part in parts for flag in part.flags}),
        details=details,
        curve=parts[0].curve,
    )
