"""A machine's NUMA nodes, and confining a process's memory to one of them."""

import ctypes
import platform
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchyard.core.machine import MAX_NUMA_NODE, NumaNode
from benchyard_worker.harness.system_info import read_text
from benchyard_worker.harness.topology import Cpu, cache_bytes_at, last_level_cache_bytes

SYSFS_NODES = Path("/sys/devices/system/node")
_SET_MEMPOLICY = {"x86_64": 238, "aarch64": 237, "ppc64le": 261, "riscv64": 237}  # Linux's numbers.
_DEFAULT_POLICY, _BIND = 0, 2


def numa_nodes(
    usable: Sequence[Cpu], machine_memory_bytes: int, sysfs: Path = SYSFS_NODES
) -> tuple[NumaNode, ...]:
    """Those that have usable CPUs. A machine that reports none counts as the single node 0."""
    nodes = []
    for number in sorted({cpu.numa_node for cpu in usable}):
        cpus = [cpu for cpu in usable if cpu.numa_node == number]
        total = re.search(r"MemTotal:\s*(\d+)", read_text(sysfs / f"node{number}/meminfo") or "")
        node = NumaNode(
            number=number,
            threads=len(cpus),
            # A node whose modules are all missing gets one byte, so that its cases say so.
            memory_bytes=max(1, 1024 * int(total[1])) if total else machine_memory_bytes,
            last_level_cache_bytes=last_level_cache_bytes(cpus),
            level1_cache_bytes=cache_bytes_at(1, cpus),
            level2_cache_bytes=cache_bytes_at(2, cpus),
        )
        nodes.append(node)
    return tuple(nodes)


@contextmanager
def memory_bound_to(node: int) -> Iterator[bool]:
    """For this thread and those that it starts. Yields whether the system allowed it.

    Docker does not by default. Pages then still come from the node of the thread that first
    touches them, as long as that node has free ones.
    """
    is_bound = _set_policy(_BIND, 1 << node)
    try:
        yield is_bound
    finally:
        _set_policy(_DEFAULT_POLICY, 0)


def _set_policy(mode: int, nodes: int) -> bool:
    if sys.platform != "linux" or not (call := _SET_MEMPOLICY.get(platform.machine())):
        return False
    bits = MAX_NUMA_NODE + 1
    mask, numbers = nodes.to_bytes(bits // 8, "little"), map(ctypes.c_long, (call, mode))
    return not ctypes.CDLL(None).syscall(*numbers, mask, ctypes.c_ulong(bits + 1))
