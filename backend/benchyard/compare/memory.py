"""Ranks hardware by the bandwidth of main memory, with imported STREAM figures among its own."""

from collections.abc import Iterable
from operator import attrgetter

from benchyard.compare.schemas import Bandwidth, MemoryRanking
from benchyard.core.catalogue.stream import STREAM
from benchyard.db.tables.fleet import Device
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import describe_configuration, tool_label
from benchyard.results.comparing.pooling import fastest_configuration
from benchyard.results.comparing.rows import ResultRow, grouped


def _method(row: ResultRow) -> str:
    rate = "mean" if row.params.get("rate") == "mean" else "best"
    return f"{row.params.get('dtype', 'unknown precision')}, {rate} rate"


def _cache_bytes(device: Device) -> int:
    if device.gpu:
        return device.gpu.l2_cache_bytes or 0
    return device.node.capacity.get("last_level_cache_bytes") or 0


def memory_rankings(
    found: Iterable[ResultRow], kernel: str, inventory: Inventory
) -> list[MemoryRanking]:
    """One for each method, the largest first. Tools print the best rate, so that is compared."""
    caches = {
        class_id: max(map(_cache_bytes, devices.values()))
        for class_id, devices in inventory.members().items()
    }
    beyond_cache = [
        each if each.params.get("rate") == "mean" else each._replace(value=each.bytes_per_second)
        for each in found
        if each.name == kernel and each.workload == STREAM.name
        if each.bytes_per_second and not (each.missing_reason or each.unrankable_reason)
        # An imported file does not know the caches, but the nodes of its class may.
        if not (
            each.is_imported and each.bytes and each.bytes < 4 * caches.get(each.hardware_id, 0)
        )
    ]
    rankings = []
    for alike in grouped(beyond_cache, _method):
        sides = grouped(alike, attrgetter("hardware_id", "source", "is_imported"))
        entries = sorted(
            (_entry(own, inventory) for own in sides), key=lambda e: -e.bytes_per_second
        )
        rankings.append(MemoryRanking(method=_method(alike[0]), entries=entries))
    return sorted(rankings, key=lambda each: (-len(each.entries), each.method))


def _entry(found: list[ResultRow], inventory: Inventory) -> Bandwidth:
    figure = fastest_configuration(found)
    (value, low, high), row = figure.value_and_interval(), figure.representative
    return Bandwidth(
        hardware_id=row.hardware_id,
        hardware_name=inventory.titles[row.hardware_id],
        tool=tool_label(row),
        is_imported=row.is_imported,
        bytes_per_second=value,
        low=low,
        high=high,
        how=describe_configuration(row),
        series_id=row.series_id,
        flags=row.flags,
    )
