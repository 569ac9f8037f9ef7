"""Takes samples of two sides in turn, in random order. It knows nothing of what a side is."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from benchyard.core.measurements import StopReason
from benchyard.core.pairing import SIDES, Side
from benchyard_worker.harness.stopping import median_error

_MIN_SAMPLES = 6  # Even beyond the time budget, because fewer give no usable median.
_MIN_STEADY_SAMPLES = 12
_MAX_SAMPLES = 200

Samples = dict[Side, list[float]]  # Equal positions were taken one right after the other.


@dataclass(frozen=True)
class RoundRule:
    """When a round has enough samples. It sees their spread, and never which side is faster."""

    wanted_error: float  # The relative standard error of the median ratio.
    budget_seconds: float

    def reason(self, results: Sequence[Samples], elapsed: float) -> StopReason | None:
        count = len(results[0]["a"])
        if count < _MIN_SAMPLES or count % 2:  # Each side must have gone first equally often.
            return None
        if count >= _MIN_STEADY_SAMPLES and all(
            median_error(time_ratios(each)) <= self.wanted_error for each in results
        ):
            return "steady"
        if count >= _MAX_SAMPLES:
            return "sample-limit"
        return "budget" if elapsed >= self.budget_seconds else None


def time_ratios(samples: Samples) -> list[float]:
    return [a / b for a, b in zip(samples["a"], samples["b"], strict=True)]


def median_log_ratio(samples: Samples) -> float:
    """The logarithm of A's time divided by B's. A burst of noise barely moves it."""
    return median(map(math.log, time_ratios(samples)))


def balanced_orders(chance: random.Random) -> Iterator[Sequence[Side]]:
    """A B B A or B A A B, at random: a drift cancels, and no periodic noise can keep in step."""
    while True:
        order = chance.sample(SIDES, 2)
        yield order
        yield order[::-1]


def interleave(
    names: Sequence[str],
    sample: Callable[[Side, str], float],
    rule: RoundRule,
    now: Callable[[], float],
    chance: random.Random,
) -> tuple[dict[str, Samples], StopReason]:
    """Sample the results in rotation. `sample(side, name)` returns the seconds for one call."""
    taken: dict[str, Samples] = {name: {"a": [], "b": []} for name in names}
    orders = {name: balanced_orders(chance) for name in names}
    start = now()
    while not (reason := rule.reason(list(taken.values()), now() - start)):
        for name in names:
            for side in next(orders[name]):
                taken[name][side].append(sample(side, name))
    return taken, reason
