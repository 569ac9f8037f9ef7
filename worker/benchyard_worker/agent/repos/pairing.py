"""Pairs two revisions: rounds of their benchmarks, until each is decided or the time is up."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from benchyard.core.errors import BadInput
from benchyard.core.pairing import (
    MAX_BENCHMARKS,
    MAX_ROUNDS,
    Both,
    PairLimits,
    Side,
    default_seconds,
)
from benchyard.core.repo_outcomes import BuildFailed, Paired, RepoFailure, Revision, left_out
from benchyard.core.text import as_label
from benchyard.stats.verdicts.pair_report import sequential_test
from benchyard.stats.verdicts.sequential import SequentialTest
from benchyard_worker.agent.repos.listing import Listed, Skipped
from benchyard_worker.agent.repos.paired_benchmark import CannotRun, PairedBenchmark, Sides
from benchyard_worker.agent.repos.profiling import profile_slowest
from benchyard_worker.agent.repos.workspace import Suite, Workspace, no_match
from benchyard_worker.agent.round_schedule import RoundSchedule


@dataclass(frozen=True)
class PairRequest:
    revisions: Both[Revision]
    suite: Suite  # Usually side B's.
    limits: PairLimits
    runtimes: Both[str]
    profiles: bool = False
    # Bisection brings its own question, and the benchmark that it has listed already.
    test: SequentialTest | None = None
    max_rounds: int = MAX_ROUNDS
    benchmarks: list[Listed] | None = None


def pair_revisions(
    workspace: Workspace, request: PairRequest, on_round: Callable[[Paired], None] = lambda _: None
) -> Paired:
    """If side B does not build, this raises BuildFailed. If A does not, all benchmarks are new."""
    revisions, suite = request.revisions, request.suite
    paired = Paired(revisions=_naming_runtimes(request), limits=request.limits)
    with ExitStack() as builds:
        b = builds.enter_context(workspace.open(revisions.b, suite, request.runtimes.b))
        listed = request.benchmarks or workspace.list_benchmarks(b, suite)
        if len(listed) > MAX_BENCHMARKS:
            problem = (
                f"a pair takes at most {MAX_BENCHMARKS:,} benchmarks, and there are {len(listed):,}"
            )
            raise BadInput.at("benchmark", f"{problem}; choose some")
        try:
            a = builds.enter_context(workspace.open(revisions.a, suite, request.runtimes.a))
        except BuildFailed as error:
            paired.new = [left_out(each.title, error) for each in listed]
            paired.add_log(error)
            return paired
        own = workspace.own_config(revisions.a, suite)
        paired.has_other_benchmarks = not own or own.benchmarks != suite.config.benchmarks
        if workspace.foreign_files(revisions.a, suite):
            paired.has_other_benchmarks = True
            paths = ", ".join(suite.config.python_paths)[:500]
            paired.notes.append(
                f"Both sides ran the version of {paths} from {suite.revision.label}."
            )
        sides: Sides = {"a": a, "b": b}
        threshold = request.limits.threshold
        candidates = [PairedBenchmark(each, suite, sides, threshold) for each in listed]
        cases = _Rounds(request, paired, sides, on_round).measure(candidates)
        if not (cases or paired.new or paired.skipped or paired.failed):
            raise no_match(suite, (name for each in candidates for name in each.all_names))
        if request.profiles:
            paired.profiles = profile_slowest(paired, cases, workspace.announce)
    return paired


def _naming_runtimes(request: PairRequest) -> Both[Revision]:
    """The revisions, with their runtimes in their labels if those differ."""

    def named(side: Side) -> Revision:
        revision = request.revisions[side]
        label = f"{revision.label} in the runtime {request.runtimes[side]}"
        return revision.model_copy(update={"label": as_label(label)})

    is_same = request.runtimes.a == request.runtimes.b
    return request.revisions if is_same else Both[Revision](a=named("a"), b=named("b"))


class _Rounds:
    def __init__(
        self, request: PairRequest, paired: Paired, sides: Sides, on_round: Callable[[Paired], None]
    ) -> None:
        self._request, self._paired, self._sides, self._on_round = request, paired, sides, on_round
        self._began = time.monotonic()
        self._cases: list[PairedBenchmark] = []

    def measure(self, candidates: list[PairedBenchmark]) -> list[PairedBenchmark]:
        """Returns the benchmarks that both sides could run, in the order of the evidence."""
        limits, paired = self._request.limits, self._paired
        allowed = limits.seconds or default_seconds(len(candidates), limits.rounds)
        self._cases = list(candidates)
        self._change_layout()
        # Only its first round shows whether a benchmark runs, and which results it has.
        for case in candidates:
            self._measure_round(case, self._schedule(allowed), len(candidates))
            self._list_unmatched(case)
            if case.peak_memory_bytes:
                paired.peak_memory_bytes[case.listed.title] = case.peak_memory_bytes
        self._cases = [case for case in self._cases if case.evidence.results]
        self._publish()
        # A command that reports many results needs more time than one that is timed.
        result_count = sum(len(case.evidence.results) for case in self._cases)
        allowed = limits.seconds or max(allowed, default_seconds(result_count, limits.rounds))
        schedule = self._schedule(allowed)
        while cases := [case for case in schedule.next_cases() if case in self._cases]:
            if any(case.listed.kind != "read" for case in cases):  # Those time themselves.
                self._change_layout()
            for case in sorted(cases, key=candidates.index):
                if schedule.has_time_for(case):
                    self._measure_round(case, schedule, len(cases))
        return self._cases

    def _change_layout(self) -> None:
        """A benchmark's next round needs fresh processes, with another memory layout."""
        seed = random.randrange(1, 2**32)
        for side in self._sides.values():
            side.end_runner()
            side.layout_seed = seed

    def _schedule(self, allowed_seconds: float) -> RoundSchedule[PairedBenchmark]:
        request = self._request
        test = request.test or sequential_test(request.limits, self._paired.progress)
        return RoundSchedule(
            self._cases,
            test,
            allowed_seconds,
            self._elapsed,
            request.max_rounds,
            measures_sizes=not request.test,
        )

    def _measure_round(
        self, case: PairedBenchmark, schedule: RoundSchedule[PairedBenchmark], case_count: int
    ) -> None:
        try:
            case.measure_round(schedule.open_results(case), schedule.sampling_seconds(case_count))
        except CannotRun as error:
            self._cases.remove(case)
            self._leave_out(case, error)
        self._publish()

    def _list_unmatched(self, case: PairedBenchmark) -> None:
        """The results of a command that only one side reports."""
        paired = self._paired
        a, b = paired.revisions.a.label, paired.revisions.b.label
        paired.new += [left_out(title, f"It is not reported in {a}.") for title in case.new_titles]
        for title, problem in case.lost_titles.items():
            if problem:
                paired.failed.append(left_out(title, f"It failed in {b}. {problem}"))
            else:
                paired.skipped.append(left_out(title, f"It is not reported in {b}."))

    def _leave_out(self, case: PairedBenchmark, error: CannotRun) -> None:
        paired, title, cause = self._paired, case.listed.title, error.cause
        if error.side == "a" and not case.round_seconds:
            paired.new.append(left_out(title, cause))
        elif isinstance(cause, Skipped):
            paired.skipped.append(left_out(title, cause))
        else:
            where = paired.revisions[error.side].label
            paired.add_failure(title, RepoFailure(f"It failed in {where}. {cause}", cause.log))

    def _publish(self) -> None:
        progress = self._paired.progress
        progress.cases = [case.evidence for case in self._cases if case.evidence.results]
        progress.seconds = self._elapsed()
        self._on_round(self._paired)

    def _elapsed(self) -> float:
        return time.monotonic() - self._began
