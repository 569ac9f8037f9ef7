"""The result model. A job's report, a posted batch and an imported file all become `Result`s.

These are plain dataclasses, since a file can hold a million results. The limits in their
annotations are enforced only where results arrive as JSON, such as from an export.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import fsum
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AwareDatetime,
    Field,
    FiniteFloat,
    StringConstraints,
    computed_field,
    model_validator,
)

from benchyard.core.acceptance_records import AcceptanceRecord
from benchyard.core.cases import Case, digest
from benchyard.core.git import GitInfo
from benchyard.core.machine import Count, Environment, NodeRecord
from benchyard.core.measurements import Check, Flag, StopReason
from benchyard.core.moments import Moment
from benchyard.core.pair_record import PairRecord
from benchyard.core.parameters import CONTROLS
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName
from benchyard.core.text import PRINTABLE, Label
from benchyard.core.triage import Triage
from benchyard.core.units import MAX_UNIT_LENGTH, Better, Metric, Unit, unit_of

OWN_SOURCE = "benchyard"  # The `source` of the results that Benchyard measured itself.
MAX_NAME = 1000  # C++ templates make long names.
MAX_FACTS = 64
MAX_RENAMES = 1000
MAX_SAMPLES = 1_000_000  # For one process of one result.
# Between these bounds no sum, ratio or change of unit overflows.
MIN_VALUE, MAX_VALUE = 1e-15, 1e24
_MIN_OTHER_VALUE = 1e-30  # For units that are no speeds, such as a numerical error.

Text = Annotated[str, StringConstraints(max_length=MAX_NAME), PRINTABLE]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME), PRINTABLE
]
# A unit as a user writes it, for `parse_unit`.
UnitText = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_UNIT_LENGTH),
    PRINTABLE,
]
Value = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=MIN_VALUE, lt=MAX_VALUE)]
# A value in any unit. `is_valid_value` has the limits that depend on the unit.
Sample = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, lt=MAX_VALUE)]
# A job's rate is at most the largest count of bytes over the shortest time.
Rate = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=2**63 / MIN_VALUE)]
Amount = Annotated[int, Field(ge=0, lt=2**63)]
# Stops validation at the first error. A million wrong items would otherwise fill the memory.
FIRST_ERROR = Field(fail_fast=True)
Facts = Annotated[Environment, FIRST_ERROR]
_Param = bool | int | FiniteFloat | Text | Annotated[list[Label], FIRST_ERROR]
Params = Annotated[dict[Label, _Param], Field(max_length=MAX_FACTS), FIRST_ERROR]
_OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)
_HeadlineRate = Annotated[
    Rate | None,
    Field(
        description="The rate at the best time for STREAM, and at the median time for other "
        "workloads."
    ),
]


@dataclass(slots=True)
class Times:
    """The time of one call, in seconds. What the tool does not give is null."""

    min: Value | None = None
    median: Value | None = None
    mean: Value | None = None
    max: Value | None = None
    estimate: Value | None = None

    def __iter__(self) -> Iterator[tuple[str, float | None]]:
        """The four statistics that tables show, each with its name."""
        return ((name, getattr(self, name)) for name in ("min", "median", "mean", "max"))

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        if len(seconds) == 1:
            return cls(*[seconds[0]] * 4)
        ordered = sorted(seconds)
        middle, is_odd = divmod(len(ordered), 2)  # `statistics.median` would sort them again.
        median = ordered[middle] if is_odd else (ordered[middle - 1] + ordered[middle]) / 2
        return cls(ordered[0], median, fsum(ordered) / len(ordered), ordered[-1])


@dataclass(slots=True)
class SampleSet:
    """One process's samples, in the base unit of `metric`. `values` is empty once pruned."""

    values: Annotated[list[Sample], FIRST_ERROR]
    metric: Metric = "seconds"
    first_pass: Value | None = None
    calls_per_sample: Count | None = None
    clock: Label | None = None
    stop_reason: StopReason | None = None

    @model_validator(mode="after")
    def _check_smallest(self) -> Self:
        _refuse_too_small("values", self.metric, min(self.values, default=1))
        return self


