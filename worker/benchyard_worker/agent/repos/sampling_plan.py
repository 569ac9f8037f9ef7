"""How a timed benchmark is sampled, going by its warm-up."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from benchyard.core.results import Amount
from benchyard_worker.agent.interleaving import MAX_CALLS_RATIO
from benchyard_worker.harness.sampling import MIN_PAIRED_SECONDS

# asv repeats a call for this long after each set-up, so a suite can count on no more.
_ASV_SAMPLE_SECONDS = 0.01
_LONG_CALL_SECONDS = 0.25
_PARALLEL_CPU_SHARE = 1.05

Seconds = Annotated[float, Field(ge=0, lt=1e9)]


class WarmUp(BaseModel):
    """The runner's reply to `start`."""

    seconds: Annotated[float, Field(gt=0, lt=1e9)]  # For one call.
    cpu_seconds: Seconds
    setup_seconds: Seconds = 0
    fixed_calls: Amount  # 0 if Benchyard may choose the calls of a sample.
    peak_memory_bytes: Amount | None = None


class SamplingPlan(NamedTuple):
    calls: int
    refills_caches: bool  # Whether an untimed call goes before each sample.
    is_long: bool  # If so, few samples are affordable.
    is_serial: bool  # If so, pinning it to one CPU does not slow it down.


def plan_sampling(
    sides: Sequence[WarmUp], seconds: float = MIN_PAIRED_SECONDS
) -> list[SamplingPlan]:
    """A plan for each side. A sample lasts `seconds`, or longer after a slow set-up."""
    wanted = min(max(seconds, *(side.setup_seconds for side in sides)), _ASV_SAMPLE_SECONDS)
    # If one side needs a set-up for each call, so does the other, or they would do different work.
    fixed_calls = min((side.fixed_calls for side in sides if side.fixed_calls), default=0)
    calls = [fixed_calls or math.ceil(wanted / side.seconds) for side in sides]
    if max(calls) <= MAX_CALLS_RATIO * min(calls):
        calls = [max(calls)] * len(sides)
    slowest = max(side.seconds for side in sides)
    refills = slowest < _ASV_SAMPLE_SECONDS / 2 and not fixed_calls
    is_serial = all(side.cpu_seconds <= _PARALLEL_CPU_SHARE * side.seconds for side in sides)
    return [SamplingPlan(own, refills, slowest >= _LONG_CALL_SECONDS, is_serial) for own in calls]
