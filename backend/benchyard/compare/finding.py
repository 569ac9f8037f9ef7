"""Says in a few sentences which side of a comparison wins, by how much, and where it does not."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchyard.compare.matching import MatchedCase
from benchyard.compare.schemas import Dimension, MemoryRanking, Side
from benchyard.compare.sides import Sides
from benchyard.core.change_wording import (
    NOT_KNOWN,
    format_change,
    format_change_with_interval,
    unit_for_words,
)
from benchyard.core.units import unit_of
from benchyard.core.wording import all_of, plural
from benchyard.results.comparing.schemas import Speedup
from benchyard.stats.thresholds import DEFAULT_THRESHOLD

_NOTABLE = math.log1p(DEFAULT_THRESHOLD)  # A case that differs by less is not worth a mention.
_BEYOND_NOISE = math.log(2)  # Noise seldom explains all of so large a difference.
_MAX_SIDES_NAMED = 3
# Of two runs or runtimes, the reader asks how the new one did, even if it lost.
_UPGRADES = ("run", "runtime")
_PLURALS = {"hardware": "hardware classes"}
_PAIR = "A pair, which measures both at once, can decide it."
_HISTORIES = "Only the latest results were compared, so look at their histories too."
_WHAT_DECIDES: dict[Dimension, str] = {
    "run": "A check against the history, or a pair, can decide it.",
    "backend": _PAIR,
    "runtime": _PAIR,
    "hardware": _HISTORIES,
    "node": _HISTORIES,
}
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


class Finding:
    """A difference "is" so only if its interval says so. Without an interval, it "seems" so."""

    def __init__(self, sides: Sides, by: Dimension, title: Callable[[MatchedCase], str]) -> None:
        self._sides, self._by, self._title = sides, by, title
        self._speeds, self._labels = sides.speeds, _short_labels(sides, by)
        self._unit = unit_for_words(sides.speeds.is_of_speeds)
        # Writing the sentences fills these in, and the caveats then report them.
        self._ratios_without_interval: list[float] = []
        self._is_undecided = False

    def describe(self, summaries: Sequence[Side], memory: Sequence[MemoryRanking]) -> str:
        sentences = [*self._overall(memory), *self._for_the_money(summaries), *self._caveats()]
        return " ".join([*sentences, *_unusable_sides(self._sides, self._by)])

    def _overall(self, memory: Sequence[MemoryRanking]) -> Iterator[str]:
        measured = list(self._speeds.case_counts)
        ranked = self._fastest_first() if len(measured) > 1 else []
        if len(ranked) > 2:
            yield from self._of_many(ranked)
        elif len(ranked) == 2:
            yield from self._of_two(*ranked)
        elif any(len(case.pools) > 1 for case in self._sides.cases):
            yield "The shared cases give no overall mean, so compare them one by one."
        elif leader := self._memory_leader(memory):
            yield leader
        elif len(measured) > 1:
            yield "No two sides have a case in common. Run the same suite on all of them."
        elif measured:
            yield f"Only {self._labels[measured[0]]} has results, so there is nothing to compare."
        else:
            yield "There are no results to compare."

    def _memory_leader(self, memory: Sequence[MemoryRanking]) -> str | None:
        """The ranking of memory bandwidth also has the results of other tools."""
        for first, *others in (ranking.entries for ranking in memory):
            if second := next((x for x in others if x.hardware_id != first.hardware_id), None):
                ratio = first.bytes_per_second / second.bytes_per_second
                name, rival = first.hardware_name, second.hardware_name
                if not (first.low and second.high):
                    self._ratios_without_interval.append(ratio)
                if math.log(ratio) < _NOTABLE or (first.low or math.inf) < (second.high or 0):
                    return f"In memory bandwidth, {name} has no clear lead over {rival}."
                lead = f"{format_change(ratio)} than {rival}"
                return f"In memory bandwidth, {name} has the highest figure: {lead}."
        return None

    def _caveats(self) -> Iterator[str]:
        if ratios := self._ratios_without_interval:
            is_large = all(abs(math.log(ratio)) > _BEYOND_NOISE for ratio in ratios)
            effect = "part of the difference" if is_large else "a difference, or hide one"
            yield f"This rests on single values with no interval, so noise may explain {effect}."
        if self._is_undecided:
            yield _WHAT_DECIDES[self._by]

    def _verb(self, *speedups: Speedup) -> str:
        unsure = [each.ratio for each in speedups if not each.low]
        self._ratios_without_interval += unsure
        return "seems" if unsure else "is"

    def _fastest_first(self) -> list[str]:
        """A side that lacks most cases cannot win, unless no others can be compared."""
        speeds, reference = self._speeds, self._sides.baseline or ""
        if speeds.lacks_most(reference):
            reference = max(self._labels, key=speeds.comparable_counts.__getitem__)
        means = {key: speeds.mean_speedup(key, reference).estimate for key in self._sides.rows}
        logs = {key: mean.log_value for key, mean in means.items() if mean}
        complete = [key for key in logs if not speeds.lacks_most(key)]
        return sorted(complete if len(complete) > 1 else logs, key=lambda key: -logs[key])

    def _mean(self, side: str, rival: str) -> Speedup | None:
        estimate = self._speeds.mean_speedup(side, rival).estimate
        return Speedup.of(estimate) if estimate else None

    def _difference(self, side: str, rival: str) -> Speedup | None:
        return speedup if (speedup := self._mean(side, rival)) and _differs(speedup) else None

    def _too_wide(self, side: str, rival: str) -> str | None:
        """For two sides that do not differ clearly: says so if they may still differ much."""
        if not (mean := self._mean(side, rival)):
            return None
        if not (mean.low and mean.high):
            self._ratios_without_interval.append(mean.ratio)
            return None
        if max(-math.log(mean.low), math.log(mean.high)) <= _NOTABLE:
            return None
        self._is_undecided = True
        name, other, basis = self._labels[side], self._labels[rival], self._basis(side, rival)
        interval = format_change_with_interval(mean.ratio, mean.low, mean.high, self._unit)
        if interval == NOT_KNOWN:
            return f"{name} and {other} are too noisy to compare{basis}."
        risk = "difference"
        if self._by in _UPGRADES:
            risk = "loss" if -math.log(mean.low) > _NOTABLE else "gain"
        return f"{name} is {interval} than {other}{basis}, which does not rule out a real {risk}."

    def _basis(self, side: str, rival: str) -> str:
        mean = self._speeds.mean_speedup(side, rival)
        cases = f"on average over {mean.cases:,} cases" if mean.cases > 1 else "in one case"
        quantity = f" in {self._speeds.quantity}" * (not self._speeds.is_of_speeds)
        return f"{quantity}, {cases}{' that other programs disturbed' * mean.is_contended}"

    def _of_two(self, side: str, rival: str) -> Iterator[str]:
        is_upgrade = self._by in _UPGRADES
        if is_upgrade and side == self._sides.baseline:
            side, rival = rival, side
        name, other, basis = self._labels[side], self._labels[rival], self._basis(side, rival)
        if speedup := self._difference(side, rival):
            yield f"{name} {self._verb(speedup)} {speedup.change(self._unit)} than {other}{basis}."
        elif too_wide := self._too_wide(side, rival):
            yield too_wide
        else:
            yield f"{name} shows no clear difference from {other}{basis}."
        if self._speeds.mean_speedup(side, rival).cases > 1:
            yield from self._cases(side, [rival], names_gains=is_upgrade or not speedup)

    def _of_many(self, ranked: Sequence[str]) -> Iterator[str]:
        first, second, last = ranked[0], ranked[1], ranked[-1]
        name, best = self._labels[first], "fastest" if self._speeds.is_of_speeds else "best"
        which = "comparable " * (len(ranked) < len(self._labels))
        among = f"{len(ranked)} {which}{_PLURALS.get(self._by, f'{self._by}s')}"
        if lead := self._difference(first, second):
            over_second = f"{lead.change(self._unit)} than {self._labels[second]}"
            over_second += self._basis(first, second)
            yield f"{name} {self._verb(lead)} the {best} of {among}: {over_second}."
        elif lead := self._difference(first, last):
            yield f"Of {among}, {name} comes first, with no clear lead over {self._labels[second]}."
            over_last = f"{lead.change(self._unit)} than the last, {self._labels[last]}"
            yield f"{name} {self._verb(lead)} {over_last}{self._basis(first, last)}."
        else:
            yield f"None of the {among} is clearly {self._unit.better_word} than another overall."
            yield from filter(None, [self._too_wide(first, last)])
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
                verb = self._verb(*(each.speedup for each in own))
                yield f"It {verb} {word} in {where}{self._title(case)} ({change})."
        if not (losses or self._is_undecided):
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
                if estimate and _differs(speedup := Speedup.of(estimate)):
                    yield _CaseChange(case, rival, speedup)

    def _for_the_money(self, summaries: Sequence[Side]) -> Iterator[str]:
        priced = [(side.speed_for_price, side.key) for side in summaries if side.speed_for_price]
        if len(priced) < 2:
            return
        (best, side), (next_best, rival), *_ = sorted(priced, reverse=True)
        name, other, ratio = self._labels[side], self._labels[rival], best / next_best
        mean = self._mean(side, rival)
        lowest = ratio * mean.low / mean.ratio if mean and mean.low else None
        if not lowest:
            self._ratios_without_interval.append(ratio)
        if math.log(ratio) < _NOTABLE or (lowest and lowest <= 1):
            yield f"For the money, {name} has no clear lead over {other}."
        else:
            wins, lead = "wins" if lowest else "seems to win", format_change(ratio)
            yield f"For the money, {name} {wins}: price for price, it is {lead} than {other}."
        yield from _left_out_for_the_money(summaries)


def _short_labels(sides: Sides, by: Dimension) -> dict[str, str]:
    """A run's name would break up a sentence."""
    return {key: f"Run {key}" for key in sides.labels} if by == "run" else sides.labels


def _differs(speedup: Speedup) -> bool:
    """Without an interval, the size alone decides whether a difference is mentioned."""
    return speedup.is_significant or (not speedup.low and abs(math.log(speedup.ratio)) > _NOTABLE)


def _left_out_for_the_money(summaries: Sequence[Side]) -> Iterator[str]:
    left_out = [side for side in summaries if side.cases and not side.speed_for_price]
    for has_price, lack in ((False, "no price"), (True, "too few of the cases")):
        if names := [side.label for side in left_out if bool(side.price) == has_price]:
            which = all_of(names) if len(names) <= _MAX_SIDES_NAMED else f"{len(names)} others"
            yield f"That leaves out {which}, which {'has' if len(names) == 1 else 'have'} {lack}."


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
