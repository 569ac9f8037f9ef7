"""What may be asked of a repository, on this machine or of a node, and the answer.

A task holds only names. The commands come from the repository's own benchyard.toml.
"""

from typing import Literal

from pydantic import BaseModel, Field

from benchyard.core.git import MAX_ANCESTORS, CommitInfo
from benchyard.core.pairing import Both, PairLimits
from benchyard.core.repo_outcomes import Bisection, Measured, Paired, Revision
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName
from benchyard.core.text import Label, Log

MAX_PATTERNS = 500
MAX_LISTED = 1000


class RepoTask(BaseModel):
    kind: Literal["measure", "pair", "check", "bisect", "list"] = Field(
        description="A check is a pair whose side A is the merge base of `base` and `rev`. "
        "`list` measures nothing: it gives the first-parent commits after `base`, up to `rev`."
    )
    rev: Label | None = Field(
        None,
        description="The revision to measure. It is side B of a pair, and the slow commit of a "
        "bisection. The default is the "
        "default branch, or with a checkout its working tree.",
    )
    base: Label | None = Field(
        None,
        description="Side A of a pair, or the fast commit of a bisection. The default is as "
        "for `rev`.",
    )
    runtimes: Both[RuntimeName] = Both[RuntimeName](a=DEFAULT_RUNTIME, b=DEFAULT_RUNTIME)
    benchmarks: list[Label] = Field(
        [],
        max_length=MAX_PATTERNS,
        description="The names of the benchmarks to run, with * as a wildcard. The default is all.",
    )
    limits: PairLimits = PairLimits()
    profile: bool = Field(False, description="Also find the functions whose time grew most.")


class RepoOutcome(BaseModel):
    """Either the answer of the task's kind, or a failure."""

    measured: Measured | None = None
    paired: Paired | None = None
    bisection: Bisection | None = None
    listed: list[Revision] | None = Field(None, max_length=MAX_LISTED, description="Oldest first.")
    branch: Label | None = Field(
        None,
        description="The branch that contains `rev`, preferably the default branch. Only a node "
        "reports it.",
    )
    default_branch: Label | None = Field(
        None, description="The remote's default branch. Only a node reports it."
    )
    ancestors: list[CommitInfo] = Field(
        [],
        max_length=MAX_ANCESTORS,
        description="The commits before the measured one. Only a node reports them.",
    )
    failure: Log | None = Field(
        None, description="Why the task failed, such as an error in the build."
    )
    log: Log = ""


class RepoAssignment(BaseModel):
    """A task for a node, which refuses it unless its owner has allowed the URL."""

    url: str
    task: RepoTask