@dataclass(slots=True)
class RunLabel:
    """The run that a result belongs to."""

    id: Amount
    name: Name
    tags: Annotated[dict[Label, Label], Field(max_length=MAX_FACTS), FIRST_ERROR]
    # Equal on every server, so it identifies a run that was imported before. Absent in 0.1.0.
    created_at: Moment | None = None
    is_confirmation: bool = False  # Whether its results are the reruns that decided an alert.
    is_excluded: bool = False
    git: GitInfo | None = None
    author: Label | None = None
    default_branch: Label | None = None  # Its project's, if an admin chose it.
    # If the run is a pair. It is large, so only the first of the run's lines has it.
    pair: Annotated[PairRecord | None, _OMITTED_IF_NONE] = None
    # If its suite expects anything. Only the first of the run's lines has it.
    acceptance: Annotated[AcceptanceRecord | None, _OMITTED_IF_NONE] = None

    @classmethod
    def for_ingest(cls, run_id: int, is_excluded: bool = False) -> Self:
        """Storing a result needs neither its run's name nor its tags."""
        return cls(run_id, "", {}, is_excluded=is_excluded)


@dataclass
class SeriesLabel:
    """Names a series on any server, among those of one device and unit."""

    name: Annotated[Text, Field(min_length=1)]
    source: Label
    workload: Label
    backend: Text
    params: Params
    runtime: RuntimeName = DEFAULT_RUNTIME


class HasUnit:
    """Adds `unit` and `better` to the JSON of a class that has the field `metric`."""

    __slots__ = ()

    if TYPE_CHECKING:  # Each class declares the field itself, at the place that suits it.
        metric: Metric

    @computed_field(description="The base unit of the values, such as s, B/s or B.")  # type: ignore[prop-decorator]
    @property
    def unit(self) -> str:
        return unit_of(self.metric).symbol

    @computed_field(description="Whether higher or lower values are better.")  # type: ignore[prop-decorator]
    @property
    def better(self) -> Better:
        return unit_of(self.metric).better


