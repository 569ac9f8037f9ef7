"""Records how this machine's speed varies while the software stays the same.

Every few seconds it times a triad that exceeds the cache, and a GEMM that fits into it, both on one
thread. The tests of node alerts replay such a recording.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

TRIAD_LENGTH, GEMM_SIZE, CALLS = 2**23, 384, 5


def triad(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    for i in range(len(a)):
        a[i] = b[i] + 0.4 * c[i]


def median_microseconds(kernel: Callable[[], object]) -> int:
    kernel()  # Untimed: it refills the caches after the pause.
    seconds = []
    for _ in range(CALLS):
        start = time.perf_counter()
        kernel()
        seconds.append(time.perf_counter() - start)
    return round(median(seconds) * 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="The JSON file to write.")
    parser.add_argument("description", help="The machine, and what else ran on it.")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--interval", type=float, default=3, help="Seconds between samples.")
    options = parser.parse_args()

    vectors = [np.ones(TRIAD_LENGTH) for _ in range(3)]
    matrix = np.ones((GEMM_SIZE, GEMM_SIZE), np.float32)
    compiled = njit(triad)
    kernels = {"triad": lambda: compiled(*vectors), "gemm": lambda: matrix @ matrix}
    traces: dict[str, list[int]] = {name: [] for name in kernels}
    with threadpool_limits(1):
        for _ in range(round(options.minutes * 60 / options.interval)):
            due = time.monotonic() + options.interval
            for name, kernel in kernels.items():
                traces[name].append(median_microseconds(kernel))
            time.sleep(max(0, due - time.monotonic()))
    recording = {"description": options.description, "interval_seconds": options.interval}
    options.output.write_text(json.dumps(recording | {"microseconds": traces}) + "\n")


if __name__ == "__main__":
    main()
