"""Drops the stale results, which no longer represent a node or its hardware class."""

from collections.abc import Hashable, Sequence
from operator import attrgetter

from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.problems import PARTLY_COLD, cold_successor
from benchyard.results.comparing.rows import ResultRow

_MEASUREMENT = ("node_id", "device", "problem_key", "backend", "runtime", "threads")


def drop_superseded(
    rows: Sequence[ResultRow], inventory: Inventory, per_class: bool = True
) -> list[ResultRow]:
    """Keep each device's newest result of each problem and configuration, preferring clean ones.

    Several series can hold the same measurement: a STREAM kernel may have run with other sets of
    kernels, and when a node gains threads or memory, `all` and `auto` start new series.
    """
    key_of = attrgetter(*_MEASUREMENT, *["hardware_id"] * per_class)
    newest: dict[Hashable, ResultRow] = {}
    others = []
    for row in drop_partly_cold(aligned(rows, inventory)):
        if row.is_imported or row.missing_reason:
            others.append(row)
        elif (kept := newest.setdefault(key := key_of(row), row)) is not row:
            newest[key] = max(kept, row, key=clean_then_newest)
    return [*newest.values(), *others]


def drop_partly_cold(rows: list[ResultRow]) -> list[ResultRow]:
    """Drop a partly cold result of version 0.1.0 once its device has a cold result."""
    if not any(PARTLY_COLD in text for text in set(map(attrgetter("problem_json"), rows))):
        return rows
    have = {(r.node_id, r.device, r.backend, r.problem_key) for r in rows if not r.missing_reason}

    def is_replaced(row: ResultRow) -> bool:
        if row.is_imported or PARTLY_COLD not in row.problem_json:
            return False
        successor = cold_successor(row.name, row.params_json)
        return (row.node_id, row.device, row.backend, successor) in have

    return [row for row in rows if not is_replaced(row)]


def clean_then_newest(row: ResultRow) -> tuple[bool, int]:
    return not row.is_contended, row.id


def drop_retired(rows: list[ResultRow], inventory: Inventory) -> list[ResultRow]:
    """Keep a retired node's results only in the cases that no other node of its class has."""
    retired = {node.id for node in inventory.nodes.values() if node.duty == "retired"}
    if not retired:
        return rows
    case_of = attrgetter("hardware_id", "problem_key", "backend", "runtime")
    in_service = inventory.nodes.keys() - retired
    covered = {case_of(row) for row in rows if row.node_id in in_service and not row.missing_reason}
    return [row for row in rows if row.node_id not in retired or case_of(row) not in covered]
