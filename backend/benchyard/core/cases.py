"""A case is a workload, its parameters and a backend. A sweep expands into cases."""

import hashlib
import itertools
import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import ValidationError

from benchyard.core.catalogue import find_workload
from benchyard.core.errors import BadInput, Problem, quote
from benchyard.core.machine import Capacity
from benchyard.core.parameters import CONTROLS, PROCESS_OVERHEAD_BYTES, Parameters
from benchyard.core.units import format_bytes
from benchyard.core.workload import Workload

MAX_JOBS_IN_RUN = 1000
_SMALLEST_NODE = Capacity(threads=1, memory_bytes=1)


@dataclass(frozen=True)
class Case:
    workload: Workload
    params: Parameters
    backend: str

    @classmethod
    def parse(cls, workload_name: str, params: Mapping[str, Any], backend: str = "auto") -> Self:
        workload = find_workload(workload_name)
        problems = []
        if backend != "auto" and backend not in workload.backends:
            allowed = ", ".join(("auto", *workload.backends))
            problems.append(Problem("backend", f"must be one of {allowed}; got {quote(backend)}"))
        try:
            parsed = workload.parameters.model_validate(params)
        except ValidationError as error:
            names = dict.fromkeys(str(item["loc"][0]) for item in error.errors() if item["loc"])
            problems += [_explain(workload, name, params.get(name)) for name in names]
            raise BadInput(problems or [Problem("params", error.errors()[0]["msg"])]) from None
        if problems:
            raise BadInput(problems)
        return cls(workload, parsed, backend)

    def resolve(self, capacity: Capacity, backends: Collection[str]) -> Self:
        """The case as a node with this capacity and these backends runs it."""
        backend = self.backend
        if backend == "auto":
            backend = next(name for name in self.workload.backends if name in backends)
        return replace(self, params=self.params.resolve(capacity), backend=backend)

    @property
    def threads_needed(self) -> int:
        return int(self.params.resolve(_SMALLEST_NODE).threads)

    @property
    def memory_needed(self) -> int:
        """The least that any node must have."""
        return self._memory_on(_SMALLEST_NODE)

    def _memory_on(self, capacity: Capacity) -> int:
        arrays = self.params.resolve(capacity).array_bytes(capacity.last_level_cache_bytes or 0)
        return arrays + PROCESS_OVERHEAD_BYTES

    def _sizes_asked(self) -> dict[str, int]:
        own = self.params.model_dump(exclude=set(Parameters.model_fields), exclude_defaults=True)
        return {name: value for name, value in own.items() if type(value) is int}

    def misfit(self, capacity: Capacity, holder: str) -> Problem | None:
        """Why `holder`, such as "this machine", is too small, with both figures."""
        if (memory := self._memory_on(capacity)) > capacity.memory_bytes:
            needed = format_bytes(memory, "MiB")
            present = format_bytes(capacity.memory_bytes, "MiB")
            sizes = self._sizes_asked()
            # With one size given, it is the one to mend.
            field = f"params.{next(iter(sizes))}" if len(sizes) == 1 else "params"
            subject = " ".join(f"{name}={size}" for name, size in sizes.items()) or "the case"
            return Problem(field, f"{subject} needs {needed} of memory; {holder} has {present}")
        if self.threads_needed > capacity.threads:
            figures = f"{self.threads_needed} threads; {holder} has {capacity.threads}"
            return Problem("params.threads", f"the case needs {figures}")
        return None

    def series_key(self, result_name: str) -> str:
        """What makes two results of a resolved case points of one line, given the same node.

        Defaults are left out, so a parameter added later, whose default is the former behaviour,
        keeps existing keys. It follows that a default must never change.
        """
        values = self.params.model_dump(mode="json", exclude=set(CONTROLS), exclude_defaults=True)
        return digest([self.workload.name, result_name, self.backend, values])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _explain(workload: Workload, name: str, value: object) -> Problem:
    if name not in workload.fields:
        known = ", ".join(workload.fields)
        message = f"{workload.name} has no such parameter; it has {known}"
        return Problem(f"params.{quote(name)[1:-1]}", message)
    field = workload.fields[name]
    message = f"must be {field.allowed}; got {quote(value)}"
    if isinstance(value, list) and not field.is_subset:
        message += " (a list of values is a sweep: submit it as a run)"
    return Problem(f"params.{name}", message)


def check_job_count(count: int, field: str) -> None:
    if count > MAX_JOBS_IN_RUN:
        raise BadInput.at(field, f"this makes {count} jobs; a run holds at most {MAX_JOBS_IN_RUN}")


def expand_sweep(
    workload_name: str, params: Mapping[str, Any], backends: str | Sequence[str] = "auto"
) -> list[Case]:
    """Every combination of the listed values. It is counted before it is built."""
    workload = find_workload(workload_name)
    axes = {name: _axis(workload, name, value) for name, value in params.items()}
    backend_axis = [backends] if isinstance(backends, str) else backends
    if not backend_axis:
        raise BadInput.at("backend", "name at least one backend, or 'auto'")
    check_job_count(math.prod(map(len, axes.values())) * len(backend_axis), "params")
    return [
        Case.parse(workload_name, dict(zip(axes, values, strict=True)), backend)
        for values in itertools.product(*axes.values())
        for backend in backend_axis
    ]


def _axis(workload: Workload, name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        return [value]
    field = workload.fields.get(name)
    # A flat list is one value of a subset; sweeping subsets takes a list of lists.
    if field and field.is_subset and not any(isinstance(item, list) for item in value):
        return [value]
    return value or [None]


def describe_params(workload_name: str, params: Mapping[str, Any]) -> str:
    """What is measured, as KEY=VALUE words. Controls, and options that are off, go unsaid."""
    words = []
    for name, field in find_workload(workload_name).fields.items():
        value = params.get(name, field.default)
        is_everything = field.is_subset and value == field.choices
        if not (field.is_control or is_everything or value == "none" or value is False):
            words.append(f"{name}={field.as_text(value)}")
    return " ".join(words)
