"""A catalogue entry, and the description of its parameters that forms, help and errors share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from benchyard.core.parameters import CONTROLS, Parameters

Headline = Literal["min", "median"]


@dataclass(frozen=True)
class ParameterInfo:
    name: str
    title: str
    description: str
    default: Any
    allowed: str
    choices: list[str]  # Empty unless the choices are all that is allowed.
    is_subset: bool
    is_control: bool

    def as_text(self, value: Any) -> str:
        """A value as it is typed."""
        return ",".join(value) if self.is_subset else str(value)

    @property
    def default_text(self) -> str:
        return self.as_text(self.default)


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    description: str
    parameters: type[Parameters]
    backends: tuple[str, ...]  # Fastest first, which is the order in which `auto` picks.
    headline: Headline  # The time that rates are derived from.

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.parameters.model_json_schema()

    @cached_property
    def fields(self) -> dict[str, ParameterInfo]:
        """The workload's own parameters first, then the common ones."""
        properties = self.schema["properties"]
        names = sorted(properties, key=lambda name: name in Parameters.model_fields)
        return {name: _describe(name, properties[name]) for name in names}


def _describe(name: str, schema: dict[str, Any]) -> ParameterInfo:
    return ParameterInfo(
        name=name,
        title=schema["title"],
        description=schema.get("description", ""),
        default=schema["default"],
        allowed=_allowed(schema),
        choices=schema.get("items", schema).get("enum", []),
        is_subset=schema.get("type") == "array",
        is_control=name in CONTROLS,
    )


def _allowed(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": options}:
            return ", or ".join(map(_allowed, options))
        case {"const": word}:
            return repr(word)
        case {"enum": words}:
            return f"one of {', '.join(words)}"
        case {"items": {"enum": words}}:
            return f"one or more of {', '.join(words)}"
        case {"type": "integer", "minimum": low, "maximum": high}:
            return f"a whole number from {low} to {high}"
        case {"type": "number", "minimum": low, "maximum": high}:
            return f"a number from {low} to {high}"
    raise TypeError(f"a parameter needs bounds or choices: {schema}")
