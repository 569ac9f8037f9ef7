"""Lines results up in a table, with a row for each problem and a cell for each side."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from benchyard.compare.schemas import Dimension
from benchyard.results.comparing.pooling import Pool, fastest_configuration
from benchyard.results.comparing.rows import MissingReason, ResultRow, grouped

# Where a side has a problem several times, the case is split by as many of these fields as needed.
# A node or a class is not split: its fastest configuration represents it.
_SPLIT_FIELDS: dict[Dimension, tuple[str, ...]] = {
    "backend": ("hardware_id", "threads"),
    "runtime": ("hardware_id", "backend", "threads"),
    "run": ("hardware_id", "backend", "runtime", "threads", "node_id", "device"),
}
RowsBySide = dict[str, list[ResultRow]]


class MatchedCase(NamedTuple):
    example: ResultRow
    split_by: tuple[str, ...]
    pools: dict[str, Pool]  # By side, as are the reasons.
    missing_reasons: dict[str, MissingReason]

    def log_speedups(self, baseline: str) -> list[float]:
        if baseline not in self.pools:
            return []
        reference = self.pools[baseline].log_speed
        return [pool.log_speed - reference for side, pool in self.pools.items() if side != baseline]


def match_cases(sides: RowsBySide, by: Dimension) -> list[MatchedCase]:
    ranks_machines, split_fields = by in ("hardware", "node"), _SPLIT_FIELDS.get(by, ())
    # Two runs may differ in their runtime. Other sides are compared within one runtime.
    shared = ("source", "problem_key", "metric", *["runtime"] * (by not in ("run", "runtime")))
    cases = []
    for problem in _partition(sides, attrgetter(*shared)):
        for split_by, part in _split(problem, by, split_fields, ()):
            pools, reasons = {}, {}
            reason_of = _why_unranked(part) if ranks_machines else attrgetter("missing_reason")
            for side, rows in part.items():
                if usable := [row for row in rows if not reason_of(row)]:
                    pools[side] = fastest_configuration(usable)
                else:
                    reasons[side] = reason_of(rows[-1]) or "missing"
            cases.append(MatchedCase(next(iter(part.values()))[0], split_by, pools, reasons))
    return cases


def _why_unranked(sides: RowsBySide) -> Callable[[ResultRow], MissingReason | None]:
    """A part of a node is never set against a whole node."""
    has_whole = any(not (r.is_partial or r.missing_reason) for rows in sides.values() for r in rows)
    partial: MissingReason | None = "partial" if has_whole else None
    return lambda r: r.missing_reason or r.unrankable_reason or (partial if r.is_partial else None)


def _partition(sides: RowsBySide, key: Callable[[ResultRow], Hashable]) -> Iterable[RowsBySide]:
    parts: dict[Hashable, RowsBySide] = defaultdict(dict)
    for side, rows in sides.items():
        for row in rows:
            parts[key(row)].setdefault(side, []).append(row)
    return parts.values()


def _split(
    sides: RowsBySide, by: Dimension, fields: tuple[str, ...], used: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], RowsBySide]]:
    must_agree = [rows for rows in sides.values() if len(rows) > 1]
    if by == "backend":  # Among CPUs, and among GPUs, nothing but the backend may differ.
        must_agree += grouped(chain(*sides.values()), attrgetter("is_on_gpu"))
    if by == "runtime":
        must_agree.append([row for rows in sides.values() for row in rows])
    for index, field in enumerate(fields if must_agree else ()):
        value = attrgetter(field)
        if any(len(set(map(value, rows))) > 1 for rows in must_agree):
            for part in _partition(sides, value):
                yield from _split(part, by, fields[index + 1 :], (*used, field))
            return
    if by == "runtime":
        yield from _on_same_devices(sides, used)
    else:
        yield used, sides


def _on_same_devices(
    sides: RowsBySide, used: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], RowsBySide]]:
    """Often only some nodes have a runtime. Leave the others out, since nodes differ too."""
    device_of = attrgetter("node_id", "device")
    if shared := set.intersection(*(set(map(device_of, rows)) for rows in sides.values())):
        yield used, {side: [r for r in sides[side] if device_of(r) in shared] for side in sides}
    else:
        yield from (((*used, "node_id"), part) for part in _partition(sides, device_of))
