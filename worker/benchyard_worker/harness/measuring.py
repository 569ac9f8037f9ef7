"""Measures a resolved case in this process, which stays bound to the case's CPUs or GPU."""

import resource
import sys
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from benchyard.core.cases import Case
from benchyard.core.errors import UserError, quote
from benchyard.core.measurements import Measurement, Outcome, ProcessSamples
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.harness.device import Conditions, Details, Device
from benchyard_worker.harness.environment import package_version
from benchyard_worker.harness.sampling import sample_group
from benchyard_worker.harness.stopping import StoppingRule
from benchyard_worker.kernels.benchmark import prepare_case

# STREAM's rule of thumb: caches no longer help once the data is this many times their size.
_CACHE_MULTIPLE = 4


def measure(case: Case) -> Outcome:
    with _open_device(case) as device:
        return _measure_on(device, case)


def _open_device(case: Case) -> AbstractContextManager[Device]:
    """Import only the kind of device that is used, because each needs different packages."""
    if case.backend == GPU_BACKEND:
        from benchyard_worker.harness.gpu_device import open_gpu

        return open_gpu(case)
    from benchyard_worker.harness.cpu_device import open_cpus

    return open_cpus(case)


def _measure_on(device: Device, case: Case) -> Outcome:
    benchmark = prepare_case(case, device.team)
    work_by_name = case.work()
    _require_names(work_by_name, [name for group in benchmark.groups for name in group], "groups")
    rule = StoppingRule(case.params.repeats, case.params.budget)
    samples: dict[str, ProcessSamples] = {}
    conditions: dict[str, Conditions] = {}
    measured_at = datetime.now(UTC)
    for group in benchmark.groups:
        stop_monitoring = device.start_monitoring()
        samples |= sample_group(benchmark, group, rule, device.clock)
        conditions |= dict.fromkeys(group, stop_monitoring())

    checks = benchmark.check()
    _require_names(work_by_name, checks if isinstance(checks, dict) else (), "check()")
    measurements = []
    for name, work in work_by_name.items():
        flags, details = conditions[name]
        in_cache = 0 < work.footprint_bytes < _CACHE_MULTIPLE * device.team.caches.total_bytes
        measurements.append(
            Measurement(
                name=name,
                samples=[samples[name]],
                check=checks[name],
                flags=[*flags, "in-cache"] if in_cache else flags,
                details=benchmark.details(name) | details,
                curve=benchmark.curve(name),
            )
        )
    return Outcome(
        measured_at=measured_at,
        measurements=measurements,
        environment=_plugin_versions(case) | device.environment(),
        peak_memory_bytes=_peak_memory_bytes(),
    )


def _require_names(results: Iterable[str], given: Collection[str], source: str) -> None:
    if missing := [name for name in results if name not in given]:
        raise UserError(f"The workload's {source} must name {quote(missing[0])}, as work() does.")


def _plugin_versions(case: Case) -> Details:
    """The versions of a plugin and of its backend, so that an alert can name an upgrade."""
    if not case.workload.package:
        return {}
    return {"workload": case.workload.package, case.backend: package_version(case.backend)}


def _peak_memory_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would include the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
