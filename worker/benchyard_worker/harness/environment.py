"""Probes the software and settings that a result was measured under.

Only the named facts are recorded, never environment variables, which hold secrets.
"""

import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from threadpoolctl import threadpool_info

from benchyard.core.text import MAX_LABEL
from benchyard_worker.harness.topology import SYSFS_CPUS, read_text


def probe_environment(cpu: int | None) -> dict[str, str | None]:
    """Call this after numpy is imported, so that its BLAS is loaded."""
    blas: dict[str, str] = next(
        (pool for pool in threadpool_info() if pool["user_api"] == "blas"), {}
    )
    huge_pages = read_text(Path("/sys/kernel/mm/transparent_hugepage/enabled")) or ""
    facts = {
        "benchyard": _version("benchyard"),
        "os": _operating_system(),
        "kernel": platform.release(),
        "libc": " ".join(platform.libc_ver()),
        "python": platform.python_version(),
        "numpy": _version("numpy"),
        "blas": f"{blas.get('internal_api', '')} {blas.get('version') or ''}",
        "blas_kernel": blas.get("architecture"),
        "numba": _version("numba"),
        "llvmlite": _version("llvmlite"),
        "governor": read_text(SYSFS_CPUS / f"cpu{cpu}/cpufreq/scaling_governor"),
        "boost": read_text(SYSFS_CPUS / "cpufreq/boost"),
        "smt": read_text(SYSFS_CPUS / "smt/control"),
        "huge_pages": "".join(re.findall(r"\[(\w+)]", huge_pages)),
        "numa_balancing": read_text(Path("/proc/sys/kernel/numa_balancing")),
        "bios": read_text(Path("/sys/class/dmi/id/bios_version")),
    }
    return {name: _one_line(value or "") or None for name, value in facts.items()}


def probe_frequency(cpu: int | None) -> dict[str, str | None]:
    """Nothing where the system does not tell, as in most virtual machines."""
    kilohertz = read_text(SYSFS_CPUS / f"cpu{cpu}/cpufreq/scaling_cur_freq") or ""
    return {"frequency": f"{int(kilohertz) // 1000} MHz"} if kilohertz.isdigit() else {}


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()[:MAX_LABEL]


def _version(package: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(package)
    return None


def _operating_system() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{platform.system()} {platform.mac_ver()[0]}"
