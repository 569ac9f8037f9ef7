"""Measures the targets for pairs: `python -m benchmarks.pairs [ROW]… [--trials N] [--neighbour]`.

Each trial runs the real command, and is appended to a file. A later run goes on until each row has
its number of trials, and then sums the whole file. The pyperf rows need pyperf installed.
"""

import argparse
import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scipy.stats import binomtest

from benchmarks.pairs import planted, trials
from benchmarks.pairs.neighbour import noisy_neighbour
from benchmarks.pairs.planted import Planted
from benchmarks.pairs.trials import Trial, planted_pair, pyperf_comparison
from benchyard.core.suites import Entry
from benchyard_worker.harness.hardware import probe_capacity

# 400 inputs allow steps of 0.25%, and the weights stay in the cache, so it is compute-bound.
LAYER = Planted("timed-layer", {"threads": 1, "cache": "warm"}, "inputs", 400)
# Three arrays of float64, together four times the size of the caches.
TRIAD = Planted("timed-stream", {"kernels": "triad"}, "elements", probe_capacity().cache_bytes // 6)
SMALL_SUITE = [
    Entry(workload="fully-connected", params={"threads": 1, "cache": "warm"}),
    Entry(workload="fully-connected", params={"cache": "warm", "dtype": "float64"}),
    Entry(workload="peak"),
]
DEFAULT_WORKLOADS = [
    Entry(workload=name) for name in ("stream", "fully-connected", "im2col", "rnn")
]
SMALLEST_PERCENTS, SMALLEST_SECONDS = (0.5, 1, 1.5, 2, 3), 5

Rates = dict[str, Callable[[Trial], bool]]
IDENTICAL: Rates = {
    "called different": lambda trial: trial["verdict"] in ("slower", "faster"),
    "decided": lambda trial: trial["is_decided"],
}
FOUND: Rates = {"found": lambda trial: trial["verdict"] == "slower"}


def within(seconds: float, verdict: str) -> Rates:
    name = f"{verdict} within {seconds:g} s"
    return {name: lambda trial: trial["verdict"] == verdict and trial["seconds"] <= seconds}


class Row(NamedTuple):
    trial: Callable[[], Trial]
    rates: Rates
    target: str
    trials: int = 20


_SAME = "at most 1% called different, 95% decided"
_PEER = "a pair finds as many in half the time, with no more false alarms"
ROWS = {
    "same-case": Row(partial(planted_pair, LAYER, 0), IDENTICAL, _SAME, 100),
    "same-suite": Row(partial(trials.suite_pair, SMALL_SUITE), IDENTICAL, _SAME, 100),
    "same-triad": Row(partial(planted_pair, TRIAD, 0), IDENTICAL, _SAME),
    "layer-2": Row(partial(planted_pair, LAYER, 0.02), FOUND, "95%, in a median of 10 s"),
    "triad-5": Row(partial(planted_pair, TRIAD, 0.05), FOUND, "95%, in a median of 20 s"),
    "runtimes": Row(
        partial(trials.twin_runtimes, DEFAULT_WORKLOADS, "--threshold", 5, "--time", 85),
        within(90, "no difference"),
        "95%",
    ),
    "pyperf-same-case": Row(partial(pyperf_comparison, LAYER, 0), IDENTICAL, _PEER),
    "pyperf-same-triad": Row(partial(pyperf_comparison, TRIAD, 0), IDENTICAL, _PEER),
    "pyperf-layer-2": Row(partial(pyperf_comparison, LAYER, 0.02), FOUND, _PEER),
    "pyperf-triad-5": Row(partial(pyperf_comparison, TRIAD, 0.05), FOUND, _PEER),
    **{
        f"smallest-{percent:g}": Row(
            partial(
                planted_pair,
                LAYER,
                percent / 100,
                "--threshold",
                percent,
                "--time",
                SMALLEST_SECONDS,
            ),
            within(SMALLEST_SECONDS, "slower"),
            "90% for a change of 1%",
        )
        for percent in SMALLEST_PERCENTS
    },
    "soak": Row(partial(trials.soak, 20), {"confirmed a regression": FOUND["found"]}, "never", 1),
}


def read(file: Path) -> dict[tuple[str, bool], list[Trial]]:
    """The trials so far, by their row and by whether they had a neighbour."""
    found = defaultdict(list)
    for trial in map(json.loads, file.read_text().splitlines() if file.exists() else ()):
        found[trial["row"], trial["neighbour"]].append(trial)
    return found


def measure(name: str, count: int, has_neighbour: bool, file: Path) -> None:
    for number in range(len(read(file)[name, has_neighbour]), count):
        start = time.monotonic()
        trial = ROWS[name].trial()
        trial |= {"row": name, "neighbour": has_neighbour, "seconds": time.monotonic() - start}
        with file.open("a") as lines:
            print(json.dumps(trial), file=lines)
        print(
            f"{name} {number + 1}/{count}: {trial['verdict']}, {trial['seconds']:.1f} s", flush=True
        )


def report(file: Path) -> None:
    print("Shares of the trials, with 95% intervals. Times are those of the whole command.")
    for (name, has_neighbour), found in sorted(read(file).items()):
        seconds = [trial["seconds"] for trial in found]
        print(f"{name}{', beside a neighbour' * has_neighbour} (target: {ROWS[name].target})")
        for label, holds in ROWS[name].rates.items():
            count = sum(map(holds, found))
            low, high = binomtest(count, len(found)).proportion_ci()
            print(f"  {label}: {count} of {len(found)} ({low:.1%} to {high:.1%})")
        print(f"  time: a median of {median(seconds):.1f} s, at most {max(seconds):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}. Default: all."
    )
    parser.add_argument("--trials", type=int, help="For each row. 0 only sums the file.")
    parser.add_argument("--neighbour", action="store_true", help="Beside a bursty process.")
    parser.add_argument("--file", type=Path, default=Path(".pairs_cache/trials.jsonl"))
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    options.file.parent.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # It would triple each process's start-up.
    neighbour = noisy_neighbour() if options.neighbour else nullcontext()
    with tempfile.TemporaryDirectory() as folder, neighbour:
        planted.install(Path(folder))
        os.environ["BENCHYARD_DATA"] = f"{folder}/data"
        for name in options.rows or ROWS:
            # Only the planted rows get the plugins, which every process would otherwise load.
            is_planted = getattr(ROWS[name].trial, "func", None) in (
                planted_pair,
                pyperf_comparison,
            )
            os.environ["PYTHONPATH"] = os.pathsep.join([folder, str(Path.cwd())] * is_planted)
            count = ROWS[name].trials if options.trials is None else options.trials
            measure(name, count, options.neighbour, options.file)
    report(options.file)


if __name__ == "__main__":
    main()
