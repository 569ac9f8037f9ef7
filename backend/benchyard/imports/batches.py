"""What a user's own harness posts, and the records that it stands for."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema

from benchyard.core.bodies import LARGEST_ID, Body
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.stream import KERNELS, StreamParameters
from benchyard.core.errors import BadInput, quote
from benchyard.core.moments import Moment
from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import (
    FIRST_ERROR,
    MAX_SAMPLES,
    OWN_SOURCE,
    Facts,
    Figure,
    Name,
    Result,
    SampleSet,
    Times,
    asked_case,
    is_figure,
)
from benchyard.core.text import Label
from benchyard.core.units import SPELLINGS, Metric
from benchyard.db.tables.imports import POSTED
from benchyard.formats.stream_runs import SMALLEST_MEMORY_ARRAY
from benchyard.jobs.requests import Tags

MAX_RESULTS = 10_000
_STREAM_PARAMS = ("dtype", "elements", "threads", "rate")


def _known_unit(unit: str) -> str:
    if unit not in SPELLINGS:
        kinds = "a time (s, ms, us, ns) or a rate such as MB/s, GiB/s or GFLOP/s"
        raise ValueError(f"must be {kinds}; got {quote(unit)}")
    return unit


Unit = Annotated[str, AfterValidator(_known_unit), WithJsonSchema({"enum": list(SPELLINGS)})]


@with_result_fields(optional=("params", "bytes", "flops", "valid", "details"), is_request=True)
class PostedResult(ResultSchema):
    model_config = ConfigDict(extra="forbid")

    name: Name
    samples: list[Figure] = Field(min_length=1, max_length=MAX_SAMPLES, fail_fast=True)
    measured_at: Moment | None = Field(None, description="With its zone. The default is now.")
    unit: Unit | None = Field(None, description="The default is the batch's.")


class Batch(Body):
    hardware: Label
    results: list[PostedResult] = Field(min_length=1, max_length=MAX_RESULTS, fail_fast=True)
    unit: Unit = "s"
    source: Label = Field(POSTED, description="The name of the harness.")
    workload: Label | None = Field(
        None,
        description="A group's name; `stream` joins the memory ranking. The default is source.",
    )
    backend: Label | None = None
    device: Label | None = None
    environment: Facts = Field(default_factory=dict, description="What explains a step.")
    run: Label | None = Field(None, description="A name, or tags, make the batch a run.")
    tags: Annotated[Tags, FIRST_ERROR] = Field(default_factory=dict)
    run_id: Annotated[int, Field(ge=1, le=LARGEST_ID)] | None = Field(
        None, description="Add to the run of an earlier batch."
    )

    def records(self, results: Iterable[PostedResult]) -> Iterator[Result]:
        """`results` are its own, which a large batch does not hold all at once."""
        workload = self.workload or self.source
        if self.source == OWN_SOURCE:
            raise BadInput.at("source", "is kept for what Benchyard measured; name your harness")
        if workload in WORKLOADS and workload != "stream":
            raise BadInput.at("workload", f"{workload} is Benchyard's own; choose another name")
        for index, result in enumerate(results):
            try:
                yield self._record(result, workload)
            except BadInput as error:
                field, message = error.problems[0]
                raise BadInput.at(f"results.{index}.{field}", message) from None

    def _record(self, result: PostedResult, workload: str) -> Result:
        unit, scale = SPELLINGS[result.unit or self.unit]
        metric = unit.metric
        samples = result.samples if scale == 1 else [each * scale for each in result.samples]
        spread = Times.of(samples)  # For rates too, which have the same four statistics.
        assert spread.min and spread.median and spread.max  # noqa: PT018
        if not (is_figure(spread.min) and is_figure(spread.max)):
            raise BadInput.at("samples", "are too large or too small for their unit")
        record = Result(
            name=result.name,
            source=self.source,
            workload=workload,
            backend=self.backend or "",
            params=result.params,
            hardware=self.hardware,
            device=self.device or "",
            measured_at=result.measured_at,
            metric=metric,
            value=spread.median,
            seconds=spread if metric == "seconds" else Times(),
            sample_count=len(samples),
            bytes=result.bytes,
            flops=result.flops,
            bytes_per_second=_rate("bytes", result.bytes, metric, spread.median),
            flops_per_second=_rate("flops", result.flops, metric, spread.median),
            valid=result.valid,
            details=result.details,
            environment=self.environment,
            samples=(SampleSet(samples, metric),),
        )
        if workload == "stream":
            _make_stream(record, best_rate=spread.max)
        return record


def _rate(kind: Metric, amount: int | None, metric: Metric, median: float) -> float | None:
    if kind == metric:
        return median
    if amount and metric == "seconds" and not is_figure(amount / median):
        raise BadInput.at(kind, "gives no possible rate with these samples")
    return amount / median if amount and metric == "seconds" else None


def _make_stream(record: Result, best_rate: float) -> None:
    """Memory rankings take it beside Benchyard's own results, so it must be their like."""
    if record.name not in KERNELS:
        raise BadInput.at("name", f"must be one of {', '.join(KERNELS)}; got {quote(record.name)}")
    if record.metric != "bytes":
        raise BadInput.at("unit", "must be a rate in bytes, such as GB/s, for stream")
    if others := sorted(record.params.keys() - _STREAM_PARAMS):
        raise BadInput.at(
            "params", f"stream takes {', '.join(_STREAM_PARAMS)}; got {quote(others[0])}"
        )
    if record.params.get("rate", "mean") != "mean":
        raise BadInput.at("params.rate", "must be 'mean', or be left out for a best rate")
    asked = asked_case(record).params
    assert isinstance(asked, StreamParameters)
    stated: dict[str, Any] = asked.model_dump(include={*record.params, "dtype"}, mode="json")
    record.params = record.params | stated
    record.bytes_per_second = best_rate
    if asked.elements != "auto" and asked.elements * asked.item_bytes < SMALLEST_MEMORY_ARRAY:
        record.flags = ("in-cache",)
