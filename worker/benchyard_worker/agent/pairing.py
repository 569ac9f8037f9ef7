"""Runs a pair: rounds of its cases, until every result is decided or the time is up."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing

from benchyard.core.errors import UserError
from benchyard.core.pairing import (
    SIDES,
    PairOutcome,
    PairProgress,
    PairSpec,
    Side,
)
from benchyard.stats.verdicts.pair_report import sequential_test
from benchyard.stats.verdicts.pair_wording import side_names
from benchyard_worker.agent.pair_processes import PairProcesses, shareable_kind
from benchyard_worker.agent.paired_case import PairedCase
from benchyard_worker.agent.processes import TICK_SECONDS, ChildStarter, OutOfTime
from benchyard_worker.agent.round_schedule import RoundSchedule
from benchyard_worker.agent.runtimes.launch import open_runtime
from benchyard_worker.agent.side_process import SideFailed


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
        self._tick, self._time_limit = tick, limit
        self._start, self._last_tick = time.monotonic(), -math.inf
        self._cases = [PairedCase(specs, spec.threshold) for specs in spec.cases]
        self._progress = PairProgress(cases=[case.evidence for case in self._cases])
        self._schedule = RoundSchedule(
            self._cases,
            sequential_test(spec, self._progress),
            spec.allowed_seconds,
            lambda: time.monotonic() - self._start,
        )

    def run(self, starters: Mapping[str, ChildStarter]) -> PairOutcome:
        try:
            with closing(PairProcesses(starters, self._poll)) as processes:
                while cases := self._schedule.next_cases():
                    for case in sorted(cases, key=lambda case: shareable_kind(case.cases)):
                        self._measure_round(case, processes, len(cases))
                    processes.close()  # A case's next round needs a fresh memory layout.
        except SideFailed as error:
            return self._outcome(self._blame(case, error.side, str(error)), error.log)
        except OutOfTime as error:
            return self._outcome(str(error))
        return self._outcome()

    def _measure_round(self, case: PairedCase, processes: PairProcesses, case_count: int) -> None:
        if self._schedule.has_time_for(case):
            seconds = self._schedule.sampling_seconds(case_count)
            case.measure_round(processes, self._schedule.open_results(case), seconds)
            self._report()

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
