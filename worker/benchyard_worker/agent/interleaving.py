"""Takes samples of two sides in turn, in random order. It knows nothing of what a side is."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from benchyard.core.measurements import StopReason
from benchyard.core.pairing import MAX_LOG_SPEEDUP, SIDES, Round, Side
from benchyard.core.units import Unit
from benchyard_worker.harness.stopping import median_error

# Sampling noise this far below the threshold hardly widens the interval of the fewest rounds.
ERROR_PER_THRESHOLD = 0.1
# Both sides make the same number of calls, unless one is this many times as fast as the other.
MAX_CALLS_RATIO = 4
MIN_SAMPLES = 6  # Even beyond the time budget, because fewer give no usable median.
_MIN_STEADY_SAMPLES = 12
_MAX_SAMPLES = 200
# A preempted sample is disturbed if it took this many times as long as its side's fastest.
_DISTURBED_RATIO = 1.1
# While too few samples are undisturbed, sampling goes on for up to this many budgets. One spoilt
# round would cost more, since it widens the interval for many rounds.
_MAX_BUDGETS = 4
_MIN_KEPT = 3


class Sample(NamedTuple):
    seconds: float  # For one call.
    was_preempted: bool = False  # Whether the system gave one of its CPUs to another thread.


Samples = dict[Side, list[Sample]]  # Equal positions were taken one right after the other.
Times = list[tuple[float, float]]  # A's and B's seconds, from samples that were taken together.


@dataclass(frozen=True)
class RoundRule:
    """When a round has enough samples. It sees their spread, and never which side is faster."""

    wanted_error: float  # The relative standard error of the median ratio.
    budget_seconds: float
    min_samples: int = MIN_SAMPLES

    def reason(self, results: Sequence[Samples], elapsed: float) -> StopReason | None:
        count = len(results[0]["a"])
        if count < self.min_samples or count % 2:  # Each side must have gone first equally often.
            return None
        kept = [undisturbed_times(samples) for samples in results]
        fewest = min(map(len, kept))
        errors = (median_error([a / b for a, b in times]) for times in kept)
        if fewest >= _MIN_STEADY_SAMPLES and max(errors) <= self.wanted_error:
            return "steady"
        if count >= _MAX_SAMPLES:
            return "sample-limit"
        budgets = 1 if fewest >= self.min_samples else _MAX_BUDGETS
        return "budget" if elapsed >= budgets * self.budget_seconds else None


def undisturbed_times(samples: Samples) -> Times:
    """Leaves out both sides' samples where another program slowed one, but keeps at least a few.

    A sample that is slow without having been preempted stays, as that may be the code's own doing.
    """
    limits = [_DISTURBED_RATIO * min(samples[side]).seconds for side in SIDES]
    kept: Times = []
    disturbed: Times = []
    for a, b in zip(samples["a"], samples["b"], strict=True):
        slowed = (
            s.was_preempted and s.seconds > limit for s, limit in zip((a, b), limits, strict=True)
        )
        (disturbed if any(slowed) else kept).append((a.seconds, b.seconds))
    return kept + sorted(disturbed, key=math.prod)[: max(0, _MIN_KEPT - len(kept))]


def as_round(unit: Unit, values: Sequence[tuple[float, float]]) -> Round:
    """`values` has A's and B's value from each two samples that were taken together."""
    a, b = map(median, zip(*values, strict=True))
    log_speedup = median(unit.log_speed(y) - unit.log_speed(x) for x, y in values)
    # A change from or to zero has no ratio, so it counts as the largest.
    log_speedup = max(-MAX_LOG_SPEEDUP, min(log_speedup, MAX_LOG_SPEEDUP))
    return Round(a=a, b=b, log_speedup=log_speedup, samples=len(values))


def balanced_orders(chance: random.Random) -> Iterator[Sequence[Side]]:
    """A B B A or B A A B, at random: a drift cancels, and no periodic noise can keep in step."""
    while True:
        order = chance.sample(SIDES, 2)
        yield order
        yield order[::-1]


def interleave(
    names: Sequence[str],
    sample: Callable[[Side, str], Sample],
    rule: RoundRule,
    now: Callable[[], float],
    chance: random.Random,
) -> tuple[dict[str, Times], StopReason]:
    """Sample the results in rotation, and return each one's undisturbed times."""
    taken: dict[str, Samples] = {name: {"a": [], "b": []} for name in names}
    orders = {name: balanced_orders(chance) for name in names}
    start = now()
    while not (reason := rule.reason(list(taken.values()), now() - start)):
        for name in names:
            for side in next(orders[name]):
                taken[name][side].append(sample(side, name))
    return {name: undisturbed_times(samples) for name, samples in taken.items()}, reason