@dataclass(slots=True)
class Result(HasUnit):
    """`value` is the point on the history chart: a time, a rate or whatever `metric` says."""

    name: Annotated[Text, Field(min_length=1)]  # Not stripped: a tool's names are kept as they are.
    source: Label
    workload: Label
    value: Rate
    seconds: Times
    series_id: Annotated[
        Amount | None,
        Field(
            description="The id of the result's series. It is null if the result is not stored, "
            "or its job failed."
        ),
    ] = None
    backend: Text = ""
    runtime: RuntimeName = DEFAULT_RUNTIME
    params: Annotated[
        Params,
        Field(
            description="The case's parameters. Results with other values belong to another series."
        ),
    ] = field(default_factory=dict)
    hardware: Name | None = None
    device: Text = ""
    measured_at: AwareDatetime | None = None
    metric: Metric = "seconds"
    sample_count: Annotated[
        Amount | None,
        Field(description="The number of samples, not counting each process's first pass."),
    ] = None
    bytes: Annotated[Amount | None, Field(description="The bytes that one call has to move.")] = (
        None
    )
    flops: Annotated[
        Amount | None, Field(description="The arithmetic operations that one call has to do.")
    ] = None
    bytes_per_second: _HeadlineRate = None
    flops_per_second: _HeadlineRate = None
    valid: bool = True
    flags: Annotated[tuple[Flag, ...], FIRST_ERROR] = ()
    check: Check | None = None
    details: Facts = field(default_factory=dict)
    environment: Facts = field(default_factory=dict)
    samples: Annotated[tuple[SampleSet, ...], FIRST_ERROR] = ()
    # Only jobs and exports give the fields below.
    process_medians: Annotated[tuple[Value, ...], FIRST_ERROR] = ()
    spread: Annotated[
        Rate | None,
        Field(
            description="The range of the processes' medians, as a fraction of their median. It "
            "is null for "
            "a single process."
        ),
    ] = None
    curve: Annotated[
        Annotated[list[FiniteFloat], FIRST_ERROR] | None,
        Field(description="The loss after each epoch, for pi-lstm."),
    ] = None
    node_id: Label | None = None
    hostname: Label | None = None
    # Only some of a node's lines have it.
    node: Annotated[NodeRecord | None, _OMITTED_IF_NONE] = None
    requested: Annotated[
        Params | None,
        Field(
            description="The settings that were left to the node, such as threads=all, as they "
            "were requested."
        ),
        _OMITTED_IF_NONE,
    ] = None
    run: RunLabel | None = None
    problem_key: Label | None = None
    is_repeat: bool = False
    is_excluded: Annotated[
        bool, Field(description="Whether the result is left out of charts and verdicts.")
    ] = False
    is_excluded_with_run: bool = False  # True if restoring its run would restore it.
    # Identifies the result on the server that first stored it. Exports of 0.1.0 have none.
    origin: Label | None = None
    triage: Annotated[tuple[Triage, ...], FIRST_ERROR] = ()
    joined_to: Annotated[
        tuple[SeriesLabel, ...],
        Field(
            max_length=MAX_RENAMES,
            description="The series that this result's series was joined to after renames, "
            "in order.",
        ),
        FIRST_ERROR,
    ] = ()
    is_archived: Annotated[bool, Field(description="Whether the result's series is archived.")] = (
        False
    )

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        _refuse_too_small("value", self.metric, self.value)
        return self

    @property
    def size(self) -> int:
        """Roughly how many bytes of memory the result takes."""
        size = 800 + len(self.name) + 400 * (len(self.details) + len(self.environment))
        for value in self.params.values():
            size += 300 * len(value) if isinstance(value, list) else 300
        for each in self.samples:
            size += 200 + 32 * len(each.values)
        if self.run and self.run.git:
            size += 1000 * (1 + len(self.run.git.ancestors))
        size += 2000 * len(self.joined_to)
        for triage in self.triage:
            size += 2000 * (1 + len(triage.notes))
        return size + 32 * (len(self.process_medians) + len(self.curve or ()))


def is_in_range(number: float) -> bool:
    return MIN_VALUE < number < MAX_VALUE


def is_valid_value(unit: Unit, value: float) -> bool:
    """Whether a value in this base unit can be stored. Anything but a time may be zero."""
    if value == 0:
        return not unit.is_time
    return (MIN_VALUE if unit.is_speed else _MIN_OTHER_VALUE) < value < MAX_VALUE


def _refuse_too_small(name: str, metric: Metric, value: float) -> None:
    if value <= MIN_VALUE and not is_valid_value(unit_of(metric), value):
        raise ValueError(f"{name} must not be as small as {value:g} {unit_of(metric).symbol}")


def asked_case(result: Result, *without: str) -> Case:
    """The case of Benchyard's workload that this result stands for. Raises BadInput."""
    left_out = ("rate", *without)  # `rate` marks a mean rate, and is no parameter of a case.
    return Case.parse(
        result.workload, {k: v for k, v in result.params.items() if k not in left_out}
    )


def describe(params: Mapping[str, Any]) -> str:
    """Parameters as KEY=VALUE words, for a result whose workload may be unknown."""
    return " ".join(
        f"{key}={','.join(value) if isinstance(value, list) else value}"
        for key, value in params.items()
    )


def problem_key(asked: Case, result_name: str) -> str:
    """Equal for results that may be compared, whatever their backends, threads and devices."""
    ignored = {*CONTROLS, "threads"}
    values = asked.params.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
    return digest([asked.workload.name, result_name, values])
