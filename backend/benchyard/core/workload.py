"""A workload of the catalogue, and the facts about its parameters for forms, help and errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from benchyard.core.parameters import CONTROLS, UNCONFINED, Parameters
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard.core.statistic_names import value_heading
from benchyard.core.text import split_values
from benchyard.core.unit_formatting import ByteUnits, format_metric
from benchyard.core.units import WorkloadMetric, unit_of

Headline = Literal["min", "median"]
GPU_BACKEND = "cupy"  # It runs only on a GPU, where it is what `auto` means.
ALL_BACKENDS = ("numba", "numpy", GPU_BACKEND)  # Benchyard's own kernels.
TORCH = "torch"  # In a built-in workload it is optional, and runs on a CPU or on a GPU.


def ran_on_gpu(backend: str, device: str) -> bool:
    """For a stored result or job. An imported result names no device."""
    return device.startswith("gpu") or backend == GPU_BACKEND


def as_text(value: Any) -> str:
    """A parameter's value as people type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


class ParameterInfo:
    """What forms, help and error messages need of one parameter, read from its JSON Schema."""

    def __init__(self, name: str, schema: dict[str, Any], default: Any) -> None:
        if schema.get("type") == "boolean":
            schema = schema | {"enum": [False, True]}
        try:
            self.allowed = _describe_allowed(schema)
        except TypeError:
            needs = "choices (a Literal, or a list of words from one), or the bounds `ge` and `le`"
            raise TypeError(f"the parameter {name} needs {needs}") from None
        self.name = name
        self.title, self.description = schema["title"], schema.get("description", "")
        self.default, self.default_text = default, as_text(default)
        self._by_text = {as_text(v): v for v in schema.get("items", schema).get("enum", [])}
        self.choices = list(self._by_text)  # Empty for a number or free text.
        self.is_subset = schema.get("type") == "array"  # Its value is several of the choices.
        self.is_text = schema.get("type") == "string"
        self.is_control = name in CONTROLS

    def parse(self, text: str) -> object:
        return split_values(text) if self.is_subset else self._by_text.get(text, text)


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    description: str
    parameters: type[Parameters]
    metric: WorkloadMetric  # What charts show: bytes or operations a second, or the time.
    # Each is named after the package that it needs. See `automatic_backends` for `auto`.
    backends: tuple[str, ...]
    headline: Headline = "median"  # The time that rates are derived from.
    uses_blas_threads: bool = False  # On the numpy backend, its threads are those of the BLAS.
    # By backend, the low precisions that it has. Every backend has float32 and float64.
    low_precisions: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # Only a plugin has these: its `(params, backend, team) -> Benchmark`, and its name and version.
    prepare: Callable[[Any, str, Any], Any] | None = None
    package: str | None = None

    def backends_for(self, dtype: str) -> tuple[str, ...]:
        if dtype not in LOW_PRECISIONS or self.package:
            return self.backends
        return tuple(name for name in self.backends if dtype in self.low_precisions.get(name, ()))

    @property
    def optional_backends(self) -> tuple[str, ...]:
        """A case gets one of these only by name, or for a precision that no other backend has."""
        return (TORCH,) if TORCH in self.backends and not self.package else ()

    @property
    def cpu_backends(self) -> tuple[str, ...]:
        return tuple(name for name in self.backends if name != GPU_BACKEND)

    @property
    def gpu_backends(self) -> tuple[str, ...]:
        return (GPU_BACKEND, *self.optional_backends) if GPU_BACKEND in self.backends else ()

    @property
    def automatic_backends(self) -> tuple[str, ...]:
        """On a CPU, `auto` is the first of these that a node has."""
        return tuple(name for name in self.cpu_backends if name not in self.optional_backends)

    @property
    def headings(self) -> dict[str, Headline]:
        """Each column's heading, with the statistic that it shows. The headline comes first.

        A best rate has the median beside it, since histories and verdicts use the median.
        """
        return {
            value_heading("best" if time == "min" else "median", self.metric): time
            for time in (self.headline, "median")
        }

    def value_of(self, result: Any, statistic: Headline | None = None) -> float | None:
        """A job's result in this workload's metric, by default at its headline time."""
        seconds = getattr(result.seconds, statistic or self.headline)
        return unit_of(self.metric).from_seconds(seconds, result)

    def format_values(self, result: Any, units: ByteUnits) -> list[str]:
        """One value for each heading. A result that failed its check shows none."""
        return [
            format_metric(self.metric, self.value_of(result, each) if result.valid else None, units)
            for each in self.headings.values()
        ]

    def parse_text_values(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Convert text for a plugin's model. The built-in models parse text themselves."""
        if not self.package:
            return given
        texts = (name for name in self.fields if isinstance(given.get(name), str))
        return {**given, **{name: self.fields[name].parse(given[name]) for name in texts}}

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.parameters.model_json_schema()

    @cached_property
    def fields(self) -> dict[str, ParameterInfo]:
        """The workload's own parameters first, then the common ones."""
        properties = self.schema["properties"]
        names = sorted(properties, key=lambda name: name in Parameters.model_fields)
        defaults = {"numa": UNCONFINED} | self.parameters().model_dump(mode="json")
        return {name: ParameterInfo(name, properties[name], defaults[name]) for name in names}


def _describe_allowed(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": options}:
            return ", or ".join(map(_describe_allowed, options))
        case {"const": word}:
            return repr(word)
        case {"enum": values} if None not in values:
            return f"one of {', '.join(map(as_text, values))}"
        case {"items": {"enum": words}}:
            return f"one or more of {', '.join(words)}"
        case {"type": "integer", "minimum": low, "maximum": high}:
            return f"a whole number from {low} to {high}"
        case {"type": "number", "minimum": low, "maximum": high}:
            return f"a number from {low} to {high}"
        case {"type": "string", "description": form}:
            return str(form)
    raise TypeError(schema)
