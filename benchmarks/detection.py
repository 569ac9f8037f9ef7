"""The change detector's cross-validated score on a set of real histories, and its speed.

A set is gzipped JSON Lines of {"id", "source", "kind", "values", "changes"}; see
docs/regression-method.md.
"""

import argparse
import gzip
import itertools
import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchyard.stats.changes.detection import DEFAULT_TUNING, Tuning, find_change_points

MARGIN = 5  # A report this near to a true change is a hit.
MOST_FALSE_ALARMS = 1.0  # For each 1,000 steady points.
FOLDS, SHUFFLES = 5, 20
STEPS = [0.02, 0.03, 0.05, 0.10, 0.25]
GRID = [
    Tuning(widths, prior, rank)
    for widths, prior, rank in itertools.product(
        [(0.2, 2.5), (0.3, 2.0), (0.5, 2.0)], [1.5, 2.0, 3.0, 4.5], [2.0, 2.3, 2.6]
    )
]

# Columns: hits, false reports, misses, false reports on steady series, steady points.
Tallies = NDArray[np.int64]


@dataclass(frozen=True)
class Series:
    id: str
    source: str
    kind: str
    values: list[float]
    changes: list[int]


def read_set(path: Path) -> list[Series]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [Series(**json.loads(line)) for line in lines]


def set_from_command_line(description: str | None) -> list[Series]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("histories", type=Path)
    return read_set(parser.parse_args().histories)


def tally(series: Series, tuning: Tuning) -> list[int]:
    return tally_reports(series, find_change_points(series.values, tuning))


def tally_reports(series: Series, reports: list[int]) -> list[int]:
    unused = list(reports)
    for change in series.changes:
        if near := [report for report in unused if abs(report - change) <= MARGIN]:
            unused.remove(near[0])
    hits, is_steady = len(reports) - len(unused), series.kind == "steady"
    misses = len(series.changes) - hits
    return [hits, len(unused), misses, len(unused) * is_steady, len(series.values) * is_steady]


def score(tallies: Tallies) -> tuple[float, float]:
    """F1, and false alarms for each 1,000 steady points."""
    hits, false, misses, alarms, points = tallies.sum(axis=0).tolist()
    return 2 * hits / (2 * hits + false + misses), 1000 * alarms / points


def held_out(grid: Tallies, folds: NDArray[np.int64]) -> Tallies:
    """Each series' tally under the tuning that does best on the other folds."""

    def merit(tallies: Tallies) -> tuple[float, float]:
        f1, alarms = score(tallies)
        return -max(alarms, MOST_FALSE_ALARMS), f1

    chosen: Tallies = np.zeros_like(grid[0])
    for fold in np.unique(folds):
        is_held = folds == fold
        merits = [merit(tallies[~is_held]) for tallies in grid]
        chosen[is_held] = grid[merits.index(max(merits))][is_held]
    return chosen


def with_fresh_steps(series: Series, random: np.random.Generator) -> Series:
    values = np.array(series.values)
    count = random.choice([1, 2, 3], p=[0.6, 0.3, 0.1])
    changes = sorted(random.choice(range(10, len(values) - 4, 5), count, replace=False).tolist())
    for change in changes:
        values[change:] *= 1 + random.choice([-1, 1]) * random.choice(STEPS)
    return Series(series.id, series.source, "injected", values.tolist(), changes)


def report_scores(dataset: list[Series]) -> None:
    random = np.random.default_rng(0)
    grid = np.array([[tally(series, tuning) for series in dataset] for tuning in GRID])
    defaults = grid[GRID.index(DEFAULT_TUNING)]
    # Stretches of one benchmark stay in one fold.
    names = np.unique([series.id.rpartition("#")[0] for series in dataset], return_inverse=True)[1]
    sources = np.unique([series.source for series in dataset], return_inverse=True)[1]
    shuffled = [
        score(held_out(grid, random.permutation(names.max() + 1)[names] % FOLDS))
        for _ in range(SHUFFLES)
    ]
    # Three series with steps for two without, as in the set.
    steady = [series for series in dataset if series.kind == "steady"]
    fresh = steady * 8 + [with_fresh_steps(series, random) for series in steady * 12]
    for label, (f1, alarms) in {
        "Defaults, on the set that they were tuned on": score(defaults),
        f"{FOLDS}-fold, mean of {SHUFFLES} shuffles": np.mean(shuffled, axis=0),
        "One source left out at a time": score(held_out(grid, sources)),
        "Defaults, with fresh steps put into the steady series": score(
            np.array([tally(series, DEFAULT_TUNING) for series in fresh])
        ),
    }.items():
        print(f"{label}: F1 {f1:.3f}, {alarms:.2f} false alarms per 1,000 steady points")
    resampled = [score(random.choice(defaults, len(defaults)))[0] for _ in range(2000)]
    low, high = np.quantile(resampled, [0.025, 0.975])
    print(f"95% interval of the defaults' F1, resampling series: {low:.2f} to {high:.2f}")


def report_speed() -> None:
    random = np.random.default_rng(0)
    for count, repeats in ((1000, 21), (100_000, 3)):
        values = random.normal(100, 2, count) * (1 + 0.1 * (np.arange(count) // 300 % 2))
        seconds = []
        for _ in range(repeats):
            started = time.process_time()
            find_change_points(values)
            seconds.append(time.process_time() - started)
        print(f"{count:,} points: {1000 * statistics.median(seconds):.0f} ms of CPU time")


if __name__ == "__main__":
    report_scores(set_from_command_line(__doc__))
    report_speed()
