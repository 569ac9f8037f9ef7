"""How the CPU kernels scale from one core to all, beside their peers: `python -m benchmarks.cores`.

A figure is the numba backend's rate, and a ratio is the peer's time over ours on as many threads.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import kernels, stream
from benchmarks.shapes import Params
from benchyard.core.cases import Case
from benchyard.core.catalogue.stream import StreamParameters
from benchyard.core.unit_formatting import format_metric
from benchyard_worker.harness.hardware import probe_capacity, probe_hardware

_LARGE_LAYER = {"batch": 784, "inputs": 4608, "outputs": 512}
CASES: dict[str, tuple[str, Params]] = {
    "peak": ("peak", {}),
    "fully-connected 196×512×512": ("fully-connected", {"weights": "packed", "cache": "warm"}),
    "fully-connected 784×4608×512": (
        "fully-connected",
        _LARGE_LAYER | {"weights": "packed", "cache": "warm"},
    ),
    "im2col": ("im2col", {}),
    "LSTM 256, batch 32": ("rnn", {}),
    "LSTM 512, batch 64": ("rnn", {"inputs": 512, "hidden": 512, "batch": 64}),
}


def print_triad(params: StreamParameters, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        row = stream.Comparison(params, Path(folder)).row("triad", rounds, with_likwid=False)
    print(f"  {row}", flush=True)


def print_networks(threads: int, rounds: int) -> None:
    comparison = kernels.Comparison(threads, rounds)
    for label, (workload, params) in CASES.items():
        case = Case.parse(workload, params | {"threads": threads})
        seconds, ratios = comparison.run(workload, params | {"dtype": "float32"})
        metric, work = case.workload.metric, case.work()[kernels.TIMED.get(workload, workload)]
        figures = (f"{ratio:.2f}× {peer}" for peer, ratio in ratios.items())
        rate = format_metric(metric, getattr(work, metric) / seconds)
        print(f"  {label:30}{rate:15}", *figures, sep="  ", flush=True)


def main() -> None:
    capacity = probe_capacity()
    powers = {2**power for power in range(capacity.threads.bit_length())}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--threads", type=int, nargs="+", default=sorted(powers | {capacity.threads})
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(probe_hardware().name)
    with kernels.fresh_processes() as pool:
        for threads in options.threads:
            print(f"threads={threads}", flush=True)
            triad = StreamParameters(threads=threads).resolve(capacity)
            pool.submit(print_triad, triad, options.rounds).result()
            pool.submit(print_networks, threads, options.rounds).result()


if __name__ == "__main__":
    main()
