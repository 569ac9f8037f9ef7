"""The GPU tests, the table of peers and a sweep of the tuning: `python -m benchmarks.gpu`.

It runs from a checkout with only numpy, ml_dtypes, CuPy, pydantic, pytest and torch installed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]
_SOURCES = [str(ROOT / "backend"), str(ROOT / "worker")]
_STAGES = ("tests", "peers", "tuning")
_WORKLOADS = ("stream", "fully-connected", "im2col", "rnn", "pi-lstm", "peak")
_MAX_TEST_MINUTES = 10
# The most basic come first. Each gets its own process, since a CUDA error breaks all later calls.
_TESTS = (
    "launch_arguments",
    "kernels",
    "low_precision",
    "networks",
    "torch_on_gpu",
    "measuring",
    "discovery",
    "planted_faults",
    "full_size",
)


def run_tests(networks: Path | None) -> bool:
    paths = os.pathsep.join(filter(None, [*_SOURCES, os.environ.get("PYTHONPATH")]))
    own = {"TEST_ON_GPU": "1", "TEST_NETWORKS": str(networks or ""), "PYTHONPATH": paths}
    pytest = [sys.executable, "-m", "pytest", "-q", "--confcutdir=tests/gpu", "--maxfail=5"]
    pytest += ["--tb=short", "-rf", "-W", "ignore::pytest.PytestConfigWarning"]
    deadline = time.monotonic() + _MAX_TEST_MINUTES * 60
    statuses = [
        subprocess.call([*pytest, f"tests/gpu/test_{name}.py"], cwd=ROOT, env=os.environ | own)
        for name in _TESTS
    ]
    if is_late := time.monotonic() > deadline:
        print(f"The tests MISSED their target of {_MAX_TEST_MINUTES} minutes.")
    return not (any(statuses) or is_late)


def _required_packages(stages: Sequence[str]) -> list[str]:
    """torch is optional: without it, the table still has our own figures."""
    return ["numpy", "ml_dtypes", "cupy", "pydantic", *["pytest"] * ("tests" in stages)]


def _setting(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    return name, int(json.loads(value))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=_STAGES, default=_STAGES)
    add(
        "--workload",
        nargs="+",
        choices=_WORKLOADS,
        default=_WORKLOADS,
        help="The workloads for the stages peers and tuning.",
    )
    add(
        "--set",
        nargs="+",
        type=_setting,
        default=[],
        metavar="NAME=VALUE",
        help="Change a field of kernels/cuda/tuning.py.",
    )
    add("--rounds", type=int, default=5)
    add("--networks", type=lambda text: Path(text).resolve(), help="The folder of zenu's fixtures.")
    options = parser.parse_args()
    sys.path[:0] = _SOURCES
    if missing := [name for name in _required_packages(options.only) if not find_spec(name)]:
        parser.exit(2, f"This needs {', '.join(missing)}: see docs/gpu.md.\n")
    from benchmarks.gpu.discovery import first_gpu
    from benchyard_worker.kernels.cuda.tuning import Tuning

    settings = dict(options.set)
    if unknown := set(settings) - set(vars(Tuning())):
        parser.error(f"--set knows {', '.join(vars(Tuning()))}; got {', '.join(unknown)}")
    try:
        gpu = first_gpu()
    except (ImportError, RuntimeError) as error:
        parser.exit(2, f"This needs CuPy and an NVIDIA GPU: {error}\n")

    from benchmarks.gpu.sweep import sweep
    from benchmarks.gpu.table import table
    from benchmarks.gpu.timing import Comparison

    def comparison() -> Comparison:
        return Comparison(gpu, Tuning(**settings), options.rounds)

    stages: dict[str, Callable[[], bool]] = {
        "tests": lambda: run_tests(options.networks),
        "peers": lambda: table(comparison(), options.workload),
        "tuning": lambda: sweep(comparison(), options.workload),
    }
    verdicts = {}
    for name in options.only:
        print(f"\n== {name}, on {gpu.model}", flush=True)
        start = time.monotonic()
        verdicts[name] = stages[name]()
        print(f"== {name} took {time.monotonic() - start:.0f} s", flush=True)
    print(*(f"{name}: {'passed' if ok else 'FAILED'}" for name, ok in verdicts.items()), sep=", ")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
