"""Measures a resolved case in this process, which it leaves pinned to one CPU."""

import resource
import sys
from datetime import UTC, datetime
from pathlib import Path

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.measurements import Flag, Measurement, Outcome, ProcessSamples
from benchyard_worker.harness.disturbance import Counters, disturbances
from benchyard_worker.harness.environment import probe_environment, probe_frequency
from benchyard_worker.harness.hardware import free_memory, probe_capacity
from benchyard_worker.harness.sampling import sample_group
from benchyard_worker.harness.stopping import StoppingRule
from benchyard_worker.harness.topology import team_of, usable_cpus
from benchyard_worker.kernels.benchmark import prepare_case

# STREAM's rule of thumb for data that the caches no longer help with.
_CACHE_MULTIPLE = 4


def measure(case: Case) -> Outcome:
    free = probe_capacity().model_copy(update={"memory_bytes": free_memory()})
    if misfit := case.misfit(free, "at the moment this machine"):
        raise UserError(f"Nothing was allocated: {misfit.message} free.")
    cpus = usable_cpus()[: case.threads_needed]
    numbers = [cpu.number for cpu in cpus]
    team = team_of(cpus)
    benchmark = prepare_case(case, team)

    rule = StoppingRule(case.params.repeats, case.params.budget)
    samples: dict[str, ProcessSamples] = {}
    flags: dict[str, list[Flag]] = {}
    measured_at = datetime.now(UTC)
    for group in benchmark.groups:
        before = Counters.read(numbers)
        samples |= sample_group(benchmark, group, rule)
        flags |= dict.fromkeys(group, disturbances(before, Counters.read(numbers), team.size))

    frequency = probe_frequency(numbers[0])  # While the CPU is still at its working speed.
    checks = benchmark.check()
    measurements = []
    for name, work in case.params.work().items():
        in_cache = 0 < work.footprint_bytes < _CACHE_MULTIPLE * team.caches.reachable
        measurements.append(
            Measurement(
                name=name,
                samples=[samples[name]],
                check=checks[name],
                flags=[*flags[name], "in-cache"] if in_cache else flags[name],
                details=benchmark.details(name) | frequency,
                curve=benchmark.curve(name),
            )
        )
    return Outcome(
        measured_at=measured_at,
        measurements=measurements,
        environment=probe_environment(numbers[0]),
        peak_memory_bytes=_peak_memory_bytes(),
    )


def _peak_memory_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux getrusage starts from the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
