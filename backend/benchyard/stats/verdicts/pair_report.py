"""Turns a pair's rounds into intervals, verdicts and sentences.

The worker stops by the same test, so the server and `pair --local` show what it decided.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from benchyard.core.case_spec import CaseSpec
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.change_wording import (
    format_change,
    format_change_with_interval,
    format_interval,
)
from benchyard.core.pairing import (
    MIN_ROUNDS,
    Both,
    CaseRounds,
    PairLimits,
    PairProgress,
    PairSpec,
    ResultRounds,
)
from benchyard.core.unit_formatting import format_duration
from benchyard.core.units import Metric, unit_of
from benchyard.core.wording import all_of
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts.pair_wording import as_words, describe, settings_of, side_names
from benchyard.stats.verdicts.sequential import Interval, SequentialTest, Verdict

_WORST_FIRST: tuple[Verdict, ...] = ("slower", "inconclusive", "faster", "no difference")
_STATES: dict[Verdict, str] = {
    "slower": "slower",
    "faster": "faster",
    "inconclusive": "undecided",
    "no difference": "unchanged",
}
_NUMPY_IS_NOT_TIMED = (
    "Both sides ran the backend numba, whose kernels do not call numpy. "
    "To time the two numpy versions, set backend=numpy for both sides."
)
_WHOLE_PROCESSES = "Both sides do not fit in memory at once, so whole processes alternated."


class PairSpeedup(BaseModel):
    ratio: float = Field(description="B's speed divided by A's. Above 1 is faster.")
    low: float | None = Field(description="The 99% interval's low end. Null with a single round.")
    high: float | None


class ResultVerdict(BaseModel):
    case: int = Field(description="The position of its case in the pair, from 0.")
    title: str = Field(
        description="The result's name, with the settings that are special to its case."
    )
    name: str
    metric: Metric
    verdict: Verdict = Field(description="How B compares with A.")
    sentence: str
    sides: Both[str] = Field(description="The sides, named by what differs between them.")
    a: float = Field(description="The geometric mean of A's rounds.")
    b: float
    speedup: PairSpeedup
    rounds: list[tuple[float, float]] = Field(description="A's and B's median in each round.")
    more_seconds: float | None = Field(
        description="If it is inconclusive, about how much more time would decide it. "
        "Null if that is unknown, or if the noise is too large for the threshold."
    )
    note: str | None

    def change(self) -> str:
        """How B compares with A, as in "4.1% slower"."""
        speedup = self.speedup
        return format_change(speedup.ratio, unit_of(self.metric), speedup.low, speedup.high)

    def interval(self) -> str:
        """Such as "3.6 to 4.6% slower". Empty while the interval is too wide to say anything."""
        return format_interval(self.speedup.low, self.speedup.high, unit_of(self.metric))

    def change_with_interval(self) -> str:
        speedup, unit = self.speedup, unit_of(self.metric)
        return format_change_with_interval(speedup.ratio, speedup.low, speedup.high, unit)


class PairReport(BaseModel):
    verdict: Verdict = Field(
        description="The worst verdict of any result: slower, then inconclusive, then faster."
    )
    sentence: str
    threshold: float = Field(description="The smallest change that counts, as a fraction.")
    seconds: float = Field(description="How long it has measured.")
    results: list[ResultVerdict] = Field(description="The results that have finished a round.")


class CaseLabels(NamedTuple):
    """The words for a case in a report."""

    sides: Both[str]
    workload: str = ""  # It goes before each result's name in the title.
    settings: str = ""  # They go after it.
    note: str | None = None


def sequential_test(spec: PairLimits, progress: PairProgress) -> SequentialTest:
    result_count = sum(len(case.results) for case in progress.cases)
    return SequentialTest(spec.threshold, result_count, spec.rounds)


def log_speedups(result: ResultRounds) -> list[float]:
    return [each.log_speedup for each in result.rounds]


def judge(spec: PairSpec, progress: PairProgress) -> PairReport:
    labels = [
        CaseLabels(side_names(sides, case.environments), sides.a.workload, own, _note(sides, case))
        for sides, case, own in zip(spec.cases, progress.cases, _case_titles(spec), strict=False)
    ]
    return judge_rounds(spec, progress, labels)


def judge_rounds(
    spec: PairLimits, progress: PairProgress, labels: Sequence[CaseLabels]
) -> PairReport:
    test = sequential_test(spec, progress)
    results = [
        _judge_result(test, index, labels[index], case, result)
        for index, case in enumerate(progress.cases)
        for result in case.results
        if result.rounds
    ]
    counts = Counter(result.verdict for result in results)
    counts["inconclusive"] += max(test.result_count, 1) - len(results)
    return PairReport(
        verdict=next(verdict for verdict in _WORST_FIRST if counts[verdict]),
        sentence=_summary(results, counts, spec.threshold),
        threshold=spec.threshold,
        seconds=progress.seconds,
        results=results,
    )


def speedup_by_round(
    spec: PairLimits, progress: PairProgress, result: ResultVerdict
) -> list[PairSpeedup]:
    """A result's interval after each of its rounds, to show how it narrowed."""
    test, case = sequential_test(spec, progress), progress.cases[result.case]
    logs = log_speedups(next(each for each in case.results if each.name == result.name))
    return [_speedup(test.interval(logs[:count])) for count in range(1, len(logs) + 1)]


