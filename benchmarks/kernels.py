"""Compares the numba backend with torch, ONNX Runtime and XNNPACK: `python -m benchmarks.kernels`.

The libraries alternate for several rounds. Each figure is the median of the peer's time over ours.
"""

import argparse
import multiprocessing
import os
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from ctypes.util import find_library
from functools import partial
from importlib import import_module
from itertools import cycle
from statistics import median
from typing import Any

import psutil

from benchmarks import peers, shapes, targets
from benchyard.core.cases import Case, describe_params
from benchyard.core.precisions import HALF_PRECISIONS, LOW_PRECISIONS, PRECISIONS
from benchyard.core.workload import TORCH
from benchyard_worker.harness.hardware import probe_capacity, probe_hardware
from benchyard_worker.harness.sampling import time_calls
from benchyard_worker.harness.topology import pinned_team, usable_cpus
from benchyard_worker.harness.torch_loading import import_torch_on
from benchyard_worker.kernels.benchmark import prepare_case
from benchyard_worker.kernels.fully_connected.layer import Layer

Timer = Callable[[int], float]  # Seconds for that many calls.
Ratios = dict[tuple[str, str, str], list[float]]  # By group of cases, peer and precision.

_SAMPLE_SECONDS = 0.004
_MAX_ONNX_NODES = 1000
TIMED = {"rnn": "train-step", "pi-lstm": "epoch"}


def _timer(run: Callable[[int], object]) -> Timer:
    def seconds(calls: int) -> float:
        start = time.perf_counter()
        run(calls)
        return time.perf_counter() - start

    return seconds


