"""Lines results up in a table, with a row for each problem and a cell for each side."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from benchyard.core.workload import GPU_BACKEND
from benchyard.results.comparing.inventory import device_key
from benchyard.results.comparing.pooling import Pool, fastest_configuration
from benchyard.results.comparing.rows import MissingReason, ResultRow, grouped
from benchyard.stats.estimates import Estimate

By = Literal["hardware", "node", "backend", "run"]

SIDE_OF: dict[By, Callable[[ResultRow], str]] = {
    "hardware": lambda row: f"{row.hardware_id}{':imported' * row.is_imported}",
    "node": lambda row: device_key(row.node_id, row.device),
    "backend": attrgetter("backend"),
    "run": lambda row: str(row.run_id),
}

# Where a side has a problem several times, these tell its rows apart, as far as is needed. A node
# or a class is not split: it is represented by its fastest way of doing the work.
_SPLITS: dict[By, tuple[str, ...]] = {
    "hardware": (),
    "node": (),
    "backend": ("hardware_id", "threads"),
    "run": ("hardware_id", "backend", "threads", "node_id", "device"),
}

Sides = dict[str, list[ResultRow]]


class Match(NamedTuple):
    example: ResultRow
    split_by: tuple[str, ...]
    figures: dict[str, Pool]
    missing_reasons: dict[str, MissingReason]

    def speedup(self, side: str, baseline: str) -> Estimate | None:
        if side in self.figures and baseline in self.figures:
            return self.figures[side].estimate.minus(self.figures[baseline].estimate)
        return None

    def gaps(self, baseline: str) -> list[float]:
        """In level, of every other side that can be compared."""
        if baseline not in self.figures:
            return []
        level = self.figures[baseline].level
        return [own.level - level for side, own in self.figures.items() if side != baseline]


def match(found: Iterable[ResultRow], by: By) -> list[Match]:
    is_ranking = not _SPLITS[by]
    matches = []
    for problem in grouped(found, attrgetter("source", "problem_key", "metric")):
        for split_by, sides in _split(problem, by, _SPLITS[by], ()):
            figures, missing_reasons = {}, {}
            for side, own in sides.items():
                usable = [
                    each
                    for each in own
                    if not (each.missing_reason or (is_ranking and each.unrankable_reason))
                ]
                if usable:
                    figures[side] = fastest_configuration(usable)
                else:
                    missing_reasons[side] = (
                        own[-1].missing_reason or own[-1].unrankable_reason or "missing"
                    )
            matches.append(Match(next(iter(sides.values()))[0], split_by, figures, missing_reasons))
    return matches


def _split(
    found: list[ResultRow], by: By, fields: tuple[str, ...], used: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Sides]]:
    sides: Sides = defaultdict(list)
    side_of = SIDE_OF[by]
    for each in found:
        sides[side_of(each)].append(each)
    must_agree = list(sides.values()) if len(sides) < len(found) else []
    if by == "backend":  # Between CPU backends, nothing but the backend may differ.
        must_agree.append([each for each in found if each.backend != GPU_BACKEND])
    for index, field in enumerate(fields if must_agree else ()):
        value = attrgetter(field)
        if any(len(set(map(value, own))) > 1 for own in must_agree):
            for part in grouped(found, value):
                yield from _split(part, by, fields[index + 1 :], (*used, field))
            return
    yield used, sides
