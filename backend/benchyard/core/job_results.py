"""Summarises a job's measurement as a result, and gives that result's shape in the API."""

from statistics import fmean, median

from pydantic import BaseModel, Field

from benchyard.core.cases import Case
from benchyard.core.measurements import Check, Measurement, ProcessSamples, relative_iqr
from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import OWN_SOURCE, Result, SampleSet, Times
from benchyard.core.units import unit_of

_NOISY_ABOVE = 0.05
SAMPLES_PRUNED = "The raw samples were pruned."


class Seconds(BaseModel, from_attributes=True):
    """The time of one call. Each process counts once in the median and the mean."""

    min: float
    median: float
    mean: float
    max: float


class StoredSamples(ProcessSamples):
    """One kernel in one process. Times are seconds for one call."""

    seconds: list[float] = Field(
        description="The time of each sample. The list is empty if the raw samples were pruned."
    )


@with_result_fields(
    *("name", "bytes", "flops", "bytes_per_second", "flops_per_second", "process_medians"),
    *("spread", "valid", "flags", "details", "curve"),
    optional=("series_id", "sample_count", "is_excluded"),
)
class JobResult(ResultSchema):
    id: int | None = Field(
        None, description="The result's id. It is null if the result is not stored."
    )
    seconds: Seconds
    check: Check
    samples: list[StoredSamples] | None = Field(
        None, description="Each process's raw samples. Lists of jobs give null here."
    )
    excluded_by: str | None = Field(None, description="Who excluded this result or its run.")

    @property
    def is_pruned(self) -> bool:
        return any(not process.seconds for process in self.samples or ())


def summarise(case: Case, measurement: Measurement) -> Result:
    by_process = [process.seconds for process in measurement.samples]
    medians = tuple(map(median, by_process))
    middle = median(medians)
    seconds = Times(
        min=min(map(min, by_process)),
        median=middle,
        mean=fmean(map(fmean, by_process)),
        max=max(map(max, by_process)),
    )
    spread = (max(medians) - min(medians)) / middle if len(medians) > 1 else None
    flags = set(measurement.flags)
    if max(spread or 0, median(map(relative_iqr, by_process))) > _NOISY_ABOVE:
        flags.add("noisy")

    work, metric = case.work()[measurement.name], case.workload.metric
    value = unit_of(metric).from_seconds(middle, work)
    assert value is not None, "a workload counts the work that its metric needs"
    valid = measurement.check.passed

    def rate(amount: int | None) -> float | None:
        # A kernel that computed a wrong answer gets no rate.
        if amount is None or not valid:
            return None
        return float(amount / getattr(seconds, case.workload.headline))

    return Result(
        name=measurement.name,
        source=OWN_SOURCE,
        workload=case.workload.name,
        backend=case.backend,
        runtime=case.runtime,
        params=case.params.measured_values(),
        metric=metric,
        value=value,
        seconds=seconds,
        sample_count=sum(map(len, by_process)),
        bytes=work.bytes,
        flops=work.flops,
        bytes_per_second=rate(work.bytes),
        flops_per_second=rate(work.flops),
        process_medians=medians,
        spread=spread,
        valid=valid,
        check=measurement.check,
        flags=tuple(sorted(flags)),
        details=measurement.details,
        curve=measurement.curve,
        samples=tuple(
            SampleSet(process.seconds, **process.model_dump(exclude={"seconds"}))
            for process in measurement.samples
        ),
    )
