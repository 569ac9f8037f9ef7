"""Probes what this machine is and what a job may use of it."""

import platform
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import psutil

from benchyard.core.machine import Capacity, Hardware
from benchyard.core.text import as_label
from benchyard_worker.harness.cgroups import Cgroups
from benchyard_worker.harness.numa import numa_nodes
from benchyard_worker.harness.system_info import command_fields, parse_fields, read_text
from benchyard_worker.harness.topology import (
    SYSFS_CPUS,
    Cpu,
    cache_bytes_at,
    last_level_cache_bytes,
    online_cores,
    usable_cpus,
)

_CPU_INFO, _SYSFS = Path("/proc/cpuinfo"), Path("/sys")
# It runs in a separate process, so that an idle worker keeps no BLAS threads.
_BLAS_QUERY = """
import sys, numpy, threadpoolctl
blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
blas.limit(limits=int(sys.argv[1]))
print("threads:", min(pool["num_threads"] for pool in blas.info()))
"""


def probe_hardware() -> Hardware:
    """Describe the whole machine, even if the worker may use only a part of it."""
    if sys.platform == "linux":
        # Only lscpu names Arm cores, but small container images lack it.
        found = command_fields("lscpu") or parse_fields(read_text(_CPU_INFO) or "")
        report = {name.lower(): value for name, value in found.items()}
        model, family, number = (report.get(key) for key in ("model name", "cpu family", "model"))
        packages = SYSFS_CPUS.glob("cpu[0-9]*/topology/physical_package_id")
        sockets = len({read_text(package) for package in packages} - {None})
    else:
        report = command_fields("/usr/sbin/sysctl", "machdep.cpu", "hw.packages")
        model, family, number = report.get("machdep.cpu.brand_string"), None, None
        sockets = int(report.get("hw.packages") or 0)
    return Hardware(
        architecture=platform.machine() or None,
        cpu_model=" ".join((model or "").strip("-").split()) or None,
        cpu_signature=f"family {family} model {number}" if family and number else _arm_signature(),
        sockets=sockets or None,
        cores=psutil.cpu_count(logical=False) or None,
    )


def _arm_signature() -> str | None:
    """Arm's cores have one name in every maker's chips, as in Graviton2 and in Ampere Altra.

    The firmware may name the chip. In a virtual machine, the platform's maker stands in for it.
    """
    if platform.machine() != "aarch64":
        return None
    chip_ids = (read_text(path) or "" for path in sorted(_SYSFS.glob("devices/soc*/soc_id")))
    if chip_id := next((each for each in chip_ids if each.startswith("jep106:")), None):
        return f"chip {chip_id.removeprefix('jep106:')}"
    return as_label(read_text(_SYSFS / "class/dmi/id/sys_vendor") or "") or None


def probe_capacity() -> Capacity:
    cpus, limits, memory_bytes = usable_cpus(), Cgroups(), psutil.virtual_memory().total
    return Capacity(
        threads=_limited(len(cpus), limits.cpu_limit()),
        memory_bytes=_limited(memory_bytes, limits.memory_limit()),
        machine_memory_bytes=memory_bytes,
        numa_nodes=numa_nodes(cpus, memory_bytes),
        last_level_cache_bytes=last_level_cache_bytes(cpus),
        level1_cache_bytes=cache_bytes_at(1, cpus),
        level2_cache_bytes=cache_bytes_at(2, cpus),
    )


def is_partial(usable: Sequence[Cpu]) -> bool:
    """Whether some cores are out of reach. One thread of each core counts as the whole machine."""
    cores = len({cpu.core or index for index, cpu in enumerate(usable)})
    return _limited(cores, Cgroups().cpu_limit()) < online_cores()


@cache
def probe_blas_threads(wanted: int) -> int | None:
    """How many of these threads numpy's BLAS runs. The OpenBLAS of numpy's wheels stops at 64."""
    if wanted == 1:
        return 1
    report = command_fields(sys.executable, "-P", "-c", _BLAS_QUERY, str(wanted))
    return int(report.get("threads") or 0) or None


def free_memory() -> int:
    return _limited(psutil.virtual_memory().available, Cgroups().memory_left())


def _limited(amount: int, limit: int | None) -> int:
    return amount if limit is None else max(1, min(amount, limit))
