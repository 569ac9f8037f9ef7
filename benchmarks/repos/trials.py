"""One trial of each kind, with the real commands, in a repository of its own."""

import json
import random
import re
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.overheads import BENCHYARD
from benchmarks.repos.planted import BENCHMARKS, PlantedRepository
from benchmarks.trial_rows import Trial, output_of

COMMITS = 64
_ASV = (sys.executable, "-m", "asv")


@cache
def _repository(language: str) -> PlantedRepository:
    return PlantedRepository(Path(tempfile.mkdtemp(), language), language)


def _timed(repo: PlantedRepository, command: str, *options: object) -> tuple[Any, float]:
    began = time.monotonic()
    local = ("--repo", repo.folder, "--local", "--json")
    text = output_of(BENCHYARD, command, *local, *options, allowed=(0, 1, 3))
    return json.loads(text), time.monotonic() - began


def check(language: str, extra: float) -> Trial:
    """A pull request that gives one benchmark this fraction more work. The builds are timed too."""
    repo, slow = _repository(language), random.randrange(BENCHMARKS)
    base, _ = repo.commit(), repo.commit(slow, extra)
    report, seconds = _timed(repo, "check", "--base", base)
    slower = [each["name"] for each in report["results"] if each["verdict"] == "slower"]
    is_wrong = extra and slower and repo.name_of(slow) not in slower
    return {
        "verdict": "another benchmark" if is_wrong else report["verdict"],
        "seconds": seconds,
        "rounds": [len(each["rounds"]) for each in report["results"]],
    }


def profile(language: str, extra: float) -> Trial:
    repo, slow = _repository(language), random.randrange(BENCHMARKS)
    base, _ = repo.commit(), repo.commit(slow, extra)
    options = ("--base", base, "--benchmark", repo.name_of(slow), "--profile")
    report, seconds = _timed(repo, "check", *options)
    first = report["profiles"][0]["functions"][0]["function"]
    return {"verdict": "right" if first.split()[0] == f"mix{slow}" else first, "seconds": seconds}


def _history(language: str, extra: float) -> tuple[PlantedRepository, str, list[str], str]:
    """Returns the repository, the slowed benchmark, the commits, and the first slow one."""
    repo, slow = _repository(language), random.randrange(BENCHMARKS)
    first_slow = random.randint(1, COMMITS)
    commits = [repo.commit(slow, extra * (at >= first_slow)) for at in range(COMMITS + 1)]
    return repo, repo.name_of(slow), commits, commits[first_slow]


def bisect(language: str, extra: float) -> Trial:
    """It is told the benchmark, as `asv find` must be."""
    repo, name, commits, culprit = _history(language, extra)
    found, seconds = _timed(repo, "bisect", commits[0], commits[-1], "--benchmark", name)
    verdict = (
        "right" if found["first_slow"] == culprit else found["outcome"].replace("found", "wrong")
    )
    return {"verdict": verdict, "seconds": seconds}


def asv_find(extra: float) -> Trial:
    """With asv's defaults. Its environment is made beforehand, and is not timed."""
    repo, name, commits, culprit = _history("python", extra)
    output_of(*_ASV, "machine", "--yes", cwd=repo.folder)
    output_of(*_ASV, "setup", allowed=(0, 1), cwd=repo.folder)  # It ends with 1 when it succeeds.
    began = time.monotonic()
    text = output_of(*_ASV, "find", f"{commits[0]}..{commits[-1]}", name, cwd=repo.folder)
    named = re.search(r"Greatest regression found: ([0-9a-f]+)", text)
    verdict = "right" if named and culprit.startswith(named[1]) else "wrong"
    return {"verdict": verdict, "seconds": time.monotonic() - began}


def overhead() -> Trial:
    """Times one command with `bench` and with hyperfine. The seconds are those around its runs."""
    repo = _repository("c")
    if not (repo.folder / "work").exists():
        (repo.folder / ".git/info/exclude").write_text("work\n")
        output_of("cc", "-O2", "-fno-omit-frame-pointer", "-o", "work", "work.c", cwd=repo.folder)
        _timed(repo, "bench", "--benchmark", "job0")
    measured, seconds = _timed(repo, "bench", "--benchmark", "job0")
    ours = measured["results"][0]
    with tempfile.NamedTemporaryFile() as file:
        options = ("--shell=none", "--warmup=1", f"--runs={ours['sample_count']}")
        output_of("hyperfine", *options, "--export-json", file.name, "./work 0", cwd=repo.folder)
        added = ours["value"] - json.load(file)["results"][0]["median"]
    sampling = sum(sum(each["values"]) for each in ours["samples"])
    return {"verdict": f"{1000 * added:+.2f} ms", "added": added, "seconds": seconds - sampling}
