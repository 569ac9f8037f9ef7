"""Measures one revision, in three fresh processes for each benchmark."""

import time
from dataclasses import dataclass, field, replace
from statistics import median

from benchyard.core.measurements import Flag, relative_iqr
from benchyard.core.moments import now
from benchyard.core.repo_outcomes import (
    PEAK_MEMORY_SUFFIX,
    Measured,
    RepoFailure,
    Revision,
    is_selected,
    left_out,
    title_of,
)
from benchyard.core.results import MAX_FACTS, Result, SampleSet, Times
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.units import MEMORY, SECONDS
from benchyard_worker.agent.repos.built_revision import BuiltRevision
from benchyard_worker.agent.repos.listing import Listed, Reading, Skipped
from benchyard_worker.agent.repos.sampling_plan import SamplingPlan, WarmUp, plan_sampling
from benchyard_worker.agent.repos.workspace import Suite, Workspace, no_match
from benchyard_worker.harness.environment import probe_environment
from benchyard_worker.harness.interference import Counters, interference_flags
from benchyard_worker.harness.sampling import MIN_SAMPLE_SECONDS, WALL_CLOCK
from benchyard_worker.harness.stopping import StoppingRule

_PROCESSES = 3
_RULE = StoppingRule("auto", budget_seconds=0.2)
_SLOW_CALL_SECONDS = 1  # Such a call gets one sample in each process.
_NOISY_SPREAD = 0.05


@dataclass
class _Benchmark:
    listed: Listed
    warm_up: WarmUp | None = None
    samples: list[SampleSet] = field(default_factory=list)
    flags: set[Flag] = field(default_factory=set)
    readings: list[dict[str, Result]] = field(default_factory=list)
    all_names: list[str] = field(default_factory=list)  # Of the results that it reports.


def measure_revision(
    workspace: Workspace, revision: Revision, patterns: list[str], runtime: str = DEFAULT_RUNTIME
) -> Measured:
    """A benchmark that fails is listed as such. A build that fails raises BuildFailed."""
    suite = workspace.suite_of(revision, patterns)
    measured = Measured(revision=revision, results=[])
    with workspace.open(revision, suite, runtime) as built:
        benchmarks = candidates = list(map(_Benchmark, workspace.list_benchmarks(built, suite)))
        for process in range(_PROCESSES):
            workspace.announce(
                f"Measuring {revision.label}: process {process + 1} of {_PROCESSES}."
            )
            benchmarks = [each for each in benchmarks if _measure(built, each, measured, suite)]
            built.end_runner()
    environment = probe_environment(0, {}) | {"numpy": None, "python": None}
    for result in (result for each in benchmarks for result in _results(each)):
        facts = {k: v for k, v in (environment | result.environment).items() if v}
        own = replace(result, runtime=runtime, measured_at=now(), hardware=None, run=None)
        measured.results.append(replace(own, environment=dict([*facts.items()][:MAX_FACTS])))
    _require_distinct(measured.results)
    if not (measured.results or measured.skipped or measured.failed):
        raise no_match(suite, (name for each in candidates for name in each.all_names))
    return measured


def read_selected(built: BuiltRevision, listed: Listed, suite: Suite) -> Reading:
    """Run a benchmark that reports its own values, and keep those that the patterns select."""
    reading = listed.reading_of(built.begin("read", listed))
    own_names = (listed.title, listed.name, listed.entry.title)
    selected = {
        title: result
        for title, result in reading.results.items()
        if is_selected(suite.patterns, title, result.name, *own_names)
    }
    return reading._replace(results=selected)


def _measure(built: BuiltRevision, benchmark: _Benchmark, measured: Measured, suite: Suite) -> bool:
    """Add one process. Returns whether the benchmark stays in."""
    listed = benchmark.listed
    try:
        if listed.is_timed:
            _sample(built, benchmark)
            return True
        results, unusable, benchmark.all_names = read_selected(built, listed, suite)
        if results and not benchmark.readings:
            measured.skipped += [left_out(listed.title, reason) for reason in unusable]
        benchmark.readings.append(results)
        return bool(benchmark.readings[0])
    except Skipped as reason:
        measured.skipped.append(left_out(listed.title, reason))
    except RepoFailure as error:
        measured.add_failure(listed.title, error)
    return False


def _sample(built: BuiltRevision, benchmark: _Benchmark) -> None:
    listed = benchmark.listed
    reply = built.begin("start", listed, warms_up=not benchmark.warm_up)
    warm_up = benchmark.warm_up = benchmark.warm_up or WarmUp(**reply)
    (plan,) = plan_sampling([warm_up], MIN_SAMPLE_SECONDS)
    before = Counters.read([])
    used = built.ask(listed.timeout, "cpu_seconds")
    benchmark.samples.append(_take_samples(built, listed, plan))
    used = built.ask(listed.timeout, "cpu_seconds") - used
    after = Counters.read([])
    after = replace(after, other_cpu_seconds=after.other_cpu_seconds - used)
    benchmark.flags.update(interference_flags(before, after, threads=1))
    built.ask(listed.timeout, "stop")


def _take_samples(built: BuiltRevision, listed: Listed, plan: SamplingPlan) -> SampleSet:
    began, seconds = time.monotonic(), list[float]()
    while not (reason := _RULE.reason([seconds], time.monotonic() - began)):
        seconds.append(built.ask(listed.timeout, "sample", plan.calls, False)[0])
        if seconds[0] >= _SLOW_CALL_SECONDS:
            break
    return SampleSet(seconds, SECONDS.metric, None, plan.calls, WALL_CLOCK.name, reason or "budget")


def _results(benchmark: _Benchmark) -> list[Result]:
    if not (warm_up := benchmark.warm_up):
        first, *_ = readings = benchmark.readings
        return [_merged([each[title] for each in readings if title in each]) for title in first]
    listed, samples = benchmark.listed, benchmark.samples
    medians = [median(each.values) for each in samples]
    values = [value for each in samples for value in each.values]
    spread = (max(medians) - min(medians)) / median(medians)
    is_noisy = max(spread, *(relative_iqr(each.values) for each in samples)) > _NOISY_SPREAD
    if is_noisy:
        benchmark.flags.add("noisy")
    timed = replace(
        listed.result(SECONDS, median(medians)),
        seconds=replace(Times.of(values), median=median(medians)),
        samples=tuple(samples),
        sample_count=len(values),
        process_medians=tuple(medians),
        spread=spread,
        flags=tuple(sorted(benchmark.flags)),
    )
    if not (peak := warm_up.peak_memory_bytes):
        return [timed]
    return [timed, listed.result(MEMORY, peak, listed.name + PEAK_MEMORY_SUFFIX)]


def _merged(processes: list[Result]) -> Result:
    """The process with the median value, with the spread of all."""
    ordered = sorted(processes, key=lambda each: each.value)
    middle = ordered[(len(ordered) - 1) // 2]
    spread = (ordered[-1].value - ordered[0].value) / middle.value if middle.value else None
    return replace(middle, spread=spread, flags=("noisy",) if (spread or 0) > _NOISY_SPREAD else ())


def _require_distinct(results: list[Result]) -> None:
    seen = set()
    for title in (title_of(each.name, each.params) for each in results):
        if title in seen:
            raise RepoFailure(f"Two benchmarks report {title}. Give each a name in benchyard.toml.")
        seen.add(title)
