"""Decides a check without a t-test where a series is exactly constant or takes only a few values.

It is used for units that are no speeds. A constant time only means that the timer is coarse.
"""

from collections.abc import Sequence
from statistics import median
from typing import Literal

from benchyard.stats.changes.exact import ExactSteps
from benchyard.stats.quantised import episodes_reaching, is_quantised
from benchyard.stats.thresholds import MIN_LASTING_POINTS

_USUAL_EPISODES = 3  # A value that the series reached this many separate times is no regression.

Decision = tuple[
    Literal["regression", "inconclusive", "improvement", "pass"],
    Literal["exact", "usual value", "earlier dips"],
]


def decide(
    current: float,
    baseline: float,
    history: Sequence[float],
    slow_runs: Sequence[float],
    tolerance: float,
) -> Decision | None:
    """None if the series is noisy. All values are costs, as `changes.exact` defines them.

    An exact step passes if it is within `tolerance`, a fraction of the baseline.
    """
    history = history or [baseline]
    if current == baseline and not slow_runs:
        return "pass", "exact"
    # Which value follows does not matter for whether the history has been constant.
    following = current if current != history[-1] else 2 * current + 0.5
    certainty = ExactSteps([*history, following]).verdicts.get(len(history))
    if slow_runs and current > baseline:
        since = ExactSteps([*history, *slow_runs, current]).changes()
        if any(c.index >= len(history) and c.is_worse and c.verdict == "confirmed" for c in since):
            certainty = "confirmed"
    if certainty:
        if abs(current - baseline) <= tolerance * abs(baseline) * (1 + 1e-9):
            return "pass", "exact"
        if current < baseline:
            return "improvement", "exact"
        if certainty == "confirmed" or current > max(history):
            return "regression", "exact"
        return "inconclusive", "earlier dips"
    recent = history[-MIN_LASTING_POINTS:]
    if slow_runs or baseline not in recent or current < min(history) or not is_quantised(history):
        return None
    is_usual = current <= median(recent) or episodes_reaching(history, current) >= _USUAL_EPISODES
    return ("pass", "usual value") if is_usual else None
