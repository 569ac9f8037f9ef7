"""Says in a few sentences which side of a comparison wins, by how much, and where it does not."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchyard.compare.matching import MatchedCase
from benchyard.compare.schemas import Dimension, Side
from benchyard.compare.sides import Sides
from benchyard.core.change_wording import format_change, unit_for_words
from benchyard.core.units import unit_of
from benchyard.core.wording import plural
from benchyard.results.comparing.schemas import Speedup
from benchyard.stats.thresholds import DEFAULT_THRESHOLD

_NOTABLE = math.log1p(DEFAULT_THRESHOLD)  # A case that differs by less is not worth a mention.
_MAX_SIDES_NAMED = 3
_PLURALS = {"hardware": "hardware classes"}
_WHY_UNUSABLE = {
    "excluded": "its results are excluded",
    "failed": "its jobs failed",
    "invalid": "its answers were wrong",
    "cancelled": "its jobs were cancelled",
    "unfinished": "its jobs have not finished",
    "in-cache": "its data fitted in a cache",
}


class _CaseChange(NamedTuple):
    case: MatchedCase
    rival: str
    speedup: Speedup


def describe_comparison(
    sides: Sides, summaries: Sequence[Side], by: Dimension, title: Callable[[MatchedCase], str]
) -> str:
    sentences = [*_Overall(sides, by, title).sentences(), *_for_the_money(summaries)]
    return " ".join([*sentences, *_unusable_sides(sides, by)])


class _Overall:
    def __init__(self, sides: Sides, by: Dimension, title: Callable[[MatchedCase], str]) -> None:
        self._sides, self._by, self._title = sides, by, title
        self._speeds, self._labels = sides.speeds, _short_labels(sides, by)
        self._unit = unit_for_words(sides.speeds.is_of_speeds)

    def sentences(self) -> Iterator[str]:
        measured = list(self._speeds.case_counts)
        if not measured:
            yield "There are no results to compare."
        elif len(measured) == 1:
            yield f"Only {self._labels[measured[0]]} has results, so there is nothing to compare."
        elif len(ranked := self._fastest_first()) > 2:
            yield from self._of_many(ranked)
        elif len(ranked) == 2:
            yield from self._of_two(*ranked)
        elif any(len(case.pools) > 1 for case in self._sides.cases):
            yield "The shared cases give no overall mean, so compare them one by one."
        else:
            yield "No two sides have a case in common. Run the same suite on all of them."

    def _fastest_first(self) -> list[str]:
        """A side that lacks most cases cannot win, unless no others can be compared."""
        speeds, reference = self._speeds, self._sides.baseline or ""
        if speeds.lacks_most(reference):
            reference = max(self._labels, key=speeds.comparable_counts.__getitem__)
        means = {key: speeds.mean_speedup(key, reference).estimate for key in self._sides.rows}
        logs = {key: mean.log_value for key, mean in means.items() if mean}
        complete = [key for key in logs if not speeds.lacks_most(key)]
        return sorted(complete if len(complete) > 1 else logs, key=lambda key: -logs[key])

    def _clear_change(self, side: str, rival: str) -> Speedup | None:
        estimate = self._speeds.mean_speedup(side, rival).estimate
        return speedup if estimate and _is_clear(speedup := Speedup.of(estimate)) else None

    def _basis(self, side: str, rival: str) -> str:
        mean = self._speeds.mean_speedup(side, rival)
        cases = f"on average over {mean.cases:,} cases" if mean.cases > 1 else "in one case"
        quantity = f" in {self._speeds.quantity}" * (not self._speeds.is_of_speeds)
        return f"{quantity}, {cases}{' that other programs disturbed' * mean.is_contended}"

    def _of_two(self, side: str, rival: str) -> Iterator[str]:
        # Of two runs or runtimes, the reader asks how the new one did, even if it lost.
        is_upgrade = self._by in ("run", "runtime")
        if is_upgrade and side == self._sides.baseline:
            side, rival = rival, side
        name, other, basis = self._labels[side], self._labels[rival], self._basis(side, rival)
        if speedup := self._clear_change(side, rival):
            yield f"{name} is {speedup.change(self._unit)} than {other}{basis}."
        else:
            yield f"{name} shows no clear difference from {other}{basis}."
        if self._speeds.mean_speedup(side, rival).cases > 1:
            yield from self._cases(side, [rival], names_gains=is_upgrade or not speedup)

    def _of_many(self, ranked: Sequence[str]) -> Iterator[str]:
        first, second, last = ranked[0], ranked[1], ranked[-1]
        name, best = self._labels[first], "fastest" if self._speeds.is_of_speeds else "best"
        which = "comparable " * (len(ranked) < len(self._labels))
        among = f"{len(ranked)} {which}{_PLURALS.get(self._by, f'{self._by}s')}"
        if lead := self._clear_change(first, second):
            over_second = f"{lead.change(self._unit)} than {self._labels[second]}"
            yield f"{name} is the {best} of {among}: {over_second}{self._basis(first, second)}."
        elif lead := self._clear_change(first, last):
            yield f"{name} and {self._labels[second]} are about level at the top of {among}."
            over_last = f"{lead.change(self._unit)} than the last, {self._labels[last]}"
            yield f"{name} is {over_last}{self._basis(first, last)}."
        else:
            yield f"None of the {among} is clearly {self._unit.better_word} than another overall."
            return
        if len(self._speeds.cases) > 1:
            yield from self._cases(first, ranked[1:], names_gains=False)

    def _cases(self, side: str, rivals: Sequence[str], names_gains: bool) -> Iterator[str]:
        """Counts the cases in which the side differs clearly from the best of its rivals."""
        changes = list(self._case_changes(side, rivals, names_gains))
        changes.sort(key=lambda each: -abs(math.log(each.speedup.ratio)))
        losses = [each for each in changes if each.speedup.ratio < 1]
        gains = [each for each in changes if each.speedup.ratio > 1]
        for word, own in ((self._unit.worse_word, losses), (self._unit.better_word, gains)):
            if own:
                case, rival, speedup = own[0]
                change = speedup.change(unit_of(case.example.metric))
                change += f" than {self._labels[rival]}" * (len(rivals) > 1)
                where = f"{plural(len(own), 'case')}, most of all in " * (len(own) > 1)
                yield f"It is {word} in {where}{self._title(case)} ({change})."
        if not losses:
            yield f"It is not clearly {self._unit.worse_word} in any case."

    def _case_changes(
        self, side: str, rivals: Sequence[str], with_gains: bool
    ) -> Iterator[_CaseChange]:
        for case in self._speeds.cases:
            pools = case.pools
            if side not in pools or not (present := [key for key in rivals if key in pools]):
                continue
            rival = max(present, key=lambda key: pools[key].log_speed)
            gap = pools[side].log_speed - pools[rival].log_speed
            if gap < -_NOTABLE or (with_gains and gap > _NOTABLE):
                estimate = pools[side].speedup_over(pools[rival])
                if estimate and _is_clear(speedup := Speedup.of(estimate)):
                    yield _CaseChange(case, rival, speedup)


def _short_labels(sides: Sides, by: Dimension) -> dict[str, str]:
    """A run's name would break up a sentence."""
    return {key: f"Run {key}" for key in sides.labels} if by == "run" else sides.labels


