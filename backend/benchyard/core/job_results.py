"""From a measurement to the figures that people read."""

from statistics import fmean, median

from pydantic import BaseModel, Field

from benchyard.core.cases import Case
from benchyard.core.measurements import Check, Flag, Measurement, ProcessSamples
from benchyard.core.statistics import relative_iqr

_NOISY_ABOVE = 0.05


class Seconds(BaseModel):
    """The time of one call. Each process counts once in the median and the mean."""

    min: float
    median: float
    mean: float
    max: float


class JobResult(BaseModel):
    id: int | None = Field(None, description="Null until stored.")
    name: str
    series_id: int | None = Field(None, description="Null until stored, and if the job failed.")
    seconds: Seconds
    sample_count: int | None = Field(None, description="In all processes, without first passes.")
    bytes: int | None = Field(description="Useful bytes moved by one call.")
    flops: int | None = Field(description="Useful operations of one call.")
    bytes_per_second: float | None = Field(
        description="At the best time for STREAM, else the median."
    )
    flops_per_second: float | None = Field(description="At the same time as `bytes_per_second`.")
    process_medians: list[float]
    spread: float | None = Field(
        description="Range of the processes' medians over their median; null with one process."
    )
    valid: bool
    check: Check
    flags: list[Flag]
    details: dict[str, str | None]
    curve: list[float] | None = Field(description="The loss after each epoch, for pi-lstm.")
    is_excluded: bool = Field(False, description="Left out of charts and verdicts by a user.")
    samples: list[ProcessSamples] | None = Field(None, description="Given for a single job only.")


def summarise(case: Case, measurement: Measurement) -> JobResult:
    by_process = [process.seconds for process in measurement.samples]
    medians = [median(samples) for samples in by_process]
    seconds = Seconds(
        min=min(map(min, by_process)),
        median=median(medians),
        mean=fmean(map(fmean, by_process)),
        max=max(map(max, by_process)),
    )
    spread = (max(medians) - min(medians)) / seconds.median if len(medians) > 1 else None
    flags = set(measurement.flags)
    if max(spread or 0, median(map(relative_iqr, by_process))) > _NOISY_ABOVE:
        flags.add("noisy")

    work = case.work()[measurement.name]
    valid = measurement.check.passed

    def rate(amount: int | None) -> float | None:
        # A wrong answer has no speed.
        if amount is None or not valid:
            return None
        return float(amount / getattr(seconds, case.headline(measurement.name)))

    return JobResult(
        name=measurement.name,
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
        flags=sorted(flags),
        details=measurement.details,
        curve=measurement.curve,
        samples=measurement.samples,
    )
