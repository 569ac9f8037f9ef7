"""A case is a workload, its parameters, a backend and a runtime. A sweep expands into cases."""

import hashlib
import itertools
import json
import math
import reprlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import ValidationError

from benchyard.core.catalogue import WORKLOADS, find_workload
from benchyard.core.catalogue.validation import plugin_errors, validate_case, validated_work
from benchyard.core.errors import BadInput, Problem, quote
from benchyard.core.machine import SMALLEST_NODE, Capacity, Gpu
from benchyard.core.parameters import (
    CONTROLS,
    EACH_NUMA_NODE,
    PROCESS_OVERHEAD_BYTES,
    UNCONFINED,
    Parameters,
    Work,
)
from benchyard.core.runtimes import DEFAULT_RUNTIME, check_runtime_name, runtime_key
from benchyard.core.unit_formatting import format_bytes
from benchyard.core.validation_wording import plain_message
from benchyard.core.wording import one_of
from benchyard.core.workload import GPU_BACKEND, Workload, as_text

MAX_JOBS_IN_RUN = 5000
MAX_JOBS_ON_ALL_NODES = 40_000  # Such as 40 cases on each of 1,000 nodes.
# With a GPU, the host also holds the driver, cuBLAS and NVRTC, and the GPU holds their context.
_GPU_PROCESS_OVERHEAD_BYTES = 1_500_000_000
_GPU_CONTEXT_BYTES = 750_000_000
# What torch's libraries add: on the host, and with CUDA and cuDNN on both the host and the GPU.
_TORCH_BYTES = 300_000_000
_TORCH_CUDA_BYTES = 750_000_000
_NUMA_IS_FOR_CPUS = "selects some of the CPUs, so it cannot be used on a GPU"


