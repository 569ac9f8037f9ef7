"""The batch that a user's own harness posts, and its conversion to results."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema

from benchyard.core.bodies import Body, RowId
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.stream import KERNELS, StreamParameters
from benchyard.core.errors import BadInput, quote
from benchyard.core.moments import Moment
from benchyard.core.projects import ProjectField
from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import (
    FIRST_ERROR,
    MAX_SAMPLES,
    OWN_SOURCE,
    Facts,
    Name,
    Result,
    SampleSet,
    Times,
    Value,
    asked_case,
    is_in_range,
)
from benchyard.core.text import Label
from benchyard.core.units import BYTES, SPELLINGS, Metric, Unit, unit_of
from benchyard.db.tables.imports import POSTED
from benchyard.formats.stream_runs import MIN_MEMORY_ARRAY_BYTES
from benchyard.jobs.requests import Tags

MAX_RESULTS = 10_000
_STREAM_PARAMS = ("dtype", "elements", "threads", "rate")


def _known_unit(unit: str) -> str:
    if unit not in SPELLINGS:
        kinds = "a time (s, ms, us, ns) or a rate such as MB/s, GiB/s or GFLOP/s"
        raise ValueError(f"must be {kinds}; got {quote(unit)}")
    return unit


UnitName = Annotated[str, AfterValidator(_known_unit), WithJsonSchema({"enum": list(SPELLINGS)})]


@with_result_fields(optional=("params", "bytes", "flops", "valid", "details"), is_request=True)
class PostedResult(ResultSchema):
    model_config = ConfigDict(extra="forbid")

    name: Name
    samples: list[Value] = Field(min_length=1, max_length=MAX_SAMPLES, fail_fast=True)
    measured_at: Moment | None = Field(None, description="Needs a time zone; the default is now.")
    unit: UnitName | None = Field(None, description="The default is the batch's.")


class Batch(Body):
    project: ProjectField = None
    hardware: Label
    results: list[PostedResult] = Field(min_length=1, max_length=MAX_RESULTS, fail_fast=True)
    unit: UnitName = "s"
    source: Label = Field(POSTED, description="The name of the harness.")
    workload: Label | None = Field(
        None,
        description="A group's name; `stream` joins the memory ranking. The default is source.",
    )
    backend: Label | None = None
    device: Label | None = None
    environment: Facts = Field(default_factory=dict, description="Versions and settings.")
    run: Label | None = Field(None, description="A name or tags make the batch a run.")
    tags: Annotated[Tags, FIRST_ERROR] = Field(default_factory=dict)
    run_id: RowId | None = Field(None, description="Add to the run of an earlier batch.")

    def digest(self) -> str:
        """Tells a repeat of this request from another one. It is stored, so it must not change."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def to_results(self, posted: Iterable[PostedResult]) -> Iterator[Result]:
        """`posted` are this batch's results, which a large batch does not hold all at once."""
        workload = self.workload or self.source
        if self.source == OWN_SOURCE:
            raise BadInput.at(
                "source", "is reserved for Benchyard's own results; name your harness"
            )
        if workload in WORKLOADS and workload != "stream":
            raise BadInput.at("workload", f"{workload} is Benchyard's own; choose another name")
        for index, each in enumerate(posted):
            try:
                yield self._to_result(each, workload)
            except BadInput as error:
                field, message = error.problems[0]
                raise BadInput.at(f"results.{index}.{field}", message) from None

    def _to_result(self, posted: PostedResult, workload: str) -> Result:
        unit, scale = SPELLINGS[posted.unit or self.unit]
        samples = posted.samples if scale == 1 else [each * scale for each in posted.samples]
        summary = Times.of(samples)  # Rates have the same four statistics as times.
        assert summary.min and summary.median and summary.max  # noqa: PT018
        if not (is_in_range(summary.min) and is_in_range(summary.max)):
            raise BadInput.at("samples", "are too large or too small for their unit")
        result = Result(
            name=posted.name,
            source=self.source,
            workload=workload,
            backend=self.backend or "",
            params=posted.params,
            hardware=self.hardware,
            device=self.device or "",
            measured_at=posted.measured_at,
            metric=unit.metric,
            value=summary.median,
            seconds=summary if unit.is_time else Times(),
            sample_count=len(samples),
            bytes=posted.bytes,
            flops=posted.flops,
            bytes_per_second=_rate("bytes", posted.bytes, unit, summary.median),
            flops_per_second=_rate("flops", posted.flops, unit, summary.median),
            valid=posted.valid,
            details=posted.details,
            environment=self.environment,
            samples=(SampleSet(samples, unit.metric),),
        )
        if workload == "stream":
            _adapt_to_stream(result, best_rate=summary.max)
        return result


def _rate(wanted: Metric, amount: int | None, unit: Unit, median: float) -> float | None:
    """The median itself if the samples are rates of this kind, or else the amount over the time."""
    if wanted == unit.metric:
        return median
    if not (amount and unit.is_time):
        return None
    if not is_in_range(amount / median):
        raise BadInput.at(wanted, "gives no possible rate with these samples")
    return amount / median


def _adapt_to_stream(result: Result, best_rate: float) -> None:
    """Memory rankings compare this result with Benchyard's own, so it must have their form."""
    if result.name not in KERNELS:
        raise BadInput.at("name", f"must be one of {', '.join(KERNELS)}; got {quote(result.name)}")
    if unit_of(result.metric) is not BYTES:
        raise BadInput.at("unit", "must be a rate in bytes, such as GB/s, for stream")
    if others := sorted(result.params.keys() - _STREAM_PARAMS):
        allowed = ", ".join(_STREAM_PARAMS)
        raise BadInput.at("params", f"stream takes {allowed}; got {quote(others[0])}")
    if result.params.get("rate", "mean") != "mean":
        raise BadInput.at("params.rate", "must be 'mean', or be left out for a best rate")
    asked = asked_case(result).params
    assert isinstance(asked, StreamParameters)
    stated: dict[str, Any] = asked.model_dump(include={*result.params, "dtype"}, mode="json")
    result.params = result.params | stated
    result.bytes_per_second = best_rate
    if asked.elements != "auto" and asked.elements * asked.item_bytes < MIN_MEMORY_ARRAY_BYTES:
        result.flags = ("in-cache",)