def _onnx_timer(layer: Layer, is_unsigned: bool = False) -> Timer:
    rounds, copies = _timer(peers.onnx_gemms(layer, is_unsigned)), len(layer.copies)
    return lambda calls: rounds(count := -(-calls // copies)) * calls / (count * copies)


def _wait_until_no_thread_spins() -> None:
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


class Comparison:
    def __init__(self, threads: int, rounds: int) -> None:
        self._cpus = usable_cpus()[:threads]
        import_torch_on([cpu.number for cpu in self._cpus], threads)
        self._team, self._rounds = pinned_team(self._cpus), rounds
        import_module(TORCH).set_num_threads(threads)  # For pi-lstm, which has no torch backend.
        self._pinned = {os.getpid()}

    def _pin_new_threads(self) -> None:
        """Spread the peers' new threads over the CPUs. They inherit this thread's pinning."""
        new = sorted({thread.id for thread in psutil.Process().threads()} - self._pinned)
        for thread, cpu in zip(new, cycle(self._cpus[1:]), strict=False):
            if os.sched_getaffinity(thread) == {self._cpus[0].number}:
                os.sched_setaffinity(thread, {cpu.number or 0})
        self._pinned.update(new)

    def _ours(
        self, workload: str, params: shapes.Params, backend: str = "numba"
    ) -> tuple[Any, Timer]:
        case = Case.parse(workload, params | {"threads": self._team.size}, backend)
        benchmark = prepare_case(case, self._team)
        return benchmark, partial(time_calls, benchmark, TIMED.get(workload, workload))

    def _at_peak(self, workload: str, params: shapes.Params) -> Timer:
        """The time that the case would take at the peak rate of its precision."""
        peak = self._ours("peak", {"dtype": params["dtype"]})[1]
        own, of_peak = (
            Case.parse(name, given | {"threads": self._team.size}).work()[TIMED.get(name, name)]
            for name, given in [(workload, params), ("peak", {})]
        )
        return lambda calls: peak(3) / 3 * calls * (own.flops or 0) / (of_peak.flops or 1)

    def _layer_peers(self, layer: Layer) -> dict[str, Timer]:
        params, sides = layer.params, {}
        # On a CPU, ONNX Runtime has no products in 16 bits.
        if len(layer.copies) <= _MAX_ONNX_NODES and params.dtype not in HALF_PRECISIONS:
            sides["ONNX Runtime"] = _onnx_timer(layer)
            if params.dtype == "int8" and targets.is_native("int8"):
                sides[targets.UNSIGNED_ONNX] = _onnx_timer(layer, is_unsigned=True)
        if (params.weights, params.dtype) == ("packed", "float32") and find_library("XNNPACK"):
            sides["XNNPACK"] = _timer(peers.xnnpack_layer(layer))
        return sides

    def _sides(self, workload: str, params: shapes.Params) -> dict[str, Timer]:
        benchmark, ours = self._ours(workload, params)
        sides = {"ours": ours}
        if workload == "pi-lstm":
            sides[TORCH] = _timer(peers.torch_pi_epoch(benchmark.examples, params["dtype"]))
        elif workload != "peak":
            sides[TORCH] = self._ours(workload, params, TORCH)[1]
        if workload == "im2col":
            sides["numpy"] = self._ours(workload, params, "numpy")[1]
        if workload == "fully-connected":
            sides |= self._layer_peers(benchmark.layer)
            if params["dtype"] in LOW_PRECISIONS:
                sides[targets.FLOAT32] = self._ours(workload, params | {"dtype": "float32"})[1]
        if targets.is_compute_bound(workload, params):
            sides["peak"] = self._at_peak(workload, params)
        return sides

    def run(self, workload: str, params: shapes.Params) -> tuple[float, dict[str, float]]:
        """Our time for one call, and the ratio to each peer."""
        sides, calls = self._sides(workload, params), {}
        for name, timer in sides.items():
            if self._team.size > 1 or timer(1) < 0.05:
                timer(1)
            self._pin_new_threads()
            calls[name] = max(1, round(_SAMPLE_SECONDS / timer(1)))
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        for round_number in range(self._rounds):
            for name in list(sides)[:: -1 if round_number % 2 else 1]:
                if self._team.size > 1:
                    self._pin_new_threads()
                    _wait_until_no_thread_spins()
                # Take the better of two runs, since the first wakes threads and warms the data.
                first = sides[name](calls[name])
                best = first if first > 0.05 else min(first, sides[name](calls[name]))
                seconds[name].append(best / calls[name])
        ours = seconds.pop("ours")
        ratios = {
            n: median(t / o for t, o in zip(s, ours, strict=True)) for n, s in seconds.items()
        }
        return median(ours), ratios


def run_all(cases: list[tuple[str, shapes.Params]], threads: int, rounds: int) -> Ratios:
    comparison = Comparison(threads, rounds)
    found: Ratios = defaultdict(list)
    for workload, params in cases:
        seconds, ratios = comparison.run(workload, params)
        figures = "  ".join(f"{ratio:.2f}× {peer}" for peer, ratio in ratios.items())
        label = describe_params(workload, params | {"threads": threads})
        print(f"{workload} {label}  {seconds * 1e6:.1f} µs  {figures}", flush=True)
        for peer, ratio in ratios.items():
            for group in targets.groups_of(workload, params):
                found[group, peer, params["dtype"]].append(ratio)
    return found


def fresh_processes() -> ProcessPoolExecutor:
    """A pool that gives each task a new process, because a comparison pins its process."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # torch allocates its outputs. Making glibc keep freed memory spares it the page faults.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**25), MALLOC_TRIM_THRESHOLD_=str(2**32))
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", nargs="+", default=list(shapes.listed_cases()))
    parser.add_argument("--dtype", nargs="+", default=list(PRECISIONS))
    parser.add_argument("--threads", type=int, nargs="+", default={1, probe_capacity().threads})
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, help="Draw random shapes instead of the listed ones.")
    options = parser.parse_args()
    chosen = (
        shapes.listed_cases()
        if options.seed is None
        else shapes.random_cases(options.seed, count=12)
    )
    cases = [
        (workload, params | {"dtype": dtype})
        for workload in options.workload
        for dtype in options.dtype
        if shapes.has_precision(workload, dtype, "numba")
        for params in chosen[workload]
    ]
    print(probe_hardware().name)
    found: Ratios = defaultdict(list)
    with fresh_processes() as pool:
        for threads in options.threads:
            for key, ratios in (
                pool.submit(run_all, cases, threads, options.rounds).result().items()
            ):
                found[key] += ratios
    print("\nGeometric mean (range) over the cases")
    for (group, peer, dtype), ratios in sorted(found.items()):
        print(targets.summary(group, peer, dtype, ratios, targets.on_cpu(group, peer, dtype)))


if __name__ == "__main__":
    main()
