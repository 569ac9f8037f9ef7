"""A runtime is a Python, its packages and variables, which a node's owner has given a name.

Only the name, and the versions that it leads to, ever leave the node.
"""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from benchyard.core.errors import quote
from benchyard.core.machine import Environment
from benchyard.core.text import Label

DEFAULT_RUNTIME = "default"  # The worker's own environment.
MAX_RUNTIMES = 32  # On one node, with the default.
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"


def check_runtime_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        allowed = "up to 40 letters, digits and . _ -, starting with a letter or digit"
        raise ValueError(f"must be a runtime's name, which is {allowed}; got {quote(name)}")
    return name


RuntimeName = Annotated[
    str, AfterValidator(check_runtime_name), WithJsonSchema({"type": "string", "pattern": _NAME})
]


class RuntimeProfile(BaseModel):
    """What a node found when it tried one of its runtimes."""

    environment: Environment = Field({}, description="What a result on a CPU would record.")
    problem: Label | None = Field(None, description="Why nothing runs in it. Null if it works.")
    backend_problems: dict[Label, Label] = Field(
        {}, max_length=200, description="The backends that do not work in it, with the causes."
    )
    workload_problems: dict[Label, Label] = Field(
        {}, max_length=200, description="The added workloads that do not, with the causes."
    )


RuntimeProfiles = Annotated[dict[RuntimeName, RuntimeProfile], Field(max_length=MAX_RUNTIMES)]