def _is_clear(speedup: Speedup) -> bool:
    """With a single process there is no interval, and the size alone decides."""
    return speedup.is_significant or (not speedup.low and abs(math.log(speedup.ratio)) > _NOTABLE)


def _for_the_money(summaries: Sequence[Side]) -> Iterator[str]:
    priced = [(side.speed_for_price, side.label) for side in summaries if side.speed_for_price]
    if len(priced) < 2:
        return
    (best, name), (next_best, rival), *_ = sorted(priced, reverse=True)
    if best < (1 + DEFAULT_THRESHOLD) * next_best:
        where = " at the top" * (len(priced) > 2)
        yield f"For the money, {name} and {rival} are about level{where}."
    else:
        change = format_change(best / next_best)
        yield f"For the money, {name} wins: price for price, it is {change} than {rival}."


def _unusable_sides(sides: Sides, by: Dimension) -> Iterator[str]:
    unusable = [key for key in sides.rows if not sides.speeds.case_counts[key]]
    for key in unusable[:_MAX_SIDES_NAMED]:
        reasons = Counter(case.missing_reasons.get(key) for case in sides.cases)
        del reasons[None]
        why = _WHY_UNUSABLE.get(max(reasons, key=reasons.__getitem__, default=None) or "")
        role = ", the baseline," * (key == sides.baseline)
        name = _short_labels(sides, by)[key]
        yield f"{name}{role} cannot be compared{f', because {why}' if why else ''}."
    if (others := len(unusable) - _MAX_SIDES_NAMED) > 0:
        yield f"Neither can {plural(others, 'other')}."