@dataclass(frozen=True)
class Case:
    workload: Workload
    params: Parameters
    backend: str
    gpu: Gpu | None = None  # The GPU that a resolved case runs on.
    runtime: str = DEFAULT_RUNTIME
    asks_for_gpu: bool = False  # Only for a backend that also runs on CPUs. Read `is_for_gpu`.

    @classmethod
    def parse(
        cls,
        workload_name: str,
        params: Mapping[str, Any],
        backend: str = "auto",
        runtime: str = DEFAULT_RUNTIME,
    ) -> Self:
        workload = find_workload(workload_name)
        [runtime] = runtime_axis(runtime)
        problems = []
        if backend != "auto" and backend not in workload.backends:
            allowed = ", ".join(("auto", *workload.backends))
            problems.append(Problem("backend", f"must be one of {allowed}; got {quote(backend)}"))
        try:
            parsed = workload.parameters.model_validate(workload.parse_text_values(params))
        except ValidationError as error:
            names = dict.fromkeys(str(item["loc"][0]) for item in error.errors() if item["loc"])
            problems += [_parameter_problem(workload, name, params.get(name)) for name in names]
            raise BadInput(
                problems or [Problem("params", plain_message(error.errors()[0]))]
            ) from None
        if problems:
            raise BadInput(problems)
        if backend not in ("auto", *(able := workload.backends_for(parsed.dtype))):
            message = (
                f"{backend} has no {parsed.dtype} for {workload.name}; use {' or '.join(able)}"
            )
            raise BadInput.at("params.dtype", message)
        if parsed.uses_tf32 and (
            parsed.dtype != "float32" or backend not in ("auto", *workload.gpu_backends)
        ):
            needed = " or ".join(workload.gpu_backends) or GPU_BACKEND
            raise BadInput.at("params.tf32", f"needs dtype float32 and backend {needed}")
        if backend == "auto" and able == workload.optional_backends:
            backend = able[0]
        if workload.package:
            validate_case(workload, parsed)
        case = cls(workload, parsed, backend, runtime=runtime)
        return case.for_gpu() if parsed.uses_tf32 or case.is_for_gpu else case

    @property
    def is_for_gpu(self) -> bool:
        return self.asks_for_gpu or self.backend == GPU_BACKEND

    @property
    def uses_torch(self) -> bool:
        """Whether it runs on the built-in torch backend. A plugin sets torch up by itself."""
        return self.backend in self.workload.optional_backends

    def for_gpu(self) -> Self:
        """The same case for a GPU, from which it never falls back to a CPU. Raises BadInput."""
        if problem := self._gpu_problem():
            raise BadInput([problem])
        backend = GPU_BACKEND if self.backend == "auto" else self.backend
        return replace(self, backend=backend, asks_for_gpu=backend != GPU_BACKEND)

    def on_device(self, device: str) -> Self:
        """The case as it ran on the device of this name, such as "cpu" or "gpu0"."""
        return self.for_gpu() if device.startswith("gpu") else self

    def resolve(
        self, capacity: Capacity, backends: Collection[str], gpu: Gpu | None = None
    ) -> Self:
        """Replace each `auto` and `all` by its value on a node's CPUs, or on its `gpu`."""
        if gpu:
            return replace(self.for_gpu(), params=self._params_on_gpu(gpu.capacity), gpu=gpu)
        backend = self.backend
        if backend == "auto":
            backend = next(name for name in self.possible_backends if name in backends)
        params = self.params.resolve(capacity.of_numa_node(self.params.numa))
        if backend == "numpy" and self.workload.uses_blas_threads and capacity.blas_threads:
            threads = min(int(params.threads), capacity.blas_threads)
            params = params.model_copy(update={"threads": threads})
        return replace(self, params=params, backend=backend)

    def on_each_numa_node(self, capacity: Capacity) -> list[Self]:
        """`numa=each` becomes a case for each of a machine's NUMA nodes. Other cases stay."""
        if self.params.numa != EACH_NUMA_NODE:
            return [self]
        copies = (self.params.model_copy(update={"numa": n}) for n in capacity.numa_numbers or [0])
        return [replace(self, params=params) for params in copies]

    def refuse_numa_sweep(self) -> None:
        if self.params.numa == EACH_NUMA_NODE:
            advice = "give one NUMA node's number, or submit it as a run"
            raise BadInput.at("params.numa", f"'each' is a sweep of several jobs; {advice}")

    @property
    def possible_backends(self) -> tuple[str, ...]:
        """Those that `auto` may choose on a CPU, the fastest first, or else the named one."""
        if self.backend != "auto":
            return (self.backend,)
        able = self.workload.backends_for(self.params.dtype)
        return tuple(name for name in self.workload.automatic_backends if name in able)

    def _params_on_gpu(self, capacity: Capacity) -> Parameters:
        """`threads` is fixed on a GPU, where it has no meaning and must not split series."""
        return self.params.model_copy(update={"threads": capacity.threads}).resolve(capacity)

    def work(self) -> dict[str, Work]:
        """The work of one call, for each result of the resolved case, in order."""
        count = self.params.gpu_work if self.is_for_gpu else self.params.work
        if not self.workload.package:
            return count()
        with plugin_errors(self.workload):
            return validated_work(self.workload, count())

    @property
    def result_names(self) -> list[str]:
        """They are known before the case is resolved."""
        return list(replace(self, params=self.params.resolve(SMALLEST_NODE)).work())

    @property
    def threads_needed(self) -> int:
        if self.is_for_gpu:
            return 1
        return int(self.params.resolve(SMALLEST_NODE).threads)

    @property
    def memory_needed(self) -> int:
        """The least host memory that a node needs. The backend `auto` counts as a CPU backend."""
        if self.is_for_gpu:
            return self._memory_on_host(SMALLEST_NODE)
        return self._memory_on_cpu(SMALLEST_NODE)

    @property
    def gpu_memory_needed(self) -> int:
        """The least memory that a GPU needs."""
        return self._memory_on_gpu(SMALLEST_NODE)

    @property
    def gpu_demand(self) -> str:
        """The start of a message that refuses a CPU to a case for a GPU."""
        return f"{'this case' if self.asks_for_gpu else self.backend} needs a GPU"

    def _added_by_torch(self, size: int) -> int:
        return size if self.uses_torch else 0

    def _memory_on_cpu(self, capacity: Capacity) -> int:
        params = self.params.resolve(capacity)
        torch = self._added_by_torch(params.torch_bytes() + _TORCH_BYTES)
        return int(params.array_bytes(capacity.cache_bytes)) + torch + PROCESS_OVERHEAD_BYTES

    def _memory_on_gpu(self, capacity: Capacity) -> int:
        params = self._params_on_gpu(capacity)
        torch = self._added_by_torch(params.torch_bytes() + _TORCH_CUDA_BYTES)
        return int(params.gpu_bytes(capacity.cache_bytes)) + torch + _GPU_CONTEXT_BYTES

    def _memory_on_host(self, capacity: Capacity) -> int:
        torch = self._added_by_torch(_TORCH_CUDA_BYTES)
        return self._params_on_gpu(capacity).host_bytes() + torch + _GPU_PROCESS_OVERHEAD_BYTES

    def fit_problem(self, capacity: Capacity, owner: str, gpu: Gpu | None = None) -> Problem | None:
        """Why the case does not fit, or None. `owner` names the machine in the message."""
        if gpu:
            on_gpu, on_host = self._memory_on_gpu(gpu.capacity), self._memory_on_host(gpu.capacity)
            return (
                self._gpu_problem()
                or self._shortage(on_gpu, "GPU memory", f"{gpu.name} of {owner}", gpu.capacity)
                or self._shortage(on_host, "host memory", owner, capacity)
            )
        if self.is_for_gpu:
            return Problem("backend", f"{self.gpu_demand}, and never runs on a CPU")
        if isinstance(numa := self.params.numa, int):
            if numa not in capacity.numa_numbers:
                known = ", ".join(map(str, capacity.numa_numbers)) or "none"
                return Problem("params.numa", f"{owner} has no NUMA node {numa}; it has {known}")
            capacity, owner = capacity.of_numa_node(numa), f"NUMA node {numa} of {owner}"
        if shortage := self._shortage(self._memory_on_cpu(capacity), "memory", owner, capacity):
            return shortage
        if self.threads_needed > capacity.threads:
            counts = f"{self.threads_needed} threads; {owner} has {capacity.threads}"
            return Problem("params.threads", f"the case needs {counts}")
        return None

    def _gpu_problem(self) -> Problem | None:
        if self.params.numa != UNCONFINED:
            return Problem("params.numa", _NUMA_IS_FOR_CPUS)
        if not (able := self.workload.gpu_backends):
            return Problem("workload", f"{self.workload.name} does not run on a GPU")
        if self.backend not in ("auto", *able):
            allowed = one_of(("auto", *able))
            return Problem("backend", f"must be {allowed} on a GPU; got {self.backend}")
        return None

    def _shortage(self, memory: int, kind: str, owner: str, capacity: Capacity) -> Problem | None:
        if memory <= capacity.memory_bytes:
            return None
        needed, present = (format_bytes(size, "MiB") for size in (memory, capacity.memory_bytes))
        given = self.params.model_dump(exclude=set(Parameters.model_fields), exclude_defaults=True)
        sizes = {name: value for name, value in given.items() if type(value) is int}
        # If only one size was given, that is the parameter to change.
        field = f"params.{next(iter(sizes))}" if len(sizes) == 1 else "params"
        subject = " ".join(f"{name}={size}" for name, size in sizes.items()) or "the case"
        return Problem(field, f"{subject} needs {needed} of {kind}; {owner} has {present}")

    def series_key(self, result_name: str) -> str:
        """Results from one node belong to the same series if this key is equal.

        It omits defaults, so that a new parameter keeps existing keys. A default must never change.
        """
        values = self.params.model_dump(mode="json", exclude=set(CONTROLS), exclude_defaults=True)
        return digest([self.workload.name, result_name, self.backend, values, *self.runtime_key])

    @property
    def device_key(self) -> list[str]:
        """What tells a case for a GPU from the same backend's case for a CPU."""
        return ["gpu"] if self.asks_for_gpu else []

    @property
    def runtime_key(self) -> list[str]:
        return runtime_key(self.runtime)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _parameter_problem(workload: Workload, name: str, value: object) -> Problem:
    if name not in workload.fields:
        known = ", ".join(workload.fields)
        message = f"{workload.name} has no such parameter; it has {known}"
        return Problem(f"params.{quote(name)[1:-1]}", message)
    field = workload.fields[name]
    # Plain repr would follow nesting of any depth.
    got = reprlib.repr(value) if isinstance(value, list | dict) else quote(value)
    message = f"must be {field.allowed}; got {got}"
    is_several = isinstance(value, list) or (isinstance(value, str) and "," in value)
    if is_several and not field.is_subset:
        message += " (a list of values is a sweep: submit it as a run)"
    return Problem(f"params.{name}", message)


