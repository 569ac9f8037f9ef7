"""Replays real steady histories through the server's own rules, one result at a time.

These are the rules for a regression that no pair decides, which a node alert must also pass.
A rerun takes the next real point, which then is no point of the history. Nothing is drawn at
random but the resampling behind the intervals.
"""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from benchmarks.detection import Series, set_from_command_line
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import review
from benchyard.stats.thresholds import MAX_RERUNS, MIN_BASELINE_POINTS, NEARBY_POINTS

STEP = 0.10
MOST_NOISE = 0.02
SHORTEST_PAST = 10


@dataclass
class Replay:
    lower_is_better: bool
    points: list[float] = field(default_factory=list)
    reruns: list[tuple[int, float]] = field(default_factory=list)
    changes: list[DetectedChange] = field(default_factory=list)
    # The indices of the regressions that were ever confirmed, even if later withdrawn.
    announced: list[int] = field(default_factory=list)

    def take_scheduled(self, upcoming: Iterator[float]) -> bool:
        """One scheduled point, and the reruns that it causes. False once the series has ended."""
        if (value := next(upcoming, None)) is None:
            return False
        index = len(self.points)
        self.points.append(value)
        history = History(np.array(self.points), self.lower_is_better, self.reruns)
        for rerun in range(MAX_RERUNS + 1):
            self._review(history)
            is_suspect = any(
                change.index == index and change.verdict == "suspected" for change in self.changes
            )
            if not is_suspect or index < MIN_BASELINE_POINTS or rerun == MAX_RERUNS:
                break
            if (value := next(upcoming, None)) is None:
                break
            self.reruns.append((index, value))
        return True

    def _review(self, history: History) -> None:
        self.changes = review(history)
        for change in self.changes:
            is_known = any(abs(change.index - index) <= NEARBY_POINTS for index in self.announced)
            if change.is_worse and change.is_real and not is_known:
                self.announced.append(change.index)


def replay(series: Series, with_steps: bool) -> Counter[str]:
    """With steps, each scheduled point in rerun is also tried as the first of a slowdown."""
    state = Replay(lower_is_better="/s)" not in series.id)
    factor = 1 + STEP if state.lower_is_better else 1 - STEP
    counts: Counter[str] = Counter()
    upcoming = iter(series.values)
    while True:
        rest = series.values[len(state.points) + len(state.reruns) :]
        if with_steps and len(state.points) >= SHORTEST_PAST and len(rest) > MAX_RERUNS:
            slowed = copy.deepcopy(state)
            slowed.take_scheduled(value * factor for value in rest)
            counts["steps"] += 1
            counts["caught"] += any(
                change.is_worse and change.is_real and change.index == len(state.points)
                for change in slowed.changes
            )
        if not state.take_scheduled(upcoming):
            break
    counts["false"] = len(state.announced)
    counts.update(scheduled=len(state.points), reruns=len(state.reruns))
    return counts


def deviation(series: Series) -> float:
    return float(np.std(series.values, ddof=1) / np.mean(series.values))


def robust_deviation(series: Series) -> float:
    return float(stats.median_abs_deviation(np.log(series.values), scale="normal"))


def report_caught(label: str, counts: list[Counter[str]]) -> None:
    table = np.array([[each["caught"], each["steps"]] for each in counts])
    # Steps in one series share its points, so whole series are resampled.
    caught, steps = np.random.default_rng(0).choice(table, (2000, len(table))).sum(axis=1).T
    low, high = np.quantile(caught / steps, [0.025, 0.975])
    print(
        f"{label} up to {MOST_NOISE:.0%} ({len(table)} series, {table[:, 1].sum():,} slowdowns): "
        f"{table[:, 0].sum() / table[:, 1].sum():.1%} confirmed from the first point "
        f"(95% interval {low:.1%} to {high:.1%})"
    )


def main() -> None:
    steady = [series for series in set_from_command_line(__doc__) if series.kind == "steady"]
    counts = [
        replay(series, min(deviation(series), robust_deviation(series)) <= MOST_NOISE)
        for series in steady
    ]
    for label, noise in (("Standard deviation", deviation), ("Scaled MAD", robust_deviation)):
        pairs = zip(steady, counts, strict=True)
        report_caught(label, [each for series, each in pairs if noise(series) <= MOST_NOISE])
    total = sum(counts, Counter[str]())
    false, thousands = total["false"], total["scheduled"] / 1000
    low = stats.gamma.ppf(0.025, false) if false else 0
    high = stats.gamma.ppf(0.975, false + 1)
    print(
        f"{false} confirmed false alerts in {total['scheduled']:,} scheduled points of "
        f"{len(steady)} series: {false / thousands:.2f} per 1,000 "
        f"(95% Poisson interval {low / thousands:.2f} to {high / thousands:.2f})"
    )
    print(f"{total['reruns'] / total['scheduled']:.2f} reruns for each scheduled point")


if __name__ == "__main__":
    main()
