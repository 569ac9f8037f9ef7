"""What a worker reports: each process's raw samples, the correctness check and the environment."""

import statistics
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, FiniteFloat

from benchyard.core.machine import Count, Environment
from benchyard.core.text import Label, Log

Flag = Literal["in-cache", "noisy", "contended", "throttled", "multi-rank", "partial"]
FLAG_MEANINGS: dict[Flag, str] = {
    "in-cache": "The data is less than four times the size of the CPU's caches, "
    "so this is not the speed of main memory.",
    "noisy": "Repeated measurements differ by more than 5%, so small changes cannot be seen.",
    "contended": "Other programs or virtual machines took CPU time during the measurement, "
    "or another program was on the GPU.",
    "throttled": "The CPU or GPU was slowed down during the measurement, "
    "by heat, a power limit or a container's CPU quota.",
    "multi-rank": "Several MPI ranks ran at once, perhaps on several machines, "
    "so this is not the speed of one machine.",
    "partial": "The worker could use only some of the node's cores, as in a shared allocation "
    "or a limited container, so this is not the speed of the whole node.",
}
WRONG_RESULT = "Wrong result: "  # How the error of a job with a wrong answer starts.

StopReason = Literal["repeats", "steady", "budget", "sample-limit"]
# The bounds keep every derived rate finite.
Duration = Annotated[float, Field(gt=1e-15, lt=1e9)]


class ProcessSamples(BaseModel):
    """The timings of one kernel in one process, in seconds for one call."""

    model_config = ConfigDict(from_attributes=True)

    seconds: list[Duration] = Field(min_length=1, fail_fast=True)
    first_pass: Duration = Field(
        description="The time of the first pass, which is left out of every statistic."
    )
    calls_per_sample: Count
    clock: Label
    stop_reason: StopReason


class Check(BaseModel):
    """How the timed kernel's output compares with the reference."""

    error: float | None = Field(
        allow_inf_nan=False,
        description="The largest relative error. It is null if it is not finite.",
    )
    tolerance: float = Field(allow_inf_nan=False)
    problem: Log | None = Field(None, description="What was wrong, if anything.")

    @property
    def passed(self) -> bool:
        return self.problem is None and self.error is not None and self.error <= self.tolerance

    def worse(self, other: "Check") -> "Check":
        """The first of the two to fail, or else the one that came closer to its tolerance."""
        if not (self.passed and other.passed):
            return other if self.passed else self
        return max(self, other, key=lambda check: (check.error or 0) / (check.tolerance or 1))


class Measurement(BaseModel):
    name: Label
    samples: list[ProcessSamples] = Field(min_length=1, max_length=1000, fail_fast=True)
    check: Check
    flags: list[Flag] = Field([], max_length=100)
    details: Environment = Field({}, description="Choices that the kernel made for this case.")
    curve: list[FiniteFloat] | None = Field(None, max_length=1000)


class Outcome(BaseModel):
    """Everything that one attempt to measure a case produced."""

    measured_at: AwareDatetime
    measurements: list[Measurement] = Field([], fail_fast=True)
    environment: Environment = {}
    peak_memory_bytes: int | None = Field(None, ge=0, lt=2**63)
    error: Log | None = None
    log: Log = ""

    @classmethod
    def failed(cls, error: str, log: str = "") -> Self:
        return cls(measured_at=datetime.now(UTC), error=error, log=log)

    @property
    def failure(self) -> str | None:
        """Why the job failed, or None if it succeeded."""
        wrong = dict.fromkeys(
            each.check.problem or f"{each.name} is outside its tolerance"
            for each in self.measurements
            if not each.check.passed
        )
        return self.error or (WRONG_RESULT + "; ".join(wrong) if wrong else None)


def relative_iqr(samples: Sequence[float]) -> float:
    """The width of the middle half of the samples, as a share of their median."""
    if len(samples) < 2:
        return 0.0
    low, middle, high = statistics.quantiles(samples, n=4, method="inclusive")
    return (high - low) / middle
