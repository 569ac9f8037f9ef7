"""A workload of the catalogue, and the facts about its parameters for forms, help and errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from benchyard.core.parameters import CONTROLS, Parameters
from benchyard.core.statistic_names import figure_heading
from benchyard.core.text import split_values
from benchyard.core.units import ByteUnits, Metric, format_metric, unit_of

Headline = Literal["min", "median"]
GPU_BACKEND = "cupy"
ALL_BACKENDS = ("numba", "numpy", GPU_BACKEND)


def as_text(value: Any) -> str:
    """A parameter's value as people type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclass(frozen=True)
class ParameterInfo:
    name: str
    title: str
    description: str
    default: Any
    allowed: str
    values: dict[str, Any]  # The allowed values by their text. Empty unless it is a choice.
    is_subset: bool
    is_text: bool
    is_control: bool

    @property
    def choices(self) -> list[str]:
        return list(self.values)

    @property
    def default_text(self) -> str:
        return as_text(self.default)

    def parse(self, text: str) -> object:
        return split_values(text) if self.is_subset else self.values.get(text, text)


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    description: str
    parameters: type[Parameters]
    metric: Metric  # What tables and charts show: bytes or operations a second, or the time.
    # Each is named after the package that it needs. On a CPU, `auto` is the first that a node has.
    backends: tuple[str, ...]
    headline: Headline = "median"  # The time that rates are derived from.
    uses_blas_threads: bool = False  # On the numpy backend, its threads are those of the BLAS.
    # Only a plugin has these: its `(params, backend, team) -> Benchmark`, and its name and version.
    prepare: Callable[[Any, str, Any], Any] | None = None
    package: str | None = None

    @property
    def headings(self) -> dict[str, Headline]:
        """Each column's heading, with the statistic that it shows. The headline comes first.

        A best rate has the median beside it, since histories and verdicts use the median.
        """
        return {
            figure_heading("best" if time == "min" else "median", self.metric): time
            for time in (self.headline, "median")
        }

    @property
    def heading(self) -> str:
        return next(iter(self.headings))

    def figure(self, result: Any, seconds: float | None = None) -> float | None:
        """A result in this workload's metric, at its headline time unless another is given."""
        seconds = seconds or getattr(result.seconds, self.headline)
        return unit_of(self.metric).from_seconds(seconds, result)

    def format_figures(self, result: Any, units: ByteUnits) -> list[str]:
        """One figure for each heading. A result that failed its check shows none."""
        times = (getattr(result.seconds, time) for time in self.headings.values())
        figures = (self.figure(result, seconds) if result.valid else None for seconds in times)
        return [format_metric(self.metric, figure, units) for figure in figures]

    def read(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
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
        defaults = self.parameters().model_dump(mode="json")
        return {name: _describe(name, properties[name], defaults[name]) for name in names}


def _describe(name: str, schema: dict[str, Any], default: Any) -> ParameterInfo:
    if schema.get("type") == "boolean":
        schema = schema | {"enum": [False, True]}
    try:
        allowed = _allowed(schema)
    except TypeError:
        needs = "choices (a Literal, or a list of words from one), or the bounds `ge` and `le`"
        raise TypeError(f"the parameter {name} needs {needs}") from None
    return ParameterInfo(
        name=name,
        title=schema["title"],
        description=schema.get("description", ""),
        default=default,
        allowed=allowed,
        values={as_text(value): value for value in schema.get("items", schema).get("enum", [])},
        is_subset=schema.get("type") == "array",
        is_text=schema.get("type") == "string",
        is_control=name in CONTROLS,
    )


def _allowed(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": options}:
            return ", or ".join(map(_allowed, options))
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
