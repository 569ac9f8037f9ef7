"""What measuring a repository produces: one revision's results, a pair, or a bisection."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat

from benchyard.core.cases import digest
from benchyard.core.errors import UserError
from benchyard.core.git import CommitInfo
from benchyard.core.pairing import Both, PairLimits, PairProgress
from benchyard.core.results import MAX_NAME, Amount, Result, Text, describe
from benchyard.core.text import MAX_LABEL, MAX_LOG, Label, Log, as_label

REPO_SOURCE = "repository"  # The `source` of the results of a repository's benchmarks.
PEAK_MEMORY_SUFFIX = " (peak memory)"  # Ends the name of a timed command's second result.
MAX_RESULTS = 10_000  # Of one revision.
MAX_STACKS, MAX_STACK_DEPTH, MAX_FUNCTIONS, MAX_PROFILES = 500, 60, 10, 3


class RepoFailure(UserError):
    """A build or a benchmark failed, or broke a limit."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class BuildFailed(RepoFailure):
    pass


class Revision(CommitInfo):
    subject: Text = Field("", description="The first line of the commit's message.")
    label: Label = Field(description='The revision\'s name in reports, such as "main (1a2b3c4)".')


class LeftOut(BaseModel):
    """A benchmark or a commit that was not measured."""

    name: Label
    reason: Text


def left_out(name: str, cause: object) -> LeftOut:
    reason = "".join(filter(str.isprintable, " ".join(str(cause).split())))
    return LeftOut(name=name, reason=reason[:MAX_NAME])


class WithOmissions(BaseModel):
    """The benchmarks that have no result. One that fails does not stop the others."""

    skipped: list[LeftOut] = Field([], max_length=MAX_RESULTS)
    failed: list[LeftOut] = Field([], max_length=MAX_RESULTS)
    log: Log = Field("", description="The end of what failed builds and benchmarks printed.")

    def add_failure(self, title: str, error: RepoFailure) -> None:
        self.failed.append(left_out(title, error))
        self.add_log(error, title)

    def add_log(self, error: RepoFailure, title: str = "") -> None:
        """Each set of parameters may fail in the same way, and that is logged once."""
        if (ending := error.log[-MAX_LOG // 4 :].rstrip()) and f"{ending}\n" not in self.log:
            heading = f"--- {title}\n" if title else ""
            self.log = f"{self.log}{heading}{ending}\n"[-MAX_LOG:]


class Measured(WithOmissions):
    """The results of one revision."""

    revision: Revision
    results: list[Result] = Field(max_length=MAX_RESULTS)


class Stack(BaseModel):
    """A call stack. Each side's time in its last function is a fraction of A's whole time."""

    frames: Annotated[list[Label], Field(min_length=1, max_length=MAX_STACK_DEPTH)]
    a: FiniteFloat
    b: FiniteFloat


class FunctionGrowth(BaseModel):
    function: Label
    a: FiniteFloat = Field(
        description="Side A's time in the function itself, as a fraction of A's total time."
    )
    b: FiniteFloat = Field(
        description="Side B's time in the function itself, as a fraction of A's total time."
    )
    is_clear: bool = Field(
        description="Whether the function's time grew by more than the profile's noise."
    )


class ProfileDifference(BaseModel):
    benchmark: Label
    tool: Label | None = Field(None, description="The profiler that was used: py-spy or perf.")
    problem: Text | None = Field(None, description="Why there is no profile.")
    functions: list[FunctionGrowth] = Field(
        [],
        max_length=MAX_FUNCTIONS,
        description="The functions, starting with those whose time grew most.",
    )
    stacks: list[Stack] = Field([], max_length=MAX_STACKS + 1)


class Paired(WithOmissions):
    """The evidence of a pair of two revisions. Each case is one benchmark of side B."""

    revisions: Both[Revision]
    limits: PairLimits
    progress: PairProgress = PairProgress()
    new: list[LeftOut] = Field(
        [], max_length=MAX_RESULTS, description="The benchmarks that side A cannot run."
    )
    peak_memory_bytes: dict[Label, Both[Amount]] = Field(
        {},
        max_length=MAX_RESULTS,
        description="The peak memory of each timed command. It does not affect the verdict.",
    )
    has_other_benchmarks: bool = Field(
        False, description="Whether side A ran side B's benchmark files instead of its own."
    )
    notes: list[Text] = Field([], max_length=20)
    profiles: list[ProfileDifference] = Field([], max_length=MAX_PROFILES)


class BisectionStep(BaseModel):
    revision: Revision
    baseline: Label = Field(description="The commit that this one was compared with.")
    speedup: FiniteFloat = Field(description="This commit's speed divided by the baseline's speed.")
    is_slow: bool


class Bisection(BaseModel):
    outcome: Literal["found", "spread", "skipped", "not slower", "inconclusive"] = Field(
        description="How the search ended. `spread` means that several commits share the slowdown. "
        "`skipped` means that the first slow commit is one of several that could not be measured."
    )
    sentence: Log
    first_slow: Label | None = Field(
        None, description="The full id of the first slow commit, if it was found."
    )
    benchmark: Label | None = Field(None, description="The result whose slowdown was searched for.")
    candidates: list[Revision] = Field(
        [],
        max_length=100,
        description="The slow commit, or the first few commits that may share the slowdown.",
    )
    steps: list[BisectionStep] = Field([], max_length=1000)
    skipped: list[LeftOut] = Field(
        [],
        max_length=1000,
        description="The commits that could not be measured, by their full ids.",
    )
    whole: Paired = Field(description="The comparison of the bad commit with the good one.")
    culprit: Paired | None = Field(
        None, description="The comparison of the first slow commit with its parent."
    )


def title_of(name: str, params: Mapping[str, Any]) -> str:
    """Identifies a result within its repository, as in "sort.time_sort n=1000"."""
    title = " ".join(f"{name} {describe(params)}".split())
    if len(title) > MAX_LABEL:
        title = f"{title[: MAX_LABEL - 10]}…{digest(title)[:8]}"
    return as_label(title)


def repo_problem_key(repository: str, name: str, metric: str, params: Mapping[str, Any]) -> str:
    """Equal for the results of one benchmark, whatever their commits, runtimes and nodes."""
    return digest([REPO_SOURCE, repository, name, metric, params])


def is_selected(patterns: list[str], *names: str) -> bool:
    """A pattern is a whole name, or a name with the shell's wildcards. No pattern selects all."""
    return not patterns or any(n == p or fnmatchcase(n, p) for p in patterns for n in names)
