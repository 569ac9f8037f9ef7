"""Runs a pair: rounds of its cases, until every result is decided or the time is up."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import accumulate

from benchyard.core.errors import UserError
from benchyard.core.pairing import (
    MAX_ROUNDS,
    MIN_ROUNDS,
    SIDES,
    PairOutcome,
    PairProgress,
    PairSpec,
    ResultRounds,
    Side,
)
from benchyard.stats.verdicts.pair_report import log_speedups, sequential_test
from benchyard.stats.verdicts.pair_wording import side_names
from benchyard_worker.agent.pair_processes import PairProcesses, shareable_kind
from benchyard_worker.agent.paired_case import PairedCase
from benchyard_worker.agent.processes import TICK_SECONDS, ChildStarter, OutOfTime
from benchyard_worker.agent.runtimes.launch import open_runtime
from benchyard_worker.agent.side_process import SideFailed

# A round samples for at most its share of the allowed time, if that had this many rounds.
_PLANNED_ROUNDS = 12


def run_pair(
    spec: PairSpec,
    tick: Callable[[PairProgress], None],
    time_limit_seconds: float = math.inf,
    command: Sequence[str] | None = None,
) -> PairOutcome:
    """`tick` is called a few times a second. If it raises, both sides are killed.

    When the spec's time is up the pair ends undecided, though only after one round of each case. At
    the time limit it fails.
    """
    with ExitStack() as runtimes:
        try:
            starters = {
                name: ChildStarter(runtimes.enter_context(open_runtime(name)), command)
                for name in {case[side].runtime for case in spec.cases for side in SIDES}
            }
        except UserError as error:
            return PairOutcome.failed(str(error))
        return _Pair(spec, tick, time_limit_seconds).run(starters)


class _Pair:
    def __init__(self, spec: PairSpec, tick: Callable[[PairProgress], None], limit: float) -> None:
        self._spec, self._tick, self._time_limit = spec, tick, limit
        self._start, self._last_tick = time.monotonic(), -math.inf
        self._cases = [PairedCase(specs, spec.threshold) for specs in spec.cases]
        self._progress = PairProgress(cases=[case.evidence for case in self._cases])
        self._test = sequential_test(spec, self._progress)

    def run(self, starters: Mapping[str, ChildStarter]) -> PairOutcome:
        try:
            with closing(PairProcesses(starters, self._poll)) as processes:
                while cases := self._next_cases():
                    for case in sorted(cases, key=lambda case: shareable_kind(case.cases)):
                        self._measure_round(case, processes, len(cases))
                    processes.close()  # A case's next round needs a fresh memory layout.
        except SideFailed as error:
            return self._outcome(self._blame(case, error.side, str(error)), error.log)
        except OutOfTime as error:
            return self._outcome(str(error))
        return self._outcome()

    def _measure_round(self, case: PairedCase, processes: PairProcesses, case_count: int) -> None:
        if self._has_time_for(case):
            share = self._spec.allowed_seconds / (
                case_count * (self._spec.rounds or _PLANNED_ROUNDS)
            )
            case.measure_round(processes, self._open_results(case), share)
            self._report()

    def _next_cases(self) -> list[PairedCase]:
        """The undecided cases. If time is short, only those that it can decide."""
        cases = [
            case for case in self._cases if self._open_results(case) and self._has_time_for(case)
        ]
        if self._spec.rounds or not all(case.round_seconds for case in cases):
            return cases
        needs = sorted((self._seconds_to_decide(case), at) for at, case in enumerate(cases))
        totals = accumulate(seconds for seconds, _ in needs)
        count = sum(total <= self._seconds_left() for total in totals)
        # If none seems within reach, the nearest goes on, since more rounds may change that.
        return [cases[at] for _, at in needs[: max(count, 1)]]

    def _open_results(self, case: PairedCase) -> list[ResultRounds]:
        def is_open(result: ResultRounds) -> bool:
            if len(result.rounds) >= (self._spec.rounds or MAX_ROUNDS):
                return False
            return (
                bool(self._spec.rounds)
                or self._test.verdict(log_speedups(result)) == "inconclusive"
            )

        return list(filter(is_open, case.evidence.results))

    def _seconds_to_decide(self, case: PairedCase) -> float:
        """Until the first of its open results is decided."""
        done = len(case.round_seconds)
        needed = MIN_ROUNDS
        if done >= MIN_ROUNDS:
            counts = (
                self._test.rounds_to_decide(log_speedups(r)) for r in self._open_results(case)
            )
            needed = min(count or MAX_ROUNDS for count in counts)
        return (needed - done) * min(case.round_seconds)

    def _has_time_for(self, case: PairedCase) -> bool:
        """The first round may have compiled kernels, so its time says little about the next."""
        later_rounds = case.round_seconds[1:]
        return not case.round_seconds or min(later_rounds, default=0) < self._seconds_left()

    def _seconds_left(self) -> float:
        return self._start + self._spec.allowed_seconds - time.monotonic()

    def _poll(self) -> None:
        if time.monotonic() - self._last_tick >= TICK_SECONDS:
            self._report()
        if time.monotonic() - self._start > self._time_limit:
            raise OutOfTime(self._time_limit)

    def _report(self) -> None:
        self._last_tick = time.monotonic()
        self._progress.seconds = self._last_tick - self._start
        self._tick(self._progress)

    def _blame(self, case: PairedCase, side: Side, problem: str) -> str:
        """For example "Side B (backend=numba) of stream failed. Wrong result: …"."""
        name, letter = side_names(case.specs, case.evidence.environments)[side], side.upper()
        subject = f"Side {letter}" if name == letter else f"Side {letter} ({name})"
        return f"{subject} of {case.specs.a.workload} failed. {problem}"

    def _outcome(self, failure: str | None = None, log: str = "") -> PairOutcome:
        outcomes = [case.outcomes() for case in self._cases]
        # Merging fails if a side's software changed between its rounds.
        changes = (
            self._blame(case, side, error)
            for case, both in zip(self._cases, outcomes, strict=True)
            for side in SIDES
            if both and (error := both[side].error)
        )
        self._progress.seconds = time.monotonic() - self._start
        return PairOutcome(
            progress=self._progress,
            outcomes=outcomes,
            failure=failure or next(changes, None),
            log=log,
        )
