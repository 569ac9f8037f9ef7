"""Tests whether `cache=cold` really reads from memory: `python -m benchmarks.cold`.

A layer of one row does little but read its weights. Each figure is its rate at one `rotation`, over
the rate of a single layer that is far larger than the caches. A figure within 10% of 1 means cold.
"""

import argparse
from functools import partial
from statistics import median

from benchmarks.kernels import fresh_processes
from benchmarks.stream import Rate, ratio
from benchyard.core.cases import Case
from benchyard.core.catalogue.fully_connected import COLD_ROTATION
from benchyard.core.precisions import PRECISIONS
from benchyard_worker.harness.hardware import probe_capacity, probe_hardware
from benchyard_worker.harness.sampling import time_calls
from benchyard_worker.harness.topology import pinned_team, usable_cpus
from benchyard_worker.kernels.benchmark import prepare_case
from benchyard_worker.kernels.team import Team

_INPUTS, _OUTPUTS = 1024, 4096
_HUGE_LAYER_CACHE_MULTIPLE = 16


def _reading_rate(team: Team, **params: object) -> Rate:
    """Bytes a second over a whole rotation. The first is left out, as it is in a job."""
    case = Case.parse("fully-connected", {"batch": 1, "inputs": _INPUTS} | params, "numba")
    benchmark = prepare_case(case, team)
    calls = int(benchmark.details("fully-connected")["copies"] or 1)
    size = calls * (case.work()["fully-connected"].bytes or 0)
    seconds = partial(time_calls, benchmark, "fully-connected", calls)
    return lambda: size / median([seconds() for _ in range(4)][1:])


def print_rotations(threads: int, rotations: list[int], rounds: int) -> None:
    team = pinned_team(usable_cpus()[:threads])
    outputs = (
        _HUGE_LAYER_CACHE_MULTIPLE
        * team.caches.total_bytes
        // (PRECISIONS["float32"].item_bytes * _INPUTS)
    )
    from_memory = _reading_rate(team, outputs=outputs, cache="warm")
    for rotation in rotations:
        cold = _reading_rate(team, outputs=_OUTPUTS, rotation=rotation)
        rate, over_memory = ratio(cold, [from_memory], rounds)
        print(f"threads={threads} rotation={rotation}  {rate / 1e9:.1f} GB/s  {over_memory:.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default={1, probe_capacity().threads})
    parser.add_argument("--rotation", type=int, nargs="+", default=sorted({1, 2, 4, COLD_ROTATION}))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(probe_hardware().name)
    with fresh_processes() as pool:
        for threads in options.threads:
            pool.submit(print_rotations, threads, options.rotation, options.rounds).result()


if __name__ == "__main__":
    main()
