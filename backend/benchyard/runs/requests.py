"""What people submit. The catalogue, not these models, checks the parameters."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, quote
from benchyard.core.suites import SUITES
from benchyard.core.text import Label

MAX_TAGS = 32

WorkloadName = Annotated[Label, WithJsonSchema({"type": "string", "enum": list(WORKLOADS)})]
SuiteName = Annotated[Label, WithJsonSchema({"type": "string", "enum": list(SUITES)})]
Params = Annotated[dict[Label, Any], Field(max_length=64)]
_ANY_WORKLOADS_PARAMS = {"anyOf": [workload.schema for workload in WORKLOADS.values()]}


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid")

    on: Label = Field("any", description="`any`, a node's id or host name, or `all` for a run.")
    tags: dict[Label, Label] = Field({}, max_length=MAX_TAGS)
    name: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_the_known_fields(cls, body: object) -> object:
        for field in body if isinstance(body, dict) else ():
            if field not in cls.model_fields:
                known = ", ".join(sorted(cls.model_fields))
                raise BadInput.at(
                    quote(field)[1:-1], f"a request has no such field; it takes {known}"
                )
        return body


class JobRequest(Submission):
    workload: WorkloadName
    params: Annotated[Params, WithJsonSchema(_ANY_WORKLOADS_PARAMS)] = {}
    backend: Label = "auto"


class RunRequest(Submission):
    """Either a workload or a suite."""

    workload: WorkloadName | None = None
    suite: SuiteName | None = None
    params: Params = Field({}, description="As for a job; a list of values is swept.")
    backend: Label | list[Label] = "auto"
