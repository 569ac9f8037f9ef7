"""Checks the cupy backend and compares it with its peers. A ratio is the peer's time over ours."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from statistics import geometric_mean, median
from typing import Any

from benchmarks import shapes, targets
from benchmarks.gpu.timing import TIMED, Comparison, Timer, case_label, ratio
from benchyard.core.cases import Case
from benchyard.core.precisions import LOW_PRECISIONS, PRECISIONS
from benchyard.core.unit_formatting import format_metric, format_seconds
from benchyard.core.units import unit_of
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.kernels.benchmark import prepare_case
from benchyard_worker.kernels.checks import worst_of

TARGETS = {
    ("stream", "device copy"): 1.0,
    ("fully-connected", "torch"): 0.97,
    ("fully-connected", "torch in a graph"): 0.97,
    ("im2col", "torch"): 2.0,
    ("im2col", "torch in a graph"): 2.0,
    ("rnn", "torch"): 1.0,
    ("rnn", "torch in a graph"): 1.0,
    ("small rnn", "torch"): 2.0,
    ("small rnn", "torch in a graph"): 2.0,
}
_SMALL_HIDDEN, _SMALL_BATCH = 128, 8
_DEEP = {
    "cell": "lstm",
    "inputs": 256,
    "hidden": 256,
    "batch": 32,
    "layers": 2,
    "bidirectional": True,
}


def _cases(workload: str) -> Iterator[shapes.Params]:
    listed = shapes.listed_cases()
    listed["fully-connected"] = [
        {size: layer[size] for size in ("batch", "inputs", "outputs")}
        for layer in listed["fully-connected"]
        if (layer["weights"], layer["cache"]) == ("packed", "cold")
    ]
    listed["rnn"].append(_DEEP)
    listed["stream"] = [{"elements": 2**power} for power in (25, 27)]
    precisions: list[shapes.Params] = [
        {"dtype": name} for name in PRECISIONS if shapes.has_precision(workload, name, GPU_BACKEND)
    ]
    for precision in precisions + [{"tf32": True}] * (workload == "fully-connected"):
        yield from (params | precision for params in listed.get(workload, [{}]))


def _device_copy(comparison: Comparison, case: Case) -> Timer:
    """The time that triad's three arrays would take at the rate of cudaMemcpyAsync's two."""
    length = case.params.model_dump()["elements"]
    source, target = (comparison.device.team.empty(length, case.params.dtype) for _ in range(2))
    source.fill(0.1)

    def run(calls: int) -> None:
        for _ in range(calls):
            target[...] = source

    return lambda calls: 1.5 * comparison.timer(run)(calls)


def _peers(comparison: Comparison, case: Case, benchmark: Any) -> dict[str, Timer]:
    workload, sides = case.workload.name, {}
    if workload == "stream":
        sides["device copy"] = _device_copy(comparison, case)
    if case.params.dtype in LOW_PRECISIONS:
        wide = replace(case, params=case.params.model_copy(update={"dtype": "float32"}))
        sides[targets.FLOAT32] = comparison.ours(
            prepare_case(wide, comparison.device.team), workload
        )
    if workload != "peak":
        with comparison.attempt("its peer"):  # Our own figures are worth having without it.
            sides |= import_module("benchmarks.gpu.peers").torch_sides(comparison, case, benchmark)
    return sides


def _run(comparison: Comparison, workload: str, params: shapes.Params) -> dict[str, float]:
    """Print the case's line, and return its ratios."""
    case, benchmark = comparison.prepare(workload, params, comparison.tuning)
    work, timed = case.work(), TIMED.get(workload, workload)
    unit, peers = unit_of(case.workload.metric), _peers(comparison, case, benchmark)
    stop_monitoring = comparison.device.start_monitoring()
    times: dict[str, list[float]] = {}
    for group in benchmark.groups:
        ours = {name: comparison.ours(benchmark, name) for name in group}
        times |= comparison.times(ours | peers if timed in group else ours)
    flags, details = stop_monitoring()
    if not (check := worst_of(benchmark.check().values())).passed:
        raise AssertionError(check.problem)

    def figure(name: str) -> str:
        seconds = median(times[name])
        if workload == "rnn" and name != timed:
            return format_seconds(seconds)
        return format_metric(unit.metric, unit.from_seconds(seconds, work[name]))

    ratios = {peer: ratio(times[peer], times[timed]) for peer in peers}
    parts = [case_label(workload, params), format_seconds(median(times[timed]))]
    parts += [figure(timed)] * (not unit.is_time)
    parts += [f"{value:.2f}× {peer}" for peer, value in ratios.items()]
    parts += [f"{name} {figure(name)}" for name in work if name != timed]
    parts += filter(None, [benchmark.details(timed).get("time loops"), details.get("GPU clock")])
    if "Python" in (details.get("launches") or ""):
        parts.append("launched from Python")
    print(*parts, *flags, sep="  ", flush=True)
    return ratios


def table(comparison: Comparison, workloads: Sequence[str]) -> bool:
    with comparison.attempt("the versions"):
        details = comparison.device.environment().items()
        print(*(f"{name} {value}" for name, value in details if value), comparison.tuning, sep=", ")
        print(import_module("benchmarks.gpu.peers").describe())
    found: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for workload in workloads:
        for params in _cases(workload):
            is_small = (
                workload == "rnn"
                and params["hidden"] <= _SMALL_HIDDEN
                and params["batch"] <= _SMALL_BATCH
            )
            with comparison.attempt(case_label(workload, params)):
                for peer, value in _run(comparison, workload, params).items():
                    for group in targets.groups_of(workload, params) + ["small rnn"] * is_small:
                        found[group, peer, params.get("dtype", "tf32")].append(value)
    print("\nGeometric mean (range) over the cases")
    has_missed = False
    for (group, peer, precision), ratios in sorted(found.items()):
        target = TARGETS.get((group, peer), 0)
        print(targets.summary(group, peer, precision, ratios, target))
        has_missed |= geometric_mean(ratios) < target
    return not (has_missed or comparison.has_failed)
