"""Chooses the cases of a pair that get another round. It knows nothing of what a case is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, Protocol, TypeVar

from benchyard.core.pairing import MAX_ROUNDS, CaseRounds, ResultRounds
from benchyard.stats.verdicts.pair_report import log_speedups
from benchyard.stats.verdicts.sequential import SequentialTest

# A round samples for at most its share of the allowed time, if that had this many rounds.
_PLANNED_ROUNDS = 12


class HasRounds(Protocol):
    evidence: CaseRounds
    round_seconds: list[float]  # How long each of its rounds took.


C = TypeVar("C", bound=HasRounds)


@dataclass(frozen=True)
class RoundSchedule(Generic[C]):
    cases: Sequence[C]
    test: SequentialTest
    allowed_seconds: float
    elapsed: Callable[[], float]
    max_rounds: int = MAX_ROUNDS
    # If set, a difference gets more rounds until its margin of error is at most half of its size.
    measures_sizes: bool = False

    def next_cases(self) -> list[C]:
        """The undecided cases. If time is short, only those that it can decide."""
        cases = [case for case in self.cases if self.open_results(case) and self.has_time_for(case)]
        if self.test.fixed_rounds or not all(case.round_seconds for case in cases):
            return cases
        needs = sorted((self._seconds_to_decide(case), at) for at, case in enumerate(cases))
        totals = accumulate(seconds for seconds, _ in needs)
        count = sum(total <= self._seconds_left() for total in totals)
        # If none seems within reach, the nearest goes on, since more rounds may change that.
        return [cases[at] for _, at in needs[: max(count, 1)]]

    def open_results(self, case: C) -> list[ResultRounds]:
        def is_open(result: ResultRounds) -> bool:
            if fixed := self.test.fixed_rounds:
                return len(result.rounds) < fixed
            if len(result.rounds) >= self.max_rounds:
                return False
            verdict = self.test.verdict(logs := log_speedups(result))
            if self.measures_sizes and verdict in ("slower", "faster"):
                center, margin = self.test.interval(logs)
                return margin > abs(center) / 2
            return verdict == "inconclusive"

        return list(filter(is_open, case.evidence.results))

    def has_time_for(self, case: C) -> bool:
        """The first round may have compiled kernels, so its time says little about the next."""
        later_rounds = case.round_seconds[1:]
        return not case.round_seconds or min(later_rounds, default=0) < self._seconds_left()

    def sampling_seconds(self, case_count: int) -> float:
        """How long one round of one case may sample, while this many cases are undecided."""
        return self.allowed_seconds / (case_count * (self.test.fixed_rounds or _PLANNED_ROUNDS))

    def _seconds_to_decide(self, case: C) -> float:
        """Until the first of its open results is decided."""
        done = len(case.round_seconds)
        needed = self.test.min_rounds
        if done >= needed:
            counts = (self.test.rounds_to_decide(log_speedups(r)) for r in self.open_results(case))
            needed = min(count or MAX_ROUNDS for count in counts)
        return (needed - done) * min(case.round_seconds)

    def _seconds_left(self) -> float:
        return self.allowed_seconds - self.elapsed()
