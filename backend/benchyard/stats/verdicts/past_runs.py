"""What a series' earlier results say about its usual level and its noise."""

import math
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from benchyard.stats.estimates import UNKNOWN, Variance, mean, scatter
from benchyard.stats.robust import (
    OUTLIER_DEVIATIONS,
    SMALLEST_OUTLIER,
    is_plainly_steady,
    outlier_distance,
    usual_level,
)
from benchyard.stats.thresholds import LASTING_LEVEL, LEAST_BASELINE, LEAST_HISTORY
from benchyard.stats.verdicts.shrinkage import FINEST_VARIANCE

FEWEST_IN_HISTORY = 3
# How many standard deviations from the other results one spell of outliers, or each of two, must
# lie to be an incident. More spells than that are how the series usually behaves.
_INCIDENT_DEVIATIONS = {1: OUTLIER_DEVIATIONS, 2: 2 * OUTLIER_DEVIATIONS}
_LONGEST_TAILS = 4  # Degrees of freedom.
_NEGLIGIBLE_KURTOSIS = 0.25


class Past(NamedTuple):
    noise: Variance  # Between runs. Steps and dips are not noise.
    baseline: Sequence[float]  # The ordinary results of the latest level.
    residuals: Sequence[float]  # How far each result lay from the level of its time.
    recent_rise: float  # How far the latest level lies above an earlier one, if it is still new.

    @property
    def has_one_incident(self) -> bool:
        """Whether it is steady but for one dip, which lies far beyond its noise."""
        far = max(SMALLEST_OUTLIER, OUTLIER_DEVIATIONS * math.sqrt(self.noise.value))
        return len(self.dips(far)) == 1

    def dips(self, depth: float) -> list[int]:
        """The length of each spell in which it was slower by `depth` or more, and came back."""
        spells = groupby(self.residuals, lambda residual: residual <= -depth)
        lengths = [(is_slow, len(list(spell))) for is_slow, spell in spells]
        return [length for is_slow, length in lengths[:-1] if is_slow]


def read_past(
    levels: Sequence[float], known_steps: Collection[int] = (), slower: Sequence[float] = ()
) -> Past:
    """The arguments are as in `checks.Evidence`."""
    if not levels:
        return Past(UNKNOWN, (), (), 0)
    starts = _level_starts(levels, known_steps)
    stretches = _split(levels, starts)
    ordinary = [without_outliers(each) for each in stretches]
    centres = [median(each) for each in ordinary]
    # A suspect stays open through one good result, which is no part of the slower level.
    is_back = slower and slower[-1] > (centres[-1] + slower[0]) / 2
    slow = slower[:-1] if is_back else slower
    slow_levels = [without_outliers(each) for each in _split(slow, _level_starts(slow)) if each]
    noise = UNKNOWN
    if len(levels) + len(slow) >= FEWEST_IN_HISTORY:
        for each in [*ordinary, *slow_levels]:
            noise = noise.pooled_with(scatter(each))
    residuals: list[float] = []
    centre = centres[-1]
    for stretch, own in zip(reversed(stretches), reversed(centres), strict=True):
        centre = own if len(stretch) >= LASTING_LEVEL else centre  # A brief level is a spell.
        residuals[:0] = [level - centre for level in stretch]
    # Until a rise has lasted, it may be one of a series' several modes.
    is_new = len(stretches[-1]) < LASTING_LEVEL and starts[-1] not in known_steps
    recent_rise = centres[-1] - min(centres) if is_new else 0
    return Past(noise, ordinary[-1], residuals, recent_rise)


def without_outliers(levels: Sequence[float]) -> Sequence[float]:
    """Leaves out a spell or two that lie far from the rest, such as a failed run and its retry."""
    if max(levels) - min(levels) <= SMALLEST_OUTLIER:
        return levels
    costs = [-level for level in levels]
    centre, reach = -usual_level(costs), outlier_distance(costs)
    rest = [level for level in levels if abs(level - centre) <= reach]
    spells = sum(is_far for is_far, _ in groupby(levels, lambda level: abs(level - centre) > reach))
    if not rest or spells not in _INCIDENT_DEVIATIONS:
        return levels
    nearest = min(abs(level - centre) for level in levels if abs(level - centre) > reach)
    is_far = nearest > _INCIDENT_DEVIATIONS[spells] * math.sqrt(scatter(rest).value)
    return rest if is_far else levels


def _split(levels: Sequence[float], starts: Sequence[int]) -> list[Sequence[float]]:
    return [levels[start:end] for start, end in pairwise([*starts, len(levels)])]


def _level_starts(levels: Sequence[float], known_steps: Collection[int] = ()) -> list[int]:
    starts = {0, *known_steps}
    if len(levels) >= LEAST_HISTORY and not is_plainly_steady(levels):
        # Late, because it loads numpy, which would slow the server's start.
        from benchyard.stats.changes.detection import find_changes

        found = find_changes([math.exp(level) for level in levels])
        # A few results that only the detector sets apart are a passing spell, and no level.
        for start, end in pairwise([*found, len(levels)]):
            is_apart = all(abs(start - known) >= LEAST_BASELINE for known in starts - {0})
            if end - start >= LEAST_BASELINE and is_apart:
                starts.add(start)
    ordered = sorted(starts)
    # Had a new, slower level been real, it would have an alert and be no part of this history.
    while (last := ordered[-1]) and last not in known_steps and len(levels) - last < LASTING_LEVEL:
        if median(levels[last:]) >= median(levels[ordered[-2] : last]):
            break
        ordered.pop()
    return ordered


def tail_freedom(histories: Sequence[Past]) -> float:
    """Of a Student's distribution with tails as long as theirs may be.

    One short history seldom holds its own rare events, so all are read together, by kurtosis.
    """
    excess, total = 0.0, 0
    for residuals in (
        each.residuals for each in histories if len(each.residuals) >= LEAST_BASELINE
    ):
        count, centre = len(residuals), mean(residuals)
        squares = [(each - centre) ** 2 for each in residuals]
        if (variance := mean(squares)) > FINEST_VARIANCE:
            kurtosis = mean([each * each for each in squares]) / variance**2
            excess += count * (kurtosis - 3 * (count - 1) / (count + 1))
            total += count
    excess += math.sqrt(24 * total)  # A standard error: tails count as long until they prove short.
    if excess <= _NEGLIGIBLE_KURTOSIS * total:
        return math.inf
    # Short samples understate kurtosis, so this is steeper than the textbook's 4 + 6 / excess.
    return max(_LONGEST_TAILS, 2 + 4 * total / excess)
