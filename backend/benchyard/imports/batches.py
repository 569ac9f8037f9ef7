"""The batch that a user's own harness posts, and its conversion to results."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from benchyard.core.bodies import Body, RowId
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.stream import KERNELS, StreamParameters
from benchyard.core.errors import BadInput, quote
from benchyard.core.git import GitInfo
from benchyard.core.moments import Moment
from benchyard.core.projects import ProjectField
from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import (
    FIRST_ERROR,
    MAX_SAMPLES,
    MAX_VALUE,
    MIN_VALUE,
    OWN_SOURCE,
    Facts,
    Name,
    Result,
    Sample,
    SampleSet,
    Times,
    UnitText,
    asked_case,
    is_in_range,
    is_valid_value,
)
from benchyard.core.text import Label
from benchyard.core.units import BYTES, SPELLINGS, Better, Metric, Unit, parse_unit, unit_of
from benchyard.db.tables.imports import POSTED
from benchyard.formats.stream_runs import MIN_MEMORY_ARRAY_BYTES
from benchyard.jobs.requests import Tags

MAX_RESULTS = 10_000
_STREAM_PARAMS = ("dtype", "elements", "threads", "rate")
# A field that 0.1.0 lacked is left out of dumps unless it is given, so stored digests still match.
_LEFT_OUT_IF_NULL = Field(exclude_if=lambda value: value is None)
_Direction = Annotated[Better | None, _LEFT_OUT_IF_NULL]


@with_result_fields(optional=("params", "bytes", "flops", "valid", "details"), is_request=True)
class PostedResult(ResultSchema):
    model_config = ConfigDict(extra="forbid")

    name: Name
    samples: list[Sample] = Field(min_length=1, max_length=MAX_SAMPLES, fail_fast=True)
    measured_at: Moment | None = Field(
        None, description="When the result was measured, with a time zone. The default is now."
    )
    unit: UnitText | None = Field(
        None, description="The unit of the samples. The default is the batch's unit."
    )
    better: _Direction = Field(
        None,
        description="Whether higher or lower is better. Give it if the unit does not imply it.",
    )


class Batch(Body):
    project: ProjectField = None
    hardware: Label
    results: list[PostedResult] = Field(min_length=1, max_length=MAX_RESULTS, fail_fast=True)
    unit: UnitText = Field("s", description="Any unit, such as ms, GB/s, MiB, tokens/s or count.")
    better: _Direction = Field(
        None,
        description="Whether higher or lower is better, for the batch's unit and for any other "
        "unit that "
        "does not imply it.",
    )
    source: Label = Field(POSTED, description="The name of the tool that measured the results.")
    workload: Label | None = Field(
        None,
        description="A name for this group of results. The default is `source`. Results of "
        "`stream` appear "
        "in the ranking of memory bandwidth.",
    )
    backend: Label | None = None
    device: Label | None = None
    environment: Facts = Field(
        default_factory=dict,
        description="The software versions and settings, such as the compiler's.",
    )
    run: Label | None = Field(
        None,
        description="A name for the run. The batch is stored as a run if it has a name, tags "
        "or `git`.",
    )
    tags: Annotated[Tags, FIRST_ERROR] = Field(default_factory=dict)
    git: Annotated[GitInfo | None, _LEFT_OUT_IF_NULL] = None
    run_id: RowId | None = Field(
        None, description="The id of an earlier batch's run, to add these results to."
    )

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
        find_unit = cache(self._find_unit)
        for index, each in enumerate(posted):
            try:
                yield self._to_result(each, workload, *find_unit(each.unit, each.better))
            except BadInput as error:
                field, message = error.problems[0]
                if field == "better" and not each.unit:  # The unit is the batch's.
                    raise
                raise BadInput.at(f"results.{index}.{field}", message) from None

    def _find_unit(self, text: str | None, better: Better | None) -> tuple[Unit, float]:
        """The base unit of a result with these two fields, and the scale of its samples."""
        own, _ = SPELLINGS.get(text or "", (None, None))
        of_batch, _ = SPELLINGS.get(self.unit, (None, None))
        # A batch of scores, where higher is better, may also hold a time or a size.
        keeps_own_direction = own and (own is not of_batch or own.is_time)
        return parse_unit(
            text or self.unit, better or (None if keeps_own_direction else self.better)
        )

    def _to_result(self, posted: PostedResult, workload: str, unit: Unit, scale: float) -> Result:
        samples = posted.samples if scale == 1 else [each * scale for each in posted.samples]
        summary = Times.of(samples)  # All units have the same four statistics as times.
        assert not (summary.min is None or summary.median is None or summary.max is None)  # noqa: PT018
        if not MIN_VALUE < summary.min <= summary.max < MAX_VALUE:
            _check_extremes(unit, samples, summary.median)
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


def _check_extremes(unit: Unit, samples: list[float], median: float) -> None:
    """Zero and tiny values are valid in some units only."""
    if unit.is_time and 0 in samples:
        raise BadInput.at(f"samples.{samples.index(0)}", "must be above zero for a time")
    if not all(is_valid_value(unit, each) for each in {median, *samples}):
        raise BadInput.at("samples", "are too large or too small for their unit")


def _rate(wanted: Metric, amount: int | None, unit: Unit, median: float) -> float | None:
    """The median itself if the samples are rates of this kind, or else the amount over the time."""
    if wanted == unit.metric:
        return median
    if not (amount and unit.is_time):
        return None
    if not is_in_range(amount / median):
        raise BadInput.at(wanted, "divided by the samples gives a rate that is out of range")
    return amount / median


def _adapt_to_stream(result: Result, best_rate: float) -> None:
    """Memory rankings compare this result with Benchyard's own, so it must have their form."""
    if result.name not in KERNELS:
        raise BadInput.at("name", f"must be one of {', '.join(KERNELS)}; got {quote(result.name)}")
    if unit_of(result.metric) is not BYTES:
        raise BadInput.at("unit", "must be a rate in bytes, such as GB/s, for stream")
    if not result.value:
        raise BadInput.at("samples", "must be above zero for stream")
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
