"""Compares STREAM on the numba backend with its peers: `python -m benchmarks.stream`.

The sides alternate for several rounds. Each figure is the median of our rate over the peer's.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.kernels import fresh_processes
from benchmarks.stream_peers import C_FORMS, CLoops, likwid_kernels, likwid_rate
from benchyard.core.catalogue.stream import StreamParameters
from benchyard_worker.harness.hardware import probe_capacity, probe_hardware
from benchyard_worker.harness.sampling import calibrate, time_calls
from benchyard_worker.harness.topology import pinned_team, usable_cpus
from benchyard_worker.kernels.stream import on_numba, on_numpy
from benchyard_worker.kernels.stream.arrays import START, Arrays

SIZES = [1_001, 12_345, 400_009, 2**25, 50_000_017]
# OpenMP's threads spin for some milliseconds after a region; they must be asleep before we start.
_OPENMP_SETTLES_SECONDS = 0.03
_LIKWID_CALLS = 20
_LIKWID_ROUNDS = 5

Rate = Callable[[], float]


def ratio(ours: Rate, peers: list[Rate], rounds: int) -> tuple[float, float]:
    """Our median rate, and the median ratio to whichever peer does best against us."""
    sides = [ours, *peers]
    rates: list[list[float]] = [[] for _ in sides]
    for round_number in range(rounds):
        for side in range(len(sides))[:: -1 if round_number % 2 else 1]:
            rates[side].append(sides[side]())
    ratios = [median(x / y for x, y in zip(rates[0], peer, strict=True)) for peer in rates[1:]]
    return median(rates[0]), min(ratios)


class Comparison:
    """One size, precision and thread count. Each side warms up just before it is timed."""

    def __init__(self, params: StreamParameters, folder: Path) -> None:
        cpus = usable_cpus()[: int(params.threads)]
        self.params, self.work = params, params.work()
        self.cpus = [cpu.number for cpu in cpus]
        self.loops = CLoops(params.dtype, self.cpus, folder)
        self.arrays = Arrays(params, pinned_team(cpus))
        self.numba, self.numpy = on_numba.Kernels(self.arrays), on_numpy.Kernels(self.arrays)

    def _rate(self, name: str, calls: int, seconds_of: Callable[[int], float]) -> float:
        seconds_of(1 + calls // 4)
        return (self.work[name].bytes or 0) * calls / seconds_of(calls)

    def _c_rate(self, name: str, calls: int, form: str) -> float:
        rate = self._rate(name, calls, partial(self.loops.seconds, name, form, self.arrays))
        time.sleep(_OPENMP_SETTLES_SECONDS)
        return rate

    def row(self, name: str, rounds: int, with_likwid: bool) -> str:
        self.arrays.fill(START | {"c": 0.3})
        ours = partial(time_calls, self.numba, name)
        calls = calibrate(ours)
        our_rate = partial(self._rate, name, calls, ours)
        loops: list[Rate] = [partial(self._c_rate, name, calls, form) for form in C_FORMS]
        rate, over_c = ratio(our_rate, loops, rounds)
        footprint = self.work[name].footprint_bytes
        is_beyond_cache = footprint >= 4 * self.arrays.team.caches.total_bytes
        target = 0.95 if not is_beyond_cache else 1.0 if name in ("dot", "nstream") else 1.3
        cells = [f"{name:8}{rate / 1e9:7.1f} GB/s", _verdict("C", over_c, target)]
        if is_beyond_cache and with_likwid and (kernels := likwid_kernels(name, self.params.dtype)):
            peers: list[Rate] = [
                partial(likwid_rate, kernel, footprint, self.cpus, _LIKWID_CALLS)
                for kernel in kernels
            ]
            our_mean = partial(self._rate, name, _LIKWID_CALLS, ours)
            cells.append(_verdict("likwid", ratio(our_mean, peers, _LIKWID_ROUNDS)[1], 0.97))
        if is_beyond_cache and name == "triad":
            numpy = partial(self._rate, name, calls, partial(time_calls, self.numpy, name))
            cells.append(_verdict("numpy", ratio(our_rate, [numpy], rounds)[1], 2.0))
        return "  ".join(cells)


def _verdict(peer: str, measured: float, target: float) -> str:
    return f"{measured:6.3f}× {peer} ({'≥' if measured >= target else 'MISSED'} {target})"


def print_comparison(params: StreamParameters, rounds: int, with_likwid: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sides = Comparison(params, Path(folder))
        print(f"\n{params.elements} elements, {params.dtype}, {params.threads} threads")
        for name in params.kernels:
            print(f"  {sides.row(name, rounds, with_likwid)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, nargs="+", default=SIZES)
    parser.add_argument("--dtype", nargs="+", default=["float64", "float32"])
    parser.add_argument("--threads", type=int, nargs="+", default={1, probe_capacity().threads})
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--no-likwid", action="store_true", help="It takes most of the time.")
    options = parser.parse_args()
    with_likwid = not options.no_likwid and shutil.which("likwid-bench") is not None
    print(probe_hardware().name, "" if with_likwid else "(likwid-bench is not run)")
    with fresh_processes() as pool:
        for elements in options.elements:
            for dtype in options.dtype:
                for threads in options.threads:
                    params = StreamParameters(elements=elements, dtype=dtype, threads=threads)
                    pool.submit(print_comparison, params, options.rounds, with_likwid).result()


if __name__ == "__main__":
    main()
