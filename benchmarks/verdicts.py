"""Error rates of checks and rankings, by seeded simulation.

`python -m benchmarks.verdicts [--trials N] [--histories FILE.jsonl.gz]`
"""

import argparse
import gzip
import json
import math
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from benchyard.stats.changes.review import slowdowns_in
from benchyard.stats.estimates import drop_for_extra_time, mean, sample_variance
from benchyard.stats.thresholds import CHECK_HISTORY_RUNS, DEFAULT_THRESHOLD
from benchyard.stats.verdicts import checks, outliers

Random = np.random.Generator
Trial = Callable[[Random], str]


class Noise(NamedTuple):
    """Standard deviations, and what the check has to go on."""

    process: float = 0.02
    run: float = 0.0
    history: int = 0
    against_history: bool = False
    series: int = 200
    processes: int = 3
    unevenness: float = 0.0  # Of the logarithm of each series' own noise.


def _outcome(findings: list[checks.Finding]) -> str:
    verdicts = {each.verdict for each in findings}
    return next((word for word in ("regression", "inconclusive") if word in verdicts), "pass")


def against_history(current: list[float], past: list[float]) -> checks.Evidence:
    """As the server does it: the baseline ends where a slowdown begins that has not recovered."""
    end = _first_open_slowdown(tuple(past))
    usual, slower = past[:end][-CHECK_HISTORY_RUNS:], past[end:][-CHECK_HISTORY_RUNS:]
    return checks.Evidence(current, None, usual, slow_runs=slower)


@cache
def _first_open_slowdown(log_speeds: tuple[float, ...]) -> int:
    still_open = (each.index for each in slowdowns_in(log_speeds) if not each.recovered_index)
    return next(still_open, len(log_speeds))


def check_trial(noise: Noise, longer_by: float, random: Random) -> str:
    """One series takes `longer_by` longer in the last run."""
    runs = max(noise.history, 1) + 1
    log_speeds = random.normal(0, noise.process, (noise.series, runs, noise.processes))
    log_speeds += random.normal(0, noise.run, (noise.series, runs, 1))
    log_speeds *= random.lognormal(0, noise.unevenness, (noise.series, 1, 1))
    log_speeds[0, -1] -= drop_for_extra_time(longer_by)
    evidence = [
        against_history(current, history)
        if noise.against_history
        else checks.Evidence(current, baseline, history)
        for (baseline, current), history in zip(
            log_speeds[:, -2:].tolist(), log_speeds[:, :-1].mean(axis=2).tolist(), strict=True
        )
    ]
    return _outcome(checks.check(evidence))


def real_trial(histories: list[list[float]], count: int, longer_by: float, random: Random) -> str:
    """For each series, a real point against the real points before it. The quietest is slowed."""
    drawn = [
        histories[index][: random.integers(CHECK_HISTORY_RUNS, len(histories[index])) + 1]
        for index in random.choice(len(histories), count, replace=False)
    ]
    drawn.sort(key=lambda log_speeds: sample_variance(log_speeds[-CHECK_HISTORY_RUNS - 1 : -1]))
    quietest, *rest = (against_history([current], past) for *past, current in drawn)
    slowed = quietest._replace(current=[quietest.current[0] - drop_for_extra_time(longer_by)])
    return _outcome(checks.check([slowed, *rest]))


def retry_trial(good_runs: int, retries: int, random: Random) -> str:
    """Every retry takes 7 to 10% longer, under 1 to 2% noise. Does one pass after a failure?"""
    log_speeds = random.normal(0, random.uniform(0.01, 0.02), good_runs + retries)
    log_speeds[good_runs:] -= drop_for_extra_time(random.uniform(0.07, 0.10))
    runs = log_speeds.tolist()
    verdicts = [
        _outcome(checks.check([against_history([runs[at]], runs[:at])]))
        for at in range(good_runs, len(runs))
    ]
    if "regression" not in verdicts:
        return "never fails"
    return "passes later" if "pass" in verdicts[verdicts.index("regression") :] else "holds"


