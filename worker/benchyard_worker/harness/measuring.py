"""Measures a resolved case in this process, which stays bound to the case's CPUs or GPU."""

import resource
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path

from benchyard.core.cases import Case
from benchyard.core.errors import UserError, quote
from benchyard.core.measurements import Check, Measurement, Outcome, ProcessSamples
from benchyard_worker.harness.device import Conditions, Details, Device
from benchyard_worker.harness.environment import package_version
from benchyard_worker.harness.sampling import sample_group
from benchyard_worker.harness.stopping import StoppingRule
from benchyard_worker.harness.torch_loading import import_torch
from benchyard_worker.kernels.benchmark import prepare_case

# STREAM's rule of thumb: caches no longer help once the data is this many times their size.
_CACHE_MULTIPLE = 4


def measure(case: Case) -> Outcome:
    with open_device(case) as device:
        prepared = PreparedCase(case, device)
        rule = StoppingRule(case.params.repeats, case.params.budget)
        samples: dict[str, ProcessSamples] = {}
        conditions: dict[str, Conditions] = {}
        for group in prepared.benchmark.groups:
            stop_monitoring = device.start_monitoring()
            samples |= sample_group(prepared.benchmark, group, rule, device.clock)
            conditions |= dict.fromkeys(group, stop_monitoring())
        return prepared.outcome(samples, conditions, prepared.check())


def open_device(case: Case) -> AbstractContextManager[Device]:
    """Import only the kind of device that is used, because each needs different packages."""
    if case.is_for_gpu:
        from benchyard_worker.harness.gpu_device import open_gpu

        return open_gpu(case)
    from benchyard_worker.harness.cpu_device import open_cpus

    return open_cpus(case)


class PreparedCase:
    """A case whose data is on its device, ready to be timed."""

    def __init__(self, case: Case, device: Device) -> None:
        self._case, self._device, self._work = case, device, case.work()
        if case.uses_torch:  # On a GPU it loads only now, once the process is bound to its card.
            import_torch()
        self.benchmark = prepare_case(case, device.team)
        grouped = [name for group in self.benchmark.groups for name in group]
        _require_names(self._work, grouped, "groups")
        self._measured_at = datetime.now(UTC)
        self._is_checked = False

    def check(self) -> dict[str, Check]:
        checks = self.benchmark.check()
        _require_names(self._work, checks if isinstance(checks, dict) else (), "check()")
        self._is_checked = True
        return {name: checks[name] for name in self._work}

    def outcome(
        self,
        samples: Mapping[str, ProcessSamples],
        conditions: Mapping[str, Conditions],
        checks: Mapping[str, Check],
    ) -> Outcome:
        """It has a measurement for each result that has samples."""
        return Outcome(
            measured_at=self._measured_at,
            measurements=[
                self._measurement(name, samples[name], conditions[name], checks[name])
                for name in self._work
                if name in samples
            ],
            environment=_added_versions(self._case) | self._device.environment(),
            peak_memory_bytes=_peak_memory_bytes(),
        )

    def _measurement(
        self, name: str, samples: ProcessSamples, conditions: Conditions, check: Check
    ) -> Measurement:
        flags, details = conditions
        cache_bytes = self._device.team.caches.total_bytes
        in_cache = 0 < self._work[name].footprint_bytes < _CACHE_MULTIPLE * cache_bytes
        return Measurement(
            name=name,
            samples=[samples],
            check=check,
            flags=[*flags, "in-cache"] if in_cache else flags,
            details=self.benchmark.details(name) | details,
            curve=self.benchmark.curve(name) if self._is_checked else None,
        )


def _require_names(results: Iterable[str], given: Collection[str], source: str) -> None:
    if missing := [name for name in results if name not in given]:
        raise UserError(f"The workload's {source} must name {quote(missing[0])}, as work() does.")


def _added_versions(case: Case) -> Details:
    """The versions of a plugin and its backend, or of torch, so that an alert can name an upgrade.

    Other results leave torch out, since its upgrade cannot have changed them.
    """
    backend: Details = {case.backend: package_version(case.backend)}
    if case.workload.package:
        return {"workload": case.workload.package} | backend
    return backend if case.uses_torch else {}


def reset_peak_memory() -> None:
    """For a process that goes on to another case. Only Linux can do this."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def _peak_memory_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would include the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
