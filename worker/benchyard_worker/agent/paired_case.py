"""One case of a pair: how a round of it is measured, and what its rounds have found."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from benchyard.core.case_spec import CaseSpec
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import SIDES, Both, CaseRounds, ResultRounds, Round, Side, shared_names
from benchyard.core.units import unit_of
from benchyard_worker.agent.interleaving import (
    ERROR_PER_THRESHOLD,
    MAX_CALLS_RATIO,
    RoundRule,
    Sample,
    Times,
    as_round,
    interleave,
)
from benchyard_worker.agent.merging import merge_outcomes
from benchyard_worker.agent.pair_processes import PairProcesses
from benchyard_worker.agent.side_process import SideFailed

# Unless it is steady sooner, a group is sampled for as long as the round took to start, and at
# least for this long.
_MIN_SAMPLING_SECONDS = 0.3
# The first round always checks the answers. For a built-in workload, later ones do while checks
# take under this share of the case's time, since a reference can cost far more than the samples.
_CHECKING_SHARE = 0.1
# Refilling the caches is a negligible part of a call this long, so it needs no untimed call.
_LONG_CALL_SECONDS = 0.02
# A side has hung if a request takes this many times as long as a whole earlier round did.
_PATIENCE_ROUNDS, _MIN_PATIENCE_SECONDS = 10, 30

_Measured = tuple[dict[Side, Outcome], dict[str, Times]]  # A round, by side and by result.


class PairedCase:
    def __init__(self, specs: Both[CaseSpec], threshold: float) -> None:
        self.specs, self._threshold = specs, threshold
        self.cases = {side: specs[side].parse() for side in SIDES}
        self._requests = {side: specs[side].model_dump(mode="json") for side in SIDES}
        self._work = {side: case.work() for side, case in self.cases.items()}
        self._metric = self.cases["a"].workload.metric
        names = shared_names(self._work["a"], self._work["b"])
        self.evidence = CaseRounds(
            results=[ResultRounds(name=n, metric=self._metric) for n in names]
        )
        self.round_seconds: list[float] = []
        self._outcomes: dict[Side, list[Outcome]] = {side: [] for side in SIDES}
        self._calls: dict[str, dict[Side, int]] = {}
        self._long_calls: set[str] = set()
        self._checking_seconds = 0.0
        # Short samples are only fair if entering the kernel costs both sides the same.
        entries = {(case.backend, case.threads_needed) for case in self.cases.values()}
        self._has_equal_overheads = len(entries) == 1

    def measure_round(
        self, processes: PairProcesses, results: Sequence[ResultRounds], seconds: float
    ) -> None:
        """Add a round to each of these results, sampling them for at most about `seconds`."""
        start, names = time.monotonic(), [result.name for result in results]
        longest = max(self.round_seconds, default=math.inf)
        processes.patience_seconds = max(_MIN_PATIENCE_SECONDS, _PATIENCE_ROUNDS * longest)
        if self._start_both(processes):
            outcomes, times = self._interleaved(processes, names, start, seconds)
        else:
            outcomes, times = self._one_after_the_other(processes, names)
        for side in SIDES:
            self._outcomes[side].append(outcomes[side])
        for side in SIDES:
            if outcomes[side].failure:
                raise SideFailed(side, outcomes[side])
        for result in results:
            result.rounds.append(self._round(result.name, times[result.name]))
        self.round_seconds.append(time.monotonic() - start)
        self.evidence.seconds = sum(self.round_seconds)
        self.evidence.environments = Both(a=outcomes["a"].environment, b=outcomes["b"].environment)

    def outcomes(self) -> Both[Outcome] | None:
        """Each side's rounds, merged as the processes of a job are."""
        if not (count := len(self._outcomes["a"])):
            return None
        a, b = (merge_outcomes(self._outcomes[side], count) for side in SIDES)
        return Both[Outcome](a=a, b=b)

    def _start_both(self, processes: PairProcesses) -> bool:
        """False if the case is too large to hold twice. That is then so for all later rounds."""
        if self.evidence.is_interleaved:
            processes.start(self.cases)
            fits = processes.ask_both("fits_twice", self._requests)
            self.evidence.is_interleaved = all(fits.values())
        return self.evidence.is_interleaved

    def _one_after_the_other(self, processes: PairProcesses, names: list[str]) -> _Measured:
        outcomes = {}
        for side in processes.random_order():
            outcome = outcomes[side] = processes.run_alone(self.cases[side])
            if outcome.error:
                raise SideFailed(side, outcome)
            kept = (m for m in outcome.measurements if m.name in names or not m.check.passed)
            outcome.measurements = list(kept)
        a, b = (
            {m.name: median(m.samples[0].seconds) for m in outcomes[side].measurements}
            for side in SIDES
        )
        return outcomes, {name: [(a[name], b[name])] for name in names}

    def _interleaved(
        self, processes: PairProcesses, names: list[str], start: float, seconds: float
    ) -> _Measured:
        groups = processes.ask_both("prepare", self._requests)
        # Results are sampled together if they are in one group on both sides.
        together = defaultdict(list)
        for name in (name for group in groups["a"] for name in group if name in names):
            own = (next(tuple(g) for g in groups[side] if name in g) for side in SIDES)
            together[tuple(own)].append(name)
        budget = min(max(_MIN_SAMPLING_SECONDS, time.monotonic() - start), seconds / len(together))
        rule = RoundRule(ERROR_PER_THRESHOLD * self._threshold, budget)
        times: dict[str, Times] = {}
        for own_groups, group_names in together.items():
            self._begin(processes, dict(zip(SIDES, own_groups, strict=True)), group_names)
            times |= self._sample(processes, group_names, rule)
        return self._finish(processes), times

    def _begin(
        self, processes: PairProcesses, groups: dict[Side, tuple[str, ...]], names: list[str]
    ) -> None:
        """Warm both sides up. The first round also finds the calls for a sample."""
        is_first, own = names[0] not in self._calls, {}
        first, second = processes.random_order()
        for side, other in ((first, second), (second, first)):
            own[side] = processes.ask(side, "begin", groups[side], processes[other].pid, is_first)
        for name in names if is_first else ():
            usual, paired = zip(*(own[side][name] for side in SIDES), strict=True)
            is_alike = max(usual) <= MAX_CALLS_RATIO * min(usual)
            calls = paired if is_alike and self._has_equal_overheads else usual
            self._calls[name] = {
                side: max(calls) if is_alike else count
                for side, count in zip(SIDES, calls, strict=True)
            }

    def _sample(
        self, processes: PairProcesses, names: list[str], rule: RoundRule
    ) -> dict[str, Times]:
        def sample(side: Side, name: str) -> Sample:
            calls, refill_caches = self._calls[name][side], name not in self._long_calls
            return Sample(*processes.ask(side, "sample", name, calls, refill_caches))

        taken, reason = interleave(names, sample, rule, time.monotonic, processes.chance)
        for side in SIDES:
            processes.ask(side, "end", reason)
        self._long_calls |= {n for n in names if min(map(min, taken[n])) >= _LONG_CALL_SECONDS}
        return taken

    def _finish(self, processes: PairProcesses) -> dict[Side, Outcome]:
        start = time.monotonic()
        earlier: dict[Side, object] = dict.fromkeys(SIDES)
        is_cheap = self._checking_seconds <= _CHECKING_SHARE * self.evidence.seconds
        # A plugin may be wrong only now and then, and may count on `check` coming before `details`.
        should_check = is_cheap or bool(self.cases["a"].workload.package)
        for side in () if should_check else SIDES:
            earlier[side] = {
                m.name: m.check.model_dump() for m in self._outcomes[side][0].measurements
            }
        replies = processes.ask_both("finish", earlier)
        self._checking_seconds += should_check * (time.monotonic() - start)
        return {side: processes[side].with_log(Outcome(**replies[side])) for side in SIDES}

    def _round(self, name: str, times: Times) -> Round:
        """It compares speeds and not times, since the sides' calls may differ in their work."""
        unit = unit_of(self._metric)
        a, b = (
            [unit.from_seconds(seconds, self._work[side][name]) or 0.0 for seconds in own]
            for side, own in zip(SIDES, zip(*times, strict=True), strict=True)
        )
        return as_round(unit, list(zip(a, b, strict=True)))