def ranking_trial(nodes: int, cases: int, slow_cases: int, longer_by: float, random: Random) -> str:
    """2% noise between processes, and 1% each between runs and between healthy nodes."""
    log_speeds = random.normal(0, 0.02, (cases, nodes, 3)) + random.normal(
        0, 0.01, (cases, nodes, 1)
    )
    log_speeds += random.normal(0, 0.01, (1, nodes, 1))
    log_speeds[:slow_cases, 0] -= drop_for_extra_time(longer_by)
    named = [{str(node): own for node, own in enumerate(case)} for case in log_speeds.tolist()]
    found = outliers.standings(named, DEFAULT_THRESHOLD)
    scores = {node: mean([case[node].residual for case in found]) for node in named[0]}
    found.append(outliers.overall(scores, DEFAULT_THRESHOLD))
    slow = {node for case in found for node, each in case.items() if each.verdict == "slow"}
    return "a healthy node" if slow - {"0" if slow_cases else ""} else "found" if slow else "none"


def simulate(trial: Trial, trials: int, seed: int = 1) -> Counter[str]:
    random = np.random.default_rng(seed)
    return Counter(trial(random) for _ in range(trials))


CHECKS = {
    "2% between processes, against one run": Noise(),
    "the same, with 20 runs of history": Noise(history=20),
    "the same, against that history": Noise(history=20, against_history=True),
    "noise that differs by series, 1% to 4%": Noise(unevenness=0.35),
    "2% between runs, 0.5% between processes, against one run": Noise(0.005, 0.02),
    "the same, against 20 runs of history": Noise(0.005, 0.02, 20, against_history=True),
    "6 series, 2% between runs, against one run": Noise(0.005, 0.02, series=6),
    "6 series, against 20 runs of history": Noise(0.005, 0.02, 20, True, series=6),
}


def report(what: str, trial: Trial, trials: int) -> None:
    shares = []
    for outcome, count in sorted(simulate(trial, trials).items()):
        low, high = binomtest(count, trials).proportion_ci(method="wilson")
        shares.append(f"{outcome} {count / trials:.1%} ({low:.1%}–{high:.1%})")
    print(f"  {what:30}{', '.join(shares)}", flush=True)


def steady_log_speeds(path: Path, kind: str) -> list[list[float]]:
    """The stretches between the changes of the series of this kind."""
    with gzip.open(path, "rt") as lines:
        steady = [
            each["values"][start:end]
            for each in map(json.loads, lines)
            if each["kind"] == kind
            for start, end in pairwise([0, *each["changes"], None])
        ]
    return [[-math.log(v) for v in each] for each in steady if len(each) > CHECK_HISTORY_RUNS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--histories", type=Path, help="Real series, as JSON Lines.")
    options = parser.parse_args()
    show = partial(report, trials=options.trials)
    print("Shares of the trials, with 95% intervals.")
    for title, noise in CHECKS.items():
        print(f"Check: {title}")
        show("unchanged", partial(check_trial, noise, 0))
        show("one takes 10% longer", partial(check_trial, noise, 0.1))
    for kind in ("steady", "injected") if options.histories else ():
        print(f"Check: steady stretches of real series ({kind}), against their history")
        histories = steady_log_speeds(options.histories, kind)
        for count in (1, 20):
            show(f"{count} unchanged", partial(real_trial, histories, count, 0))
        show("the quietest takes 10% longer", partial(real_trial, histories, 20, 0.1))
    print("Check: a regression of 7 to 10% is retried 35 times")
    for runs in (1, 2, 3, 5, 10, 30):
        report(f"after {runs} good runs", partial(retry_trial, runs, 35), options.trials // 10)
    for nodes, cases in [(50, 20), (5, 20), (5, 6), (3, 6)]:
        print(f"Ranking of {nodes} nodes in {cases} cases")
        show("all healthy", partial(ranking_trial, nodes, cases, 0, 0))
        show("one takes 10% longer in all", partial(ranking_trial, nodes, cases, cases, 0.1))
        show("one takes 20% longer in one", partial(ranking_trial, nodes, cases, 1, 0.2))


if __name__ == "__main__":
    main()
