"""A result that stands on its own: what every parser yields, and what an export holds.

These are plain dataclasses, since a file can hold a million of them. Their annotations are
enforced only where records come from outside as JSON.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import fsum
from operator import attrgetter
from statistics import median
from typing import Annotated, Any, Self

from pydantic import AfterValidator, AwareDatetime, Field, FiniteFloat, StringConstraints

from benchyard.core.cases import Case
from benchyard.core.machine import Count, Environment
from benchyard.core.measurements import Check, Flag, StopReason
from benchyard.core.moments import Moment
from benchyard.core.text import Label
from benchyard.core.triage import Triage
from benchyard.core.units import Metric

MAX_NAME = 1000  # C++ templates make long names.
MAX_FACTS = 64
MAX_SAMPLES = 1_000_000  # Of one process.
# Between these bounds no sum, ratio or change of unit overflows.
SMALLEST, LARGEST = 1e-15, 1e24
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_printable(text: str) -> bool:
    return text.isprintable() or not _CONTROL.search(text)


def _printable(text: str) -> str:
    if not is_printable(text):
        raise ValueError("must be one line, with no control characters")
    return text


Text = Annotated[str, StringConstraints(max_length=MAX_NAME), AfterValidator(_printable)]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME),
    AfterValidator(_printable),
]
Figure = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=SMALLEST, lt=LARGEST)]
# A job's rate is at most the largest count of bytes over the shortest time.
Rate = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=2**63 / SMALLEST)]
Amount = Annotated[int, Field(ge=0, lt=2**63)]
# Without this, a list of a million wrong items would fill the memory with a million errors.
FIRST_ERROR = Field(fail_fast=True)
Facts = Annotated[Environment, FIRST_ERROR]
_Param = bool | int | FiniteFloat | Text | Annotated[list[Label], FIRST_ERROR]
Params = Annotated[dict[Label, _Param], Field(max_length=MAX_FACTS), FIRST_ERROR]


@dataclass(slots=True)
class Times:
    """The time of one call, in seconds. What the tool does not give is null."""

    min: Figure | None = None
    median: Figure | None = None
    mean: Figure | None = None
    max: Figure | None = None
    estimate: Figure | None = None

    def __iter__(self) -> Iterator[tuple[str, float | None]]:
        """The four that tables show, as for Benchyard's own results."""
        return ((name, getattr(self, name)) for name in ("min", "median", "mean", "max"))

    def __reduce__(self) -> tuple[Any, ...]:
        """Spools pickle millions of these, and the default takes several times as long."""
        return Times, (self.min, self.median, self.mean, self.max, self.estimate)

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        if len(seconds) == 1:
            return cls(*[seconds[0]] * 4)
        ordered = sorted(seconds)
        return cls(ordered[0], median(ordered), fsum(ordered) / len(ordered), ordered[-1])


@dataclass(slots=True)
class SampleSet:
    """One process's samples, in the base unit of `metric`."""

    values: Annotated[list[Figure], Field(min_length=1), FIRST_ERROR]
    metric: Metric = "seconds"
    first_pass: Figure | None = None
    calls_per_sample: Count | None = None
    clock: Label | None = None
    stop_reason: StopReason | None = None


@dataclass(slots=True)
class RunLabel:
    id: Amount
    name: Name
    tags: Annotated[dict[Label, Label], Field(max_length=MAX_FACTS), FIRST_ERROR]
    # It is kept on every server, and so tells a run that has come before. 0.1.0 exported none.
    created_at: Moment | None = None
    is_confirmation: bool = False  # Whether its results are the reruns that decided an alert.
    is_excluded: bool = False


@dataclass(slots=True)
class Result:
    """`value` is the point on the history chart: a time or a rate, as `metric` says."""

    name: Annotated[Text, Field(min_length=1)]  # Not stripped: a tool's names are kept as they are.
    source: Label
    workload: Label
    value: Annotated[Rate, Field(gt=SMALLEST)]
    seconds: Times
    series_id: Amount | None = None
    backend: Text = ""
    params: Params = field(default_factory=dict)
    hardware: Name | None = None
    device: Text = ""
    measured_at: AwareDatetime | None = None
    metric: Metric = "seconds"
    sample_count: Amount | None = None
    bytes: Amount | None = None
    flops: Amount | None = None
    bytes_per_second: Rate | None = None
    flops_per_second: Rate | None = None
    valid: bool = True
    flags: Annotated[tuple[Flag, ...], FIRST_ERROR] = ()
    check: Check | None = None
    details: Facts = field(default_factory=dict)
    environment: Facts = field(default_factory=dict)
    samples: Annotated[tuple[SampleSet, ...], FIRST_ERROR] = ()
    # The rest is known only for results that Benchyard has stored.
    process_medians: Annotated[tuple[Figure, ...], FIRST_ERROR] = ()
    spread: Rate | None = None
    curve: Annotated[list[FiniteFloat], FIRST_ERROR] | None = None
    node_id: Label | None = None
    hostname: Label | None = None
    run: RunLabel | None = None
    problem_key: Label | None = None
    is_repeat: bool = False
    is_excluded: bool = False
    is_excluded_with_run: bool = False  # And not by itself, so restoring the run restores it.
    # Names the result on the server that first stored it. Exports of 0.1.0 have none.
    origin: Label | None = None
    triage: Annotated[tuple[Triage, ...], FIRST_ERROR] = ()

    @property
    def size(self) -> int:
        """Roughly the bytes of memory that it takes."""
        size = 800 + len(self.name) + 400 * (len(self.details) + len(self.environment))
        for value in self.params.values():
            size += 300 * len(value) if isinstance(value, list) else 300
        for each in self.samples:
            size += 200 + 32 * len(each.values)
        for triage in self.triage:
            size += 2000 * (1 + len(triage.notes))
        return size + 32 * (len(self.process_medians) + len(self.curve or ()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, _values_of(self)


_values_of = attrgetter(*(each.name for each in fields(Result)))


def is_figure(number: float) -> bool:
    return SMALLEST < number < LARGEST


def asked_case(record: Result, *without: str) -> Case:
    """For a record of one of Benchyard's workloads. Raises BadInput."""
    left_out = ("rate", *without)  # `rate` marks a mean rate, and is no parameter of a case.
    return Case.parse(
        record.workload, {k: v for k, v in record.params.items() if k not in left_out}
    )


def failed_check(problem: str) -> Check:
    return Check(error=None, tolerance=0, problem=problem)


def describe(params: Mapping[str, Any]) -> str:
    """Any parameters as KEY=VALUE words, with no workload to supply defaults."""
    return " ".join(
        f"{key}={','.join(value) if isinstance(value, list) else value}"
        for key, value in params.items()
    )