def _speedup(interval: Interval) -> PairSpeedup:
    low, high = interval.ends()
    return PairSpeedup(ratio=math.exp(interval.center), low=low, high=high)


def _judge_result(
    test: SequentialTest,
    index: int,
    labels: CaseLabels,
    case: CaseRounds,
    result: ResultRounds,
) -> ResultVerdict:
    logs, names, unit = log_speedups(result), labels.sides, unit_of(result.metric)
    interval, verdict = test.interval(logs), test.verdict(logs)
    sentence, more_seconds = describe(names, verdict, interval, test.threshold, unit), None
    if verdict == "inconclusive":
        needed = MIN_ROUNDS if len(logs) < MIN_ROUNDS else test.rounds_to_decide(logs)
        if needed:
            case_rounds = max(len(each.rounds) for each in case.results)
            more_seconds = (needed - len(logs)) * case.seconds / case_rounds
        sentence += " " + _what_would_decide(more_seconds, len(logs) < MIN_ROUNDS)
    values = [(each.a, each.b) for each in result.rounds]
    a, b = (
        unit.from_log_speed(mean([unit.log_speed(value) for value in own]))
        for own in zip(*values, strict=True)
    )
    return ResultVerdict(
        case=index,
        title=" ".join(
            filter(None, dict.fromkeys([labels.workload, result.name, labels.settings]))
        ),
        name=result.name,
        metric=result.metric,
        verdict=verdict,
        sentence=sentence,
        sides=names,
        a=a,
        b=b,
        speedup=_speedup(interval),
        rounds=values,
        more_seconds=more_seconds,
        note=labels.note,
    )


def _note(sides: Both[CaseSpec], case: CaseRounds) -> str | None:
    notes = [] if case.is_interleaved else [_WHOLE_PROCESSES]
    workload, ran = WORKLOADS.get(sides.a.workload), case.environments
    is_built_in = workload and not workload.package
    is_numba = sides.a.backend == sides.b.backend == "numba"
    if is_built_in and is_numba and ran and ran.a.get("numpy") != ran.b.get("numpy"):
        notes.append(_NUMPY_IS_NOT_TIMED)
    return " ".join(notes) or None


def _what_would_decide(more_seconds: float | None, is_lower_bound: bool) -> str:
    if more_seconds is None:
        return "The noise is too large for this threshold, so raise it or use a quieter machine."
    duration = format_duration(math.ceil(more_seconds))
    if is_lower_bound:
        return f"A verdict needs at least {duration} more."
    return f"About {duration} more should decide it."


def _case_titles(spec: PairSpec) -> list[str]:
    """For each case, the settings that tell it from the workload's other cases."""
    shared = []
    values = defaultdict(set)
    for case in spec.cases:
        a, b = settings_of(case.a), settings_of(case.b)
        shared.append((case.a.workload, {key: a[key] for key in a if b.get(key) == a[key]}))
        for key, value in a.items():
            values[case.a.workload, key].add(str(value))
    return [
        as_words({key: value for key, value in own.items() if len(values[workload, key]) > 1})
        for workload, own in shared
    ]


def _summary(results: list[ResultVerdict], counts: Counter[Verdict], threshold: float) -> str:
    total = counts.total()
    if not results:
        return "No round has finished."
    if total == 1:
        return results[0].sentence
    names = {(each.sides.a, each.sides.b) for each in results}
    a, b = names.pop() if len(names) == 1 else ("A", "B")
    if counts["no difference"] == total:
        limit = f"{100 * threshold:g}%"
        return f"No difference of {limit} or more between {a} and {b} in any of {total} results."
    if main := main_result(results):
        lead = f"{main.title} is {main.change()} in {main.sides.b} than in {main.sides.a}."
    elif undecided := [each for each in results if each.verdict == "inconclusive"]:
        main = min(undecided, key=lambda each: each.speedup.ratio)
        lead = f"It is not clear whether {main.title} differs between {a} and {b}."
    else:  # The undecided results have not finished a round.
        main = results[0]
        lead = f"{main.title} is unchanged between {a} and {b}."
    return f"{lead} {_describe_others(counts - Counter([main.verdict]))}"


def main_result(results: Sequence[ResultVerdict]) -> ResultVerdict | None:
    """The largest loss, or else the largest gain."""
    changed = [each for each in results if each.verdict in ("slower", "faster")]
    return max(
        changed,
        key=lambda each: (each.verdict == "slower", abs(math.log(each.speedup.ratio))),
        default=None,
    )


def _describe_others(counts: Counter[Verdict]) -> str:
    total = counts.total()
    if len(counts) == 1:
        subject = "result is" if total == 1 else f"{total:,} results are"
        return f"The other {subject} {_STATES[next(iter(counts))]}."
    parts = [
        f"{count:,} {'is' if count == 1 else 'are'} {word}"
        for verdict, word in _STATES.items()
        if (count := counts[verdict])
    ]
    return f"Of the other {total:,} results, {all_of(parts)}."