def check_job_count(count: int, field: str, limit: int = MAX_JOBS_IN_RUN) -> None:
    if count > limit:
        raise BadInput.at(field, f"this makes {count} jobs; a run holds at most {limit}")


def expand_sweep(
    workload_name: str,
    params: Mapping[str, Any],
    backends: str | Sequence[str] = "auto",
    runtimes: str | Sequence[str] = DEFAULT_RUNTIME,
) -> list[Case]:
    """One case for each combination of the listed values. Too many are refused up front."""
    workload = find_workload(workload_name)
    axes = {name: _axis(workload, name, value) for name, value in params.items()}
    backend_axis = [backends] if isinstance(backends, str) else backends
    if not backend_axis:
        raise BadInput.at("backend", "name at least one backend, or 'auto'")
    runtimes = runtime_axis(runtimes)
    check_job_count(math.prod(map(len, [*axes.values(), backend_axis, runtimes])), "params")
    return [
        Case.parse(workload_name, dict(zip(axes, values, strict=True)), backend, runtime)
        for values in itertools.product(*axes.values())
        for backend in backend_axis
        for runtime in runtimes
    ]


def runtime_axis(runtimes: str | Sequence[str]) -> list[str]:
    """The distinct names, checked."""
    if not (names := [runtimes] if isinstance(runtimes, str) else runtimes):
        raise BadInput.at("runtime", f"name at least one runtime, or '{DEFAULT_RUNTIME}'")
    try:
        return list(map(check_runtime_name, dict.fromkeys(names)))
    except ValueError as error:
        raise BadInput.at("runtime", str(error)) from None


