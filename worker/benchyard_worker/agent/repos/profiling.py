"""Profiles both sides of a pair's slowest benchmarks, after the timed samples."""

import re
import shutil
import sysconfig
from collections import Counter
from collections.abc import Callable, Sequence

from pydantic import BaseModel, PositiveInt

from benchyard.core.pairing import SIDES, Side
from benchyard.core.repo_outcomes import MAX_PROFILES, Paired, ProfileDifference, left_out
from benchyard.core.units import unit_of
from benchyard.stats.profiles import profile_difference
from benchyard.stats.verdicts.pair_report import ResultVerdict
from benchyard.stats.verdicts.revision_pairs import judge_revisions
from benchyard_worker.agent.repos.paired_benchmark import CannotRun, PairedBenchmark

_ORDER: tuple[Side, ...] = ("a", "b", "b", "a")  # A drift of the machine's speed cancels.
_SECONDS_EACH = {"command": 1, "read": 1, "time": 2}  # py-spy samples less often than perf.


class _Profile(BaseModel):
    tool: str
    stacks: dict[str, PositiveInt]


def profiler_paths() -> dict[str, str]:
    """py-spy is installed with Benchyard, and perf comes from the system."""
    found = {
        name: shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
        for name in ("py-spy", "perf")
    }
    return {name: path for name, path in found.items() if path}


def profile_slowest(
    paired: Paired, cases: Sequence[PairedBenchmark], announce: Callable[[str], None]
) -> list[ProfileDifference]:
    """Those that are slower, or else the one that came nearest. One profile serves a command."""
    results = [
        result
        for result in judge_revisions(paired).results
        if unit_of(result.metric).is_speed and cases[result.case].listed.kind in _SECONDS_EACH
    ]
    results.sort(key=lambda result: result.speedup.ratio)
    chosen = [result for result in results if result.verdict == "slower"] or results[:1]
    slowest_of_case = {result.case: result for result in reversed(chosen)}
    profiles = []
    for result in [each for each in chosen if slowest_of_case[each.case] is each][:MAX_PROFILES]:
        announce(f"Profiling {result.title}.")
        try:
            profiles.append(_profile(cases[result.case], result))
        except CannotRun as error:
            problem = left_out(result.title, error.cause).reason
            profiles.append(ProfileDifference(benchmark=result.title, problem=problem))
    return profiles


def _profile(case: PairedBenchmark, result: ResultVerdict) -> ProfileDifference:
    """A command may run many benchmarks, of which only the slower one is of interest."""
    time_ratio, name = 1 / result.speedup.ratio, case.result_names.get(result.name, "")
    command = case.listed.entry.command or ""
    is_filtered = name and "--benchmark_" in command and "--benchmark_filter" not in command
    # Google Benchmark takes each of its options from a variable too.
    pattern = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", name)
    tool, stacks = _record(case, {"BENCHMARK_FILTER": f"^{pattern}$"} if is_filtered else {})
    if name and not is_filtered:
        # Native stacks often lack their callers, so only Python's can be told apart.
        own = {side: _stacks_from(name.partition("[")[0], stacks[side]) for side in SIDES}
        if tool == "py-spy" and all(own.values()):
            stacks = own
        elif len(case.all_names) > 1:
            time_ratio = 1  # The other benchmarks' functions have not slowed down with this one.
    return profile_difference(result.title, tool, stacks, time_ratio)


def _stacks_from(function: str, stacks: Counter[str]) -> Counter[str]:
    """The stacks that pass through this Python function, without its callers."""
    own: Counter[str] = Counter()
    for stack, count in stacks.items():
        if (start := f";{stack}".find(f";{function} (")) >= 0:
            own[stack[start:]] += count
    return own


def _record(
    case: PairedBenchmark, variables: dict[str, str]
) -> tuple[str, dict[Side, Counter[str]]]:
    stacks: dict[Side, Counter[str]] = {side: Counter() for side in SIDES}
    seconds, tools = _SECONDS_EACH[case.listed.kind], profiler_paths()
    with case.started(is_profiled=True):
        for side in _ORDER:
            calls = case.plans[side].calls if case.plans else 1
            reply = case.ask(side, "profile", tools, seconds, calls, variables, extra_seconds=60)
            profile = _Profile.model_validate(reply)
            stacks[side] += profile.stacks
    return profile.tool, stacks
