"""A runtime is a Python, its packages and variables, which a node's owner has given a name.

Only the name, and the versions that it leads to, ever leave the node.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from benchyard.core.catalogue import shown_workload
from benchyard.core.errors import Problem, quote
from benchyard.core.machine import Environment
from benchyard.core.text import Label
from benchyard.core.workload import TORCH

DEFAULT_RUNTIME = "default"  # The worker's own environment.
HOW_TO_GET_TORCH = "install Benchyard's torch extra, or choose a runtime that has torch"
MAX_RUNTIMES = 32  # On one node, with the default.
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"
# These facts of an environment describe the machine. Every other fact counts as software.
MACHINE_SETTINGS = {
    *("governor", "boost", "smt", "huge_pages", "numa_balancing", "bios"),
    *("gpu_bios", "gpu_power_limit", "gpu_ecc"),
    *("gpu_max_clock", "gpu_application_clock", "gpu_max_memory_clock"),
}
# All runtimes of a node share this software, so none of them can bring back its former version.
SYSTEM_SOFTWARE = {"benchyard", "os", "kernel", "libc", "gpu_driver", "cuda_driver"}
SHARED_FACTS = MACHINE_SETTINGS | SYSTEM_SOFTWARE


def check_runtime_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        allowed = "up to 40 letters, digits and . _ -, starting with a letter or digit"
        raise ValueError(f"must be a runtime's name, which is {allowed}; got {quote(name)}")
    return name


RuntimeName = Annotated[
    str, AfterValidator(check_runtime_name), WithJsonSchema({"type": "string", "pattern": _NAME})
]


# One name, or a sweep. `Case.parse` checks the names, and says what is wrong in one message.
Runtimes = Label | Annotated[list[Label], Field(max_length=MAX_RUNTIMES)]


def runtime_field(description: str) -> Any:
    """A request's field. A dump omits the default, so that digests stored by 0.1.0 still match."""
    return Field(
        DEFAULT_RUNTIME, description=description, exclude_if=lambda name: name == DEFAULT_RUNTIME
    )


class RuntimeProfile(BaseModel):
    """What a node found when it tried one of its runtimes."""

    environment: Environment = Field(
        {}, description="The software versions and settings that a result on a CPU would record."
    )
    problem: Label | None = Field(
        None, description="Why nothing can run in this runtime. It is null if the runtime works."
    )
    backend_problems: dict[Label, Label] = Field(
        {},
        max_length=200,
        description="The backends that do not work in this runtime, with the causes.",
    )
    workload_problems: dict[Label, Label] = Field(
        {},
        max_length=200,
        description="The added workloads that do not work in this runtime, with the causes.",
    )

    def describe_versions(self) -> str:
        """The entries of the environment that can differ between the runtimes of one machine."""
        facts = self.environment.items()
        return ", ".join(f"{k} {v}" for k, v in facts if v and k not in SHARED_FACTS)

    def list_problems(self) -> list[str]:
        if self.problem:
            return [f"This runtime is broken: {self.problem}"]
        return [
            *(
                f"The backend {name} does not work: {cause}"
                for name, cause in self.backend_problems.items()
            ),
            *(
                f"The workload {name} does not work: {cause}"
                for name, cause in self.workload_problems.items()
            ),
        ]


RuntimeProfiles = Annotated[dict[RuntimeName, RuntimeProfile], Field(max_length=MAX_RUNTIMES)]


def runtime_problem(
    name: str,
    runtimes: Mapping[str, RuntimeProfile],
    workload: str,
    backend: str,
    owner: str,
    on_gpu: bool = False,
) -> Problem | None:
    """Why a workload cannot run in this runtime, or None. `owner` names the machine.

    `backend` is resolved. `auto` means the same backend in all of a node's runtimes, so that
    their results differ only in the runtime.
    """
    if name == DEFAULT_RUNTIME:
        return None
    if (runtime := runtimes.get(name)) is None:
        known = ", ".join(dict.fromkeys([DEFAULT_RUNTIME, *runtimes]))
        advice = "its owner can add one with `benchyard runtimes add`"
        return Problem("runtime", f"{owner} has no runtime {name} (it has {known}); {advice}")
    subject = f"the runtime {name} of {owner}"
    if runtime.problem:
        return Problem("runtime", f"{subject} is broken: {runtime.problem}")
    if cause := runtime.workload_problems.get(workload):
        return Problem("runtime", f"{subject} cannot run {workload}: {cause}")
    if cause := runtime.backend_problems.get(backend):
        message = f"{subject} cannot run the backend {backend} ({cause})"
        others = set(shown_workload(workload).automatic_backends) - {*runtime.backend_problems}
        if others and not on_gpu:
            message += f"; choose the backend {' or '.join(sorted(others))}"
        return Problem("runtime", message)
    if backend in shown_workload(workload).optional_backends:
        return torch_problem(runtime.environment.get(TORCH), subject, on_gpu)
    return None


def torch_problem(version: str | None, subject: str, on_gpu: bool) -> Problem | None:
    """Why an environment with this version of torch, or with none, cannot run the backend."""
    if version is None:
        return Problem("backend", f"{subject} has no torch; {HOW_TO_GET_TORCH}")
    if on_gpu and version.endswith("+cpu"):
        return Problem("backend", f"{subject} has torch {version}, which is built without CUDA")
    return None


def runtime_key(name: str) -> list[str]:
    """What a runtime adds to a key. The default adds nothing, like a default parameter."""
    return [] if name == DEFAULT_RUNTIME else [name]


def with_runtime(subject: str, runtime: str) -> str:
    """Such as "numba" in the default runtime, and "numba in numpy-2.5" in another."""
    return subject if runtime == DEFAULT_RUNTIME else f"{subject} in {runtime}".strip()
