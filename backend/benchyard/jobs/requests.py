"""The requests that submit jobs and runs. The catalogue checks their parameters later."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, WithJsonSchema

from benchyard.core.bodies import Body
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput
from benchyard.core.git import GitInfo
from benchyard.core.pair_requests import PairQuestion
from benchyard.core.projects import ProjectField
from benchyard.core.runtimes import Runtimes, runtime_field
from benchyard.core.suites import Backends, Entries, Params, WorkloadName
from benchyard.core.text import Label
from benchyard.jobs.targets import FORMS

MAX_TAGS = 32

Tags = Annotated[dict[Label, Label], Field(max_length=MAX_TAGS)]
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


class RunRequest(Submission):
    """A workload, a suite, or a list of cases."""

    workload: WorkloadName | None = None
    suite: Label | None = Field(None, description="A built-in or saved suite.")
    cases: Entries | None = Field(None, description="A list of cases, written as in a suite.")
    params: Params = Field({}, description="The workload's parameters. A list of values is swept.")
    backend: Backends = "auto"
    runtime: Runtimes = runtime_field("A runtime that a node has declared. A list is swept.")


class PairRequest(PairQuestion, Submission):
    """A workload, a suite or a list of cases, and how the two sides differ."""
