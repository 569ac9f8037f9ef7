"""Leaves out the results that no longer speak for a node or its class."""

from collections.abc import Hashable, Sequence
from operator import attrgetter

from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.problems import PARTLY_COLD, cold_successor
from benchyard.results.comparing.rows import ResultRow

_SAME_MEASUREMENT = ("node_id", "device", "problem_key", "backend", "threads")


def current(
    found: Sequence[ResultRow], inventory: Inventory, in_each_class: bool = True
) -> list[ResultRow]:
    """Each device's newest result of each problem, backend and thread count; a clean one if any.

    Several series can hold the same measurement: STREAM's kernels may have run in other company,
    and when a node gains threads or memory, `all` and `auto` start new series.
    """
    key_of = attrgetter(*_SAME_MEASUREMENT, *["hardware_id"] * in_each_class)
    newest: dict[Hashable, ResultRow] = {}
    others = []
    for each in without_replaced(aligned(found, inventory)):
        if each.is_imported or each.missing_reason:
            others.append(each)
        elif (kept := newest.setdefault(key := key_of(each), each)) is not each:
            newest[key] = max(kept, each, key=clean_then_newest)
    return [*newest.values(), *others]


def without_replaced(found: list[ResultRow]) -> list[ResultRow]:
    """A device's partly cold results from version 0.1.0 end once it has a cold result."""
    if not any(PARTLY_COLD in each.problem_json for each in found):
        return found
    measured = {
        (r.node_id, r.device, r.backend, r.problem_key) for r in found if not r.missing_reason
    }

    def is_replaced(row: ResultRow) -> bool:
        successor = cold_successor(row.name, row.backend, row.params_json)
        return (row.node_id, row.device, row.backend, successor) in measured

    return [
        r for r in found if r.is_imported or PARTLY_COLD not in r.problem_json or not is_replaced(r)
    ]


def clean_then_newest(row: ResultRow) -> tuple[bool, int]:
    return not row.is_contended, row.id


def in_service(found: list[ResultRow], inventory: Inventory) -> list[ResultRow]:
    """A retired node speaks for its class only in the cases that no node in service has."""
    retired = {node.id for node in inventory.nodes.values() if node.duty == "retired"}
    if not retired:
        return found
    covered = {
        (each.hardware_id, each.problem_key, each.backend)
        for each in found
        if each.node_id and each.node_id not in retired and not each.missing_reason
    }
    return [
        each
        for each in found
        if each.node_id not in retired
        or (each.hardware_id, each.problem_key, each.backend) not in covered
    ]
