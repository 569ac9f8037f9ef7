"""Probes the software and settings that a result was measured under.

Only the named facts are recorded, never environment variables, which hold secrets.
"""

import json
import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchyard.core.text import as_label
from benchyard_worker.harness.system_info import read_text
from benchyard_worker.harness.topology import SYSFS_CPUS

# In a runtime other than the default: the packages to record, and a keyed hash of its variables.
RUNTIME_FACTS_VARIABLE = "BENCHYARD_RUNTIME_FACTS"


def probe_environment(
    cpu: int | None, device_facts: dict[str, str | None]
) -> dict[str, str | None]:
    """`device_facts` adds the entries that apply only to CPUs or only to GPUs."""
    huge_pages = read_text(Path("/sys/kernel/mm/transparent_hugepage/enabled")) or ""
    facts = {
        "benchyard": package_version("benchyard"),
        "os": _operating_system(),
        "kernel": platform.release(),
        "libc": " ".join(platform.libc_ver()),
        "python": platform.python_version(),
        "numpy": package_version("numpy"),
        **_runtime_facts(),
        **device_facts,
        "governor": read_text(SYSFS_CPUS / f"cpu{cpu}/cpufreq/scaling_governor"),
        "boost": read_text(SYSFS_CPUS / "cpufreq/boost"),
        "smt": read_text(SYSFS_CPUS / "smt/control"),
        "huge_pages": "".join(re.findall(r"\[(\w+)]", huge_pages)),
        "numa_balancing": read_text(Path("/proc/sys/kernel/numa_balancing")),
        "bios": read_text(Path("/sys/class/dmi/id/bios_version")),
    }
    return {name: as_label(value or "") or None for name, value in facts.items()}


def _runtime_facts() -> dict[str, str | None]:
    facts = json.loads(os.environ.get(RUNTIME_FACTS_VARIABLE, "{}"))
    versions = {name: package_version(name) for name in facts.get("packages", [])}
    return versions | ({"variables": facts["variables"]} if facts.get("variables") else {})


def probe_frequency(cpu: int | None) -> dict[str, str | None]:
    """The CPU's current clock. Empty if the system hides it, as most virtual machines do."""
    kilohertz = read_text(SYSFS_CPUS / f"cpu{cpu}/cpufreq/scaling_cur_freq") or ""
    return {"frequency": f"{int(kilohertz) // 1000} MHz"} if kilohertz.isdigit() else {}


def package_version(package: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(package)
    return None


def _operating_system() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{platform.system()} {platform.mac_ver()[0]}"
