"""Calibrates and samples a group of kernels."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from benchyard.core.measurements import ProcessSamples
from benchyard_worker.harness.stopping import StoppingRule
from benchyard_worker.kernels.benchmark import Timeable

# Reading the clock and entering a kernel take a few microseconds: about 0.1% of this.
MIN_SAMPLE_SECONDS = 0.002
_MAX_CALLS = 2**20
# No interruption makes a short sample look this long, so one such reading is trusted.
_SURELY_LONG_SECONDS = 0.25
# A pair's samples are shorter where they can be. Most of them then fall between the system's timer
# interrupts, and the closer two samples lie, the more of the machine's noise cancels.
MIN_PAIRED_SECONDS = 0.00025
_MAX_OVERHEAD_SHARE = 0.02  # Of a sample, for entering the kernel and starting its threads.
_OVERHEAD_READINGS = 8


@dataclass
class Clock:
    name: str
    nanoseconds: Callable[[], int]
    warm_up_seconds: float = 0.0  # In addition to calibration.

    def time(self, run: Callable[[], object]) -> float:
        now = self.nanoseconds
        start = now()
        run()
        return max(now() - start, 1) / 1e9


WALL_CLOCK = Clock(time.get_clock_info("perf_counter").implementation, time.perf_counter_ns)


def time_calls(benchmark: Timeable, name: str, calls: int, clock: Clock = WALL_CLOCK) -> float:
    """Seconds for all the calls together."""
    with benchmark.staged(name, calls) as run:
        return clock.time(run)


def calibrate(time_of: Callable[[int], float]) -> int:
    """Find how many calls make a sample long enough. This also warms the kernel up."""
    calls = 1
    while calls < _MAX_CALLS:
        seconds = time_of(calls)
        if MIN_SAMPLE_SECONDS <= seconds < _SURELY_LONG_SECONDS:
            # Time it again, so that a cold start or an interruption is not taken for a slow kernel.
            seconds = min(seconds, time_of(calls), time_of(calls))
        if seconds >= MIN_SAMPLE_SECONDS:
            break
        calls = min(_MAX_CALLS, math.ceil(calls * 1.1 * MIN_SAMPLE_SECONDS / seconds))
    return calls


def fewest_calls(time_of: Callable[[int], float], calibrated: int) -> int:
    """How few calls make a sample of a pair. It is never more than `calibrate` found."""
    if calibrated == 1:
        return 1
    readings = [(time_of(1), time_of(2), time_of(calibrated)) for _ in range(_OVERHEAD_READINGS)]
    one, two, many = map(min, zip(*readings, strict=True))
    seconds = max(MIN_PAIRED_SECONDS, (2 * one - two) / _MAX_OVERHEAD_SHARE)
    return min(calibrated, math.ceil(calibrated * seconds / many))


def calibrate_group(benchmark: Timeable, names: Sequence[str], clock: Clock) -> dict[str, int]:
    """Calibrate each kernel, and go on for as long as the clock's device needs to warm up."""

    def calibrate_all() -> dict[str, int]:
        return {
            name: calibrate(partial(time_calls, benchmark, name, clock=clock)) for name in names
        }

    calls = calibrate_all()
    # The warm-up starts only now, because loading kernels may have taken most of the first round.
    warm_up_end = clock.nanoseconds() + clock.warm_up_seconds * 1e9
    while clock.warm_up_seconds and clock.nanoseconds() < warm_up_end:
        calls = calibrate_all()
    return calls


def sample_group(
    benchmark: Timeable, names: Sequence[str], rule: StoppingRule, clock: Clock = WALL_CLOCK
) -> dict[str, ProcessSamples]:
    """Sample the kernels in rotation, one pass after another, until the rule says to stop."""
    calls = calibrate_group(benchmark, names, clock)

    def seconds_per_call(name: str) -> float:
        return time_calls(benchmark, name, calls[name], clock) / calls[name]

    start = clock.nanoseconds()
    first = {name: seconds_per_call(name) for name in names}
    samples: dict[str, list[float]] = {name: [] for name in names}
    while not (reason := rule.reason(samples.values(), (clock.nanoseconds() - start) / 1e9)):
        for name in names:
            samples[name].append(seconds_per_call(name))
    return {
        name: ProcessSamples(
            seconds=samples[name],
            first_pass=first[name],
            calls_per_sample=calls[name],
            clock=clock.name,
            stop_reason=reason,
        )
        for name in names
    }
