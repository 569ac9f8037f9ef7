"""Ranks hardware by the bandwidth of main memory, from measured and imported STREAM results."""

import math
from collections.abc import Iterable
from operator import attrgetter

from benchyard.compare.schemas import Bandwidth, MemoryRanking
from benchyard.core.catalogue.stream import STREAM
from benchyard.core.runtimes import with_runtime
from benchyard.db.tables.fleet import Device
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import describe_configuration, tool_label
from benchyard.results.comparing.pooling import fastest_configuration
from benchyard.results.comparing.rows import ResultRow, grouped

_CONFINED = ", on one NUMA node"


def memory_rankings(
    rows: Iterable[ResultRow], kernel: str, inventory: Inventory
) -> list[MemoryRanking]:
    """Make one ranking for each precision, statistic and runtime.

    The longest comes first, and those of single NUMA nodes follow those of whole machines.
    """
    usable = [
        # STREAM tools print the best rate, so that is compared in place of the median.
        row if _has_mean_rate(row) else row._replace(value=rate, log_speed=math.log(rate))
        for row in rows
        if row.name == kernel and row.workload == STREAM.name and (rate := row.bytes_per_second)
        if not (row.missing_reason or row.unrankable_reason or _fits_class_cache(row, inventory))
    ]
    rankings = []
    for alike in grouped(usable, _method):
        sides = grouped(alike, attrgetter("hardware_id", "source", "is_imported"))
        entries = [_bandwidth(side, inventory) for side in sides]
        entries.sort(key=lambda entry: -entry.bytes_per_second)
        rankings.append(MemoryRanking(method=_method(alike[0]), entries=entries))
    return sorted(rankings, key=lambda r: (_CONFINED in r.method, -len(r.entries), r.method))


def _has_mean_rate(row: ResultRow) -> bool:
    return row.params.get("rate") == "mean"


def _method(row: ResultRow) -> str:
    statistic = "mean" if _has_mean_rate(row) else "best"
    precision = row.params.get("dtype", "unknown precision")
    part = _CONFINED if row.is_confined else ", on part of a node" * row.is_partial
    return with_runtime(f"{precision}, {statistic} rate{part}", row.runtime)


def _fits_class_cache(row: ResultRow, inventory: Inventory) -> bool:
    """An imported file does not give the size of the cache, but the nodes of its class may."""
    if not (row.is_imported and row.bytes):
        return False
    devices = inventory.members.get(row.hardware_id, {}).values()
    return any(row.bytes < 4 * _cache_bytes(device) for device in devices)


def _cache_bytes(device: Device) -> int:
    if device.gpu:
        return device.gpu.l2_cache_bytes or 0
    return device.node.capacity.get("last_level_cache_bytes") or 0


def _bandwidth(rows: list[ResultRow], inventory: Inventory) -> Bandwidth:
    pool = fastest_configuration(rows)
    (value, low, high), row = pool.value_and_interval(), pool.median_row
    is_own_numa_node = row.is_confined and not row.is_imported
    return Bandwidth(
        hardware_id=row.hardware_id,
        hardware_name=inventory.class_titles[row.hardware_id],
        tool=tool_label(row),
        is_imported=row.is_imported,
        bytes_per_second=value,
        low=low,
        high=high,
        how=describe_configuration(row) + f" numa={row.numa_node}" * is_own_numa_node,
        series_id=row.series_id,
        flags=row.flags,
    )
