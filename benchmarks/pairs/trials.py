"""One trial of each kind. A trial returns its verdict, and whatever else is worth keeping."""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.overheads import BENCHYARD, running_up
from benchmarks.pairs.planted import Planted
from benchmarks.trial_rows import Trial, output_of
from benchyard.core.suite_toml import suite_toml
from benchyard.core.suites import Entry, Suite


def pair(*arguments: object) -> Trial:
    reply = json.loads(
        output_of(BENCHYARD, "pair", *arguments, "--local", "--json", allowed=(0, 1, 3))
    )
    verdicts = {result["verdict"] for result in reply["results"]}
    if not verdicts:
        raise SystemExit(f"The pair failed: {reply}")
    order = ("slower", "faster", "inconclusive", "no difference")
    return {
        "verdict": next(each for each in order if each in verdicts),
        "is_decided": "inconclusive" not in verdicts,
        "results": [
            {"title": each["title"], "rounds": len(each["rounds"]), **each["speedup"]}
            for each in reply["results"]
        ],
    }


def planted_pair(planted: Planted, extra: float, *options: object) -> Trial:
    a, b = planted.params(0), planted.params(extra)
    settings = [f"--param={name}={value}" for name, value in planted.shared.items()]
    name = planted.size_name
    sides = ["-a", f"{name}={a[name]}", "-b", f"{name}={b[name]}"]
    return pair(planted.workload, *settings, *sides, *options)


def suite_pair(entries: list[Entry], *options: object) -> Trial:
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        print(suite_toml(Suite(cases=entries)), file=file, flush=True)
        return pair("--suite", file.name, *options)


def twin_runtimes(entries: list[Entry], *options: object) -> Trial:
    """The runtimes differ only in a variable that nothing reads."""
    for name in ("one", "two"):
        if name not in _added_runtimes:
            output_of(BENCHYARD, "runtimes", "add", name, "--env", f"TWIN={name}")
            _added_runtimes.add(name)
    return suite_pair(entries, "-a", "runtime=one", "-b", "runtime=two", *options)


_added_runtimes: set[str] = set()


class _PyperfRun(NamedTuple):
    side: int
    results: bytes
    seconds: float


_pyperf_runs: defaultdict[str, list[_PyperfRun]] = defaultdict(list)


def _run_pyperf(planted: Planted, side: int, extra: float, folder: Path) -> _PyperfRun:
    case, start = json.dumps([planted.workload, planted.params(side * extra)]), time.monotonic()
    file = folder / f"new-{side}.json"
    output_of(sys.executable, "-m", "benchmarks.pairs.pyperf_side", case, "--copy-env", "-o", file)
    return _PyperfRun(side, file.read_bytes(), time.monotonic() - start)


def pyperf_comparison(planted: Planted, extra: float) -> Trial:
    """With pyperf's defaults: 20 processes for one side, then 20 for the other, and a t-test.

    To halve the waiting, each trial shares one side's run with the trial before.
    """
    runs = _pyperf_runs[f"{planted.workload} {extra}"]
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(1 if runs else 2):
            runs.append(_run_pyperf(planted, len(runs) % 2, extra, Path(folder)))
        files = [Path(folder, name) for name in ("a.json", "b.json")]
        for run in runs[-2:]:
            files[run.side].write_bytes(run.results)
        text = output_of(sys.executable, "-m", "pyperf", "compare_to", *files).strip()
    is_significant = "not significant" not in text.lower()
    words = (word for word in ("slower", "faster") if is_significant and word in text)
    seconds = sum(run.seconds for run in runs[-2:])
    return {
        "verdict": next(words, "no difference"),
        "is_decided": True,
        "text": text,
        "seconds": seconds,
    }


def soak(minutes: float) -> Trial:
    """Runs the suite `quick` back to back on an unchanged node, and counts its alerts."""
    runs, confirmed = 0, set()
    with running_up() as (client, _):
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            output_of(BENCHYARD, "submit", "--suite", "quick", "--wait")
            runs += 1
            # Ask each time, since a confirmed regression may recover before the end.
            query = {"state": "confirmed", "kind": "regression"}
            alerts = client.get("/api/v1/alerts", params=query).raise_for_status().json()["items"]
            confirmed |= {alert["title"] for alert in alerts}
    verdict = "slower" if confirmed else "no difference"
    return {"verdict": verdict, "is_decided": True, "runs": runs, "confirmed": sorted(confirmed)}