def _axis(workload: Workload, name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        return [value]
    field = workload.fields.get(name)
    # For a subset, such as `kernels`, a flat list is one value. A sweep takes a list of lists.
    if field and field.is_subset and not any(isinstance(item, list) for item in value):
        return [value]
    return value or [None]


def describe_each_case(cases: Sequence[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """Describes each (workload, parameters). It adds any parameter in which the cases differ."""
    texts: dict[tuple[str, str], set[str]] = {}
    for workload, params in cases:
        for name, value in params.items():
            texts.setdefault((workload, name), set()).add(as_text(value))
    descriptions = []
    for workload, params in cases:
        differing = [f"{k}={as_text(v)}" for k, v in params.items() if len(texts[workload, k]) > 1]
        words = [*describe_params(workload, params).split(), *differing]
        descriptions.append(" ".join(dict.fromkeys(words)))
    return descriptions


def describe_params(workload_name: str, params: Mapping[str, Any]) -> str:
    """The parameters as KEY=VALUE words, without the controls and the options that are off."""
    fields = WORKLOADS[workload_name].fields if workload_name in WORKLOADS else {}
    defaults = {name: field.default for name, field in fields.items()}
    words = []
    for name, value in {**defaults, **params}.items():
        field = fields.get(name)  # None if its plugin dropped the parameter or was removed.
        is_everything = field and field.is_subset and value == field.choices
        is_off = (value == "none" or value is False) and defaults.get(name, value) == value
        is_unresolved = name == "rotation" and value == "auto"  # Only a number is informative.
        if not (name in CONTROLS or is_everything or is_off or is_unresolved):
            words.append(f"{name}={as_text(value)}")
    return " ".join(words)
