"""Each hardware class's memory bandwidth and peak compute rate, for the overview page."""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.results import OWN_SOURCE
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.pooling import fastest_configuration
from benchyard.results.comparing.rows import ResultRow, grouped, prefer_whole
from benchyard.results.comparing.stale import drop_retired, drop_superseded

_PRECISION_OF = {"triad": "float64", "peak": "float32"}


class Headline(NamedTuple):
    """Medians over the class's nodes, in the default runtime's fastest configuration."""

    hardware_id: int
    title: str
    devices: int
    bytes_per_second: float | None  # From float64 triad, beyond the caches.
    flops_per_second: float | None  # From float32 peak.
    flags: list[str]  # The flags of all results behind the two rates.
    few_threads: dict[str, str]  # For "triad" and "peak", the thread count unless it is all.
    series_ids: list[int]  # For each of the two rates, the series of a typical node.


def headlines(session: Session) -> list[Headline]:
    """Summarise every class that has a node in service."""
    inventory = Inventory(session)
    wanted = replace(current_series(session), has_node=True, runtimes=[DEFAULT_RUNTIME])
    wanted = replace(wanted, sources=[OWN_SOURCE])
    wanted = replace(wanted, workloads=["stream", "peak"], names=[*_PRECISION_OF])
    rows = drop_retired(drop_superseded(latest_rows(session, wanted), inventory), inventory)
    rows = [row for row in rows if not (row.is_in_cache or row.is_confined)]
    rows = [row for row in rows if row.precision == _PRECISION_OF[row.name]]
    groups = grouped(rows, attrgetter("hardware_id", "name"))
    found = []
    for class_id in (key for key in inventory.classes if key in inventory.members):
        own = (group for group in groups if group[0].hardware_id == class_id)
        pools = {group[0].name: fastest_configuration(prefer_whole(group)) for group in own}
        rates = {name: pool.value_and_interval()[0] for name, pool in pools.items()}
        used = [row for pool in pools.values() for row in pool.rows]
        headline = Headline(
            hardware_id=class_id,
            title=inventory.class_titles[class_id],
            devices=len(inventory.members[class_id]),
            bytes_per_second=rates.get("triad"),
            flops_per_second=rates.get("peak"),
            flags=sorted({flag for row in used for flag in row.flags}),
            few_threads={
                row.name: row.threads for row in used if _left_threads_idle(row, inventory)
            },
            series_ids=[pool.median_row.series_id for pool in pools.values()],
        )
        found.append(headline)
    return found


def _left_threads_idle(row: ResultRow, inventory: Inventory) -> bool:
    available = inventory.nodes[row.node_id or ""].capacity.get("threads", 0)
    return row.threads.isdecimal() and int(row.threads) < available
