"""Measures the targets for pairs: `python -m benchmarks.pairs [ROW]… [--trials N] [--neighbour]`.

Each trial runs the real command, and is appended to a file. A later run goes on until each row has
its number of trials, and then sums the whole file. The pyperf rows need pyperf installed.
"""

import os
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.pairs import planted, trials
from benchmarks.pairs.neighbour import noisy_neighbour
from benchmarks.pairs.planted import Planted
from benchmarks.pairs.trials import planted_pair, pyperf_comparison
from benchmarks.trial_rows import Rates, Row, TrialLog, within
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

IDENTICAL: Rates = {
    "called different": lambda trial: trial["verdict"] in ("slower", "faster"),
    "decided": lambda trial: trial["is_decided"],
}
FOUND: Rates = {"found": lambda trial: trial["verdict"] == "slower"}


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


def main() -> None:
    log = TrialLog(__doc__, ROWS, Path(".pairs_cache/trials.jsonl"))
    neighbour = noisy_neighbour() if log.has_neighbour else nullcontext()
    with tempfile.TemporaryDirectory() as folder, neighbour:
        planted.install(Path(folder))
        os.environ["BENCHYARD_DATA"] = f"{folder}/data"
        for name in log.chosen:
            # Only the planted rows get the plugins, which every process would otherwise load.
            is_planted = getattr(ROWS[name].trial, "func", None) in (
                planted_pair,
                pyperf_comparison,
            )
            os.environ["PYTHONPATH"] = os.pathsep.join([folder, str(Path.cwd())] * is_planted)
            log.measure(name)
    log.report()


if __name__ == "__main__":
    main()
