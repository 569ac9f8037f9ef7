"""A process that takes CPU time and memory bandwidth in random bursts."""

import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from benchyard_worker.harness.parent_death import child_environment, die_with_parent

_LONGEST_SECONDS = 12 * 3600
_BURST_SECONDS = (0.02, 3.0)  # Bursts and pauses last this long, evenly on a logarithmic scale.


@contextmanager
def noisy_neighbour() -> Iterator[None]:
    environment = child_environment() | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-m", __name__], env=environment) as process:
        try:
            yield
        finally:
            process.kill()


def main() -> None:
    die_with_parent()
    source, target = np.ones((2, 2**24))  # 128 MiB each.
    matrix = np.ones((300, 300))
    loads = [partial(np.copyto, target, source), partial(np.matmul, matrix, matrix)]

    def duration() -> float:
        return float(np.exp(random.uniform(*np.log(_BURST_SECONDS))))

    end = time.monotonic() + _LONGEST_SECONDS
    while time.monotonic() < end:
        load, burst_end = random.choice(loads), time.monotonic() + duration()
        while time.monotonic() < burst_end:
            load()
        time.sleep(duration())


if __name__ == "__main__":
    main()
