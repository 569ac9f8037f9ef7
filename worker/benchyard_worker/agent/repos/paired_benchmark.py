"""One benchmark of a pair of revisions: how a round of it is measured, and what it has found."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from benchyard.core.pairing import SIDES, Both, CaseRounds, ResultRounds, Side
from benchyard.core.repo_outcomes import RepoFailure
from benchyard.core.units import SECONDS, unit_of
from benchyard_worker.agent import interleaving
from benchyard_worker.agent.interleaving import RoundRule, Sample, as_round, balanced_orders
from benchyard_worker.agent.repos.built_revision import BuiltRevision
from benchyard_worker.agent.repos.listing import Listed, Reading, Skipped
from benchyard_worker.agent.repos.measuring import read_selected
from benchyard_worker.agent.repos.sampling_plan import SamplingPlan, WarmUp, plan_sampling
from benchyard_worker.agent.repos.workspace import Suite
from benchyard_worker.harness.topology import usable_cpus

# A round samples for as long as it took to start, and at least for this long.
_MIN_SAMPLING_SECONDS = 0.1
_LONG_CALL_SAMPLES = 2
_READING_SECONDS = 0.3  # A command that times itself is run again and again for this long.
# A process's peak memory moves by whole pages and arenas, which is much of a small one's.
_PEAK_MEMORY_NOISE_BYTES = 2**20

Sides = Mapping[Side, BuiltRevision]


class CannotRun(Exception):
    def __init__(self, side: Side, cause: RepoFailure | Skipped) -> None:
        self.side, self.cause = side, cause


class PairedBenchmark:
    def __init__(self, listed: Listed, suite: Suite, sides: Sides, threshold: float) -> None:
        self.listed, self._suite, self._sides, self._threshold = listed, suite, sides, threshold
        self.evidence = CaseRounds(results=[], is_interleaved=listed.is_timed)
        self.round_seconds: list[float] = []
        self.new_titles: list[str] = []  # The results that only side B reports.
        # Those that only side A reports. If B's output says that one failed, then how.
        self.lost_titles: dict[str, str | None] = {}
        self.result_names: dict[str, str] = {}  # Without their parameters, by their titles.
        self.all_names: list[str] = []  # Of the results that B reports, selected or not.
        self.peak_memory_bytes: Both[int] | None = None
        self.plans: dict[Side, SamplingPlan] = {}
        self._chance = random.Random()

    def measure_round(self, results: Sequence[ResultRounds], seconds: float) -> None:
        """Add a round to each of these results, or to all in the first round. Raises CannotRun."""
        began = time.monotonic()

        def budget() -> float:
            return min(max(_MIN_SAMPLING_SECONDS, time.monotonic() - began), seconds)

        values = (
            self._sample(budget)
            if self.listed.is_timed
            else self._read(min(seconds, _READING_SECONDS))
        )
        for result in results if self.round_seconds else self.evidence.results:
            if result.name not in values:
                raise CannotRun("b", RepoFailure(f"It reported {result.name} only in some runs."))
            result.rounds.append(as_round(unit_of(result.metric), values[result.name]))
        self.round_seconds.append(time.monotonic() - began)
        self.evidence.seconds = sum(self.round_seconds)

    @contextmanager
    def started(self, is_profiled: bool = False) -> Iterator[None]:
        """Both sides are set up and warm. Unless a profiler needs another, they share one CPU."""
        is_first, replies = not self.round_seconds, {}
        try:
            for side in SIDES:  # Both sides import at the same time.
                with _blaming(side):
                    self._sides[side].preload(self.listed)
            for side in self._order():
                with _blaming(side):
                    replies[side] = self._sides[side].begin("start", self.listed, is_first)
            if is_first:
                self._plan([WarmUp(**replies[side]) for side in SIDES])
            # A virtual machine's CPUs differ in speed, each by what its neighbours on the host do.
            cpu = self._chance.choice(usable_cpus()).number
            is_pinned = not is_profiled and self.plans["a"].is_serial and cpu is not None
            for side in SIDES if is_pinned else ():
                self.ask(side, "pin", cpu)
            yield
        except CannotRun:
            for side in SIDES:
                self._sides[side].end_runner()
            raise
        for side in SIDES:
            self.ask(side, "stop")

    def ask(self, side: Side, method: str, *arguments: object, extra_seconds: float = 0) -> Any:
        with _blaming(side):
            return self._sides[side].ask(self.listed.timeout + extra_seconds, method, *arguments)

    def _order(self) -> Sequence[Side]:
        """B starts the first round, so that a benchmark which fails on both is B's failure."""
        return self._chance.sample(SIDES, 2) if self.round_seconds else ("b", "a")

    def _plan(self, warm_ups: list[WarmUp]) -> None:
        self.plans = dict(zip(SIDES, plan_sampling(warm_ups), strict=True))
        self.evidence.results = [ResultRounds(name=self.listed.title, metric=SECONDS.metric)]
        a, b = (each.peak_memory_bytes for each in warm_ups)
        self.peak_memory_bytes = Both[int](a=a, b=b) if a and b else None

    def _sample(self, budget: Callable[[], float]) -> dict[str, interleaving.Times]:
        def sample(side: Side, name: str) -> Sample:
            plan = self.plans[side]
            return Sample(*self.ask(side, "sample", plan.calls, plan.refills_caches))

        with self.started():
            fewest = _LONG_CALL_SAMPLES if self.plans["a"].is_long else interleaving.MIN_SAMPLES
            rule = RoundRule(interleaving.ERROR_PER_THRESHOLD * self._threshold, budget(), fewest)
            names = [self.listed.title]
            return interleaving.interleave(names, sample, rule, time.monotonic, self._chance)[0]

    def _read(self, seconds: float) -> dict[str, interleaving.Times]:
        """Whole processes alternate. A quick command runs several times in a round."""
        began, values = time.monotonic(), defaultdict[str, interleaving.Times](list)
        for order in balanced_orders(self._chance):
            is_first = not (self.round_seconds or values)
            found = {side: self._read_side(side) for side in (self._order() if is_first else order)}
            if is_first:
                self._match(found["a"], found["b"])
            for title in found["a"].results.keys() & found["b"].results.keys():
                a, b = (found[side].results[title].value for side in SIDES)
                is_noise = self.listed.kind == "peakmem" and abs(a - b) < _PEAK_MEMORY_NOISE_BYTES
                values[title].append((a, a if is_noise else b))
            if self.listed.function or not values or time.monotonic() - began >= seconds:
                break
        return values

    def _read_side(self, side: Side) -> Reading:
        with _blaming(side):
            return read_selected(self._sides[side], self.listed, self._suite)

    def _match(self, a: Reading, b: Reading) -> None:
        self.all_names = b.all_names
        for title, result in b.results.items():
            if title in a.results and a.results[title].metric == result.metric:
                self.evidence.results.append(ResultRounds(name=title, metric=result.metric))
                self.result_names[title] = result.name
            else:
                self.new_titles.append(title)
        for title, result in a.results.items():
            if title not in b.results:
                failure = re.compile(rf"{re.escape(result.name)}(: it failed| ERROR)")
                self.lost_titles[title] = next(filter(failure.match, b.unusable), None)


@contextmanager
def _blaming(side: Side) -> Iterator[None]:
    try:
        yield
    except (RepoFailure, Skipped) as cause:
        raise CannotRun(side, cause) from None
