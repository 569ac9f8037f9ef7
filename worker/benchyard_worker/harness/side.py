"""One side of a pair, inside its measuring process. It times one sample whenever it is asked to.

A request is a line of JSON with the name of a method of `Side` and its arguments. The reply is a
line with the key `reply`, or else a failed `Outcome`, after which the process ends.
"""

import gc
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import Any, TextIO

from benchyard.core.case_spec import CaseSpec
from benchyard.core.measurements import Check, ProcessSamples, StopReason
from benchyard_worker.harness.device import Conditions
from benchyard_worker.harness.interference import count_preemptions
from benchyard_worker.harness.measuring import PreparedCase, open_device, reset_peak_memory
from benchyard_worker.harness.memory_check import check_free_memory, fits_twice
from benchyard_worker.harness.sampling import WALL_CLOCK, calibrate_group, fewest_calls, time_calls
from benchyard_worker.harness.topology import allow_cpus, usable_cpus


def serve(requests: Iterable[str], replies: TextIO) -> None:
    with ExitStack() as open_devices:
        side = Side(open_devices)
        for line in requests:
            method, arguments = json.loads(line)
            reply = getattr(side, method)(*arguments)
            print(json.dumps({"reply": reply}), file=replies, flush=True)


class Side:
    """For each case: `prepare`, then `begin`, `sample`… and `end` for each group, then `finish`."""

    def __init__(self, open_devices: ExitStack) -> None:
        self._open_devices = open_devices
        self._all_cpus = [cpu.number for cpu in usable_cpus()]
        self._stop_monitoring: Callable[[], Conditions]

    def fits_twice(self, spec: dict[str, Any]) -> bool:
        return fits_twice(CaseSpec(**spec).parse())

    def prepare(self, spec: dict[str, Any]) -> list[list[str]]:
        """Returns the groups of result names."""
        case = CaseSpec(**spec).parse()
        check_free_memory(case)
        self._device = self._open_devices.enter_context(open_device(case))
        # A plugin may start threads, which inherit their CPUs and must get those of a job.
        self._unpinned: Callable[[], AbstractContextManager[None]] = (
            nullcontext if case.workload.package else self._device.unpinned
        )
        with self._unpinned():
            self._case = PreparedCase(case, self._device)
        self._first_passes: dict[str, float] = {}
        self._samples: dict[str, ProcessSamples] = {}
        self._conditions: dict[str, Conditions] = {}
        return [list(group) for group in self._case.benchmark.groups]

    def begin(self, group: list[str], partner: int, calibrate: bool) -> dict[str, tuple[int, int]]:
        """Warm a group up.

        If it calibrates, it returns each kernel's calls for a job's sample and for a pair's.
        """
        clock, calls = self._device.clock, {}
        self._stop_monitoring = self._device.start_monitoring(partner)
        if calibrate or clock.warm_up_seconds:
            usual = calibrate_group(self._case.benchmark, group, clock)
            calls = {name: (usual[name], self._fewest_calls(name, usual[name])) for name in group}
        self._first_pass(group)
        self._group, self._position = group, 0
        self._taken: dict[str, tuple[int, list[float]]] = {}
        return calls

    def sample(self, name: str, calls: int, refill_caches: bool) -> tuple[float, bool]:
        """Returns the seconds for one call, and whether a thread was preempted meanwhile."""
        # A kernel may read what the one before it wrote, so those that are not compared run too.
        while (due := self._next_in_rotation()) != name:
            self._time(due, 1)
        if refill_caches:
            self._time(name, 1)
        before = count_preemptions()
        seconds = self._time(name, calls) / calls
        was_preempted = count_preemptions() > before
        self._taken.setdefault(name, (calls, []))[1].append(seconds)
        return seconds, was_preempted

    def end(self, reason: StopReason) -> None:
        conditions = self._stop_monitoring()
        for name, (calls, seconds) in self._taken.items():
            self._keep(name, seconds, calls, reason, conditions)

    def finish(self, earlier_checks: dict[str, Any] | None) -> dict[str, Any]:
        """Returns the outcome. The answers are checked, unless earlier checks are given instead."""
        if earlier_checks is None:
            checks = self._check()
        else:
            checks = {name: Check(**check) for name, check in earlier_checks.items()}
        return self._case.outcome(self._samples, self._conditions, checks).model_dump(mode="json")

    def release(self) -> None:
        """Free the case's memory and threads, so that this process can measure another."""
        self._open_devices.close()
        del self._case, self._device, self._unpinned, self._stop_monitoring
        gc.collect()
        allow_cpus(self._all_cpus)
        reset_peak_memory()

    def _check(self) -> dict[str, Check]:
        with self._unpinned():
            for group in self._case.benchmark.groups:
                if group[0] not in self._first_passes:  # A check expects every kernel to have run.
                    self._first_pass(group)
            checks = self._case.check()
        for name, check in checks.items():
            if not check.passed and name not in self._samples:
                # A wrong answer fails the pair, even in a result that is not being compared.
                self._keep(name, [self._first_passes[name]], 1, "repeats", ([], {}))
        return checks

    def _keep(
        self, name: str, seconds: list[float], calls: int, reason: StopReason, seen: Conditions
    ) -> None:
        self._conditions[name] = seen
        self._samples[name] = ProcessSamples(
            seconds=seconds,
            first_pass=self._first_passes[name],
            calls_per_sample=calls,
            clock=self._device.clock.name,
            stop_reason=reason,
        )

    def _fewest_calls(self, name: str, usual: int) -> int:
        if self._device.clock is not WALL_CLOCK:  # A GPU needs long samples to keep its clocks up.
            return usual
        return fewest_calls(partial(self._time, name), usual)

    def _first_pass(self, group: Sequence[str]) -> None:
        self._first_passes |= {name: self._time(name, 1) for name in group}

    def _next_in_rotation(self) -> str:
        self._position += 1
        return self._group[(self._position - 1) % len(self._group)]

    def _time(self, name: str, calls: int) -> float:
        return time_calls(self._case.benchmark, name, calls, self._device.clock)
