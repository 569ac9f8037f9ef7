"""Measures the targets for repositories: `python -m benchmarks.repos [ROW]… [--trials N]`.

Each trial is appended to a file, so a run can be interrupted and resumed. The rows need a C
compiler, perf, hyperfine, and asv with virtualenv.
"""

import os
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.pairs.neighbour import noisy_neighbour
from benchmarks.repos import trials
from benchmarks.repos.planted import LANGUAGES
from benchmarks.trial_rows import Rates, Row, TrialLog, within

_CHECKED, _BISECTED = 0.03, 0.05  # The planted slowdowns.
_RIGHT: Rates = {"right": lambda trial: trial["verdict"] == "right"}
_FAILED: Rates = {"failed falsely": lambda trial: trial["verdict"] in ("regression", "failed")}
_LIGHT: Rates = {
    "under 1 ms over hyperfine's time": lambda trial: trial["added"] < 0.001,
    "under 2 s around the runs": lambda trial: trial["seconds"] < 2,
}


def _rows(language: str) -> dict[str, Row]:
    check = partial(trials.check, language)
    return {
        f"{language}-slower": Row(partial(check, _CHECKED), within(60, "regression"), "95%"),
        f"{language}-same": Row(partial(check, 0), within(60, "pass") | _FAILED, "95% and 1%"),
        f"{language}-bisect": Row(partial(trials.bisect, language, _BISECTED), _RIGHT, "95%"),
        f"{language}-profile": Row(partial(trials.profile, language, _CHECKED), _RIGHT, "all"),
    }


ROWS = {
    **{name: row for language in LANGUAGES for name, row in _rows(language).items()},
    "asv-find": Row(partial(trials.asv_find, _BISECTED), _RIGHT, "twice python-bisect's time"),
    "overhead": Row(trials.overhead, _LIGHT, "all"),
}


def main() -> None:
    log = TrialLog(__doc__, ROWS, Path(".pairs_cache/repos.jsonl"))
    neighbour = noisy_neighbour() if log.has_neighbour else nullcontext()
    with tempfile.TemporaryDirectory() as folder, neighbour:
        tempfile.tempdir = folder
        # asv writes its machine file to the home folder.
        os.environ |= {
            "BENCHYARD_BUILD_CACHE": f"{folder}/builds",
            "HOME": folder,
            "TMPDIR": folder,
        }
        for name in log.chosen:
            log.measure(name)
    log.report()


if __name__ == "__main__":
    main()
