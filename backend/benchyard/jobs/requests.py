"""The requests that submit jobs and runs. The catalogue checks their parameters later."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from benchyard.core.bodies import Body, omitted_if_empty
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, quote
from benchyard.core.git import COMMIT_TAG, GitInfo
from benchyard.core.pair_requests import PairQuestion
from benchyard.core.pairing import Both, PairLimits
from benchyard.core.projects import ProjectField
from benchyard.core.repo_tasks import MAX_PATTERNS, RepoTask
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName, Runtimes, runtime_field
from benchyard.core.suites import AcceptanceFields, Backends, Entries, Params, WorkloadName
from benchyard.core.text import Label
from benchyard.jobs.targets import FORMS

MAX_TAGS = 32

Tags = Annotated[dict[Label, Label], Field(max_length=MAX_TAGS)]
References = Annotated[dict[Label | Literal[""], Label], Field(max_length=MAX_TAGS)]
_ANY_WORKLOADS_PARAMS = {"anyOf": [workload.schema for workload in WORKLOADS.values()]}


class Submission(Body):
    on: Label = Field("any", description=f"One of: {FORMS}.")
    project: ProjectField = None
    # Without it a dump has no such key, so that the digests which 0.1.0 stored still match.
    git: GitInfo | None = Field(None, exclude_if=lambda git: git is None)
    tags: Tags = Field({})
    name: Label | None = None
    time_limit_seconds: Annotated[float, Field(ge=1, le=1e7)] | None = Field(
        None, description="The time limit of each job. The default is the server's limit."
    )


def require_few_tags(tags: Mapping[str, str]) -> None:
    if len(tags) > MAX_TAGS:
        raise BadInput.at("tags", f"a run has at most {MAX_TAGS}; this makes {len(tags)}")


class JobRequest(Submission):
    workload: WorkloadName
    params: Annotated[Params, WithJsonSchema(_ANY_WORKLOADS_PARAMS)] = Field({})
    backend: Label = "auto"
    runtime: Label = runtime_field("The name of a runtime that a node has declared.")


class RunRequest(AcceptanceFields, Submission):
    """A workload, a suite, or a list of cases."""

    workload: WorkloadName | None = None
    suite: Label | None = Field(None, description="The name of a built-in or saved suite.")
    cases: Entries | None = Field(None, description="A list of cases, written as in a suite.")
    params: Params = Field(
        {}, description="The workload's parameters. A list of values makes one job for each value."
    )
    backend: Backends = "auto"
    runtime: Runtimes = runtime_field(
        "The name of a node's runtime. A list makes one job for each name."
    )
    references: References = omitted_if_empty(
        {},
        "The run (an id or a name) that each reference in the suite's expectations means, "
        'as in {"golden": "41"}. The key \'\' applies to every reference.',
    )


class PairRequest(PairQuestion, Submission):
    """A workload, a suite or a list of cases, and how the two sides differ."""


class RepoRequest(Submission):
    """A task for a registered repository. It holds only names, never commands or URLs."""

    repo: Label = Field(description="The name under which the repository was registered.")
    kind: Literal["measure", "pair", "check", "bisect"] = Field(
        "measure", description="A check is a pair of `rev` and its merge base with `base`."
    )
    rev: Label | None = Field(
        None,
        description="The branch, tag or commit to measure. It is side B of a pair, and the slow "
        "commit of a bisection. "
        "The default is the default branch. To measure a range of commits, give `A..B`.",
    )
    base: Label | None = Field(
        None,
        description="Side A of a pair, the target branch of a check, or the fast commit of a "
        "bisection.",
    )
    benchmarks: list[Label] = Field(
        [],
        max_length=MAX_PATTERNS,
        description="The names of the benchmarks to run, with * as a wildcard. The default is all.",
    )
    runtimes: Both[RuntimeName] = Field(
        Both[RuntimeName](a=DEFAULT_RUNTIME, b=DEFAULT_RUNTIME),
        description="Each side's runtime. A revision that is measured alone uses `b`.",
    )
    limits: PairLimits = Field(
        PairLimits(), description="The settings that say when each pair stops measuring."
    )
    profile: bool = Field(False, description="Also find the functions whose time grew most.")

    def as_task(self) -> RepoTask:
        """Raises BadInput for fields that do not go together."""
        if self.git or COMMIT_TAG in self.tags:
            field = "git" if self.git else f"tags.{COMMIT_TAG}"
            raise BadInput.at(field, "the node reports the commit; choose it with `rev`")
        task = RepoTask(**{name: getattr(self, name) for name in RepoTask.model_fields})
        if self.kind == "measure":
            task = self._measuring(task)
        elif self.kind != "pair" and not self.base:
            raise BadInput.at("base", f"a {self.kind} needs the revision to compare with")
        elif self.kind == "check" and not self.rev:
            raise BadInput.at("rev", "name the branch or commit to check")
        require_revision(task.base, "rev" if task.kind == "list" else "base")
        require_revision(task.rev, "rev")
        return task

    def _measuring(self, task: RepoTask) -> RepoTask:
        of_pairs = {
            "base": self.base,
            "profile": self.profile,
            "limits": self.limits != PairLimits(),
        }
        for field, is_given in of_pairs.items():
            if is_given:
                raise BadInput.at(field, "can only be used in a pair, a check or a bisection")
        task.runtimes = Both[RuntimeName](a=self.runtimes.b, b=self.runtimes.b)
        after, dots, through = (self.rev or "").partition("..")
        if dots and (not after or through.startswith(".")):
            raise BadInput.at("rev", f"a range looks like v1.0..main; got {quote(self.rev)}")
        if dots:
            task.kind, task.base, task.rev = "list", after, through or None
        return task


def require_revision(name: str | None, field: str) -> None:
    """The node checks it too, and finds out whether the repository has it."""
    if name and (name.startswith("-") or ".." in name or " " in name):
        raise BadInput.at(field, f"must be one branch, tag or commit; got {quote(name)}")
