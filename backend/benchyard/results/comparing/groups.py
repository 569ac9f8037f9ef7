"""Lines results up: one row for each problem, one cell for each side. Unlike results never mix."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from statistics import median
from typing import Literal, NamedTuple

from benchyard.core.results import OWN_SOURCE
from benchyard.core.workload import GPU_BACKEND
from benchyard.results.comparing.naming import device_key
from benchyard.results.comparing.rows import Absence, ResultRow, clean_if_any, grouped
from benchyard.stats.verdicts import speedups
from benchyard.stats.verdicts.estimates import Estimate

By = Literal["hardware", "node", "backend", "run"]
SIDE_OF: dict[By, Callable[[ResultRow], str]] = {
    "hardware": lambda reading: f"{reading.hardware_id}{':imported' * reading.is_imported}",
    "node": lambda reading: device_key(reading.node_id, reading.device),
    "backend": attrgetter("backend"),
    "run": lambda reading: str(reading.run_id),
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


class Figure:
    """One node's result, or the median of several. Contended ones count only if all are."""

    def __init__(self, readings: Sequence[ResultRow]) -> None:
        self.readings = readings = clean_if_any(readings) if len(readings) > 1 else readings
        self.level = median([r.level for r in readings]) if len(readings) > 1 else readings[0].level
        self.is_contended = readings[0].is_contended
        self._estimate: Estimate | None = None

    @property
    def estimate(self) -> Estimate:
        """Worked out late, since most figures are only sorted by their level."""
        if self._estimate is None:
            if len(self.readings) > 1:
                self._estimate = speedups.of_results([each.level for each in self.readings])
            else:
                self._estimate = self.readings[0].estimate
        return self._estimate

    @property
    def middle(self) -> ResultRow:
        """The result that stands for them all."""
        return sorted(self.readings, key=attrgetter("value"))[len(self.readings) // 2]

    def bounds(self) -> tuple[float, float | None, float | None]:
        """The value in its metric, and the ends of its 95% interval."""
        first = self.readings[0]
        level = -self.level if first.metric == "seconds" else self.level
        low, high = Estimate(level, self.estimate.variance).interval()
        return math.exp(level) if len(self.readings) > 1 else first.value, low, high


class Match(NamedTuple):
    example: ResultRow
    split_by: tuple[str, ...]
    figures: dict[str, Figure]
    absences: dict[str, Absence]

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
            figures, absences = {}, {}
            for side, own in sides.items():
                usable = [
                    each
                    for each in own
                    if not (each.absence or (is_ranking and each.unfit_to_rank))
                ]
                if usable:
                    figures[side] = fastest(usable)
                else:
                    absences[side] = own[-1].absence or own[-1].unfit_to_rank or "missing"
            matches.append(Match(next(iter(sides.values()))[0], split_by, figures, absences))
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


def way_of(reading: ResultRow) -> Hashable:
    """Results may be pooled only where this is equal."""
    how = reading.threads if reading.source == OWN_SOURCE else reading.params_json
    return reading.problem_key, reading.backend, how


def _device_count(found: Iterable[ResultRow]) -> int:
    places = set(map(attrgetter("node_id", "foreign_node_id", "device"), found))
    return max(1, sum(bool(own or foreign) for own, foreign, _ in places))


def fastest(found: Sequence[ResultRow]) -> Figure:
    """The fastest way that most of the devices ran, so that no single node stands for its class.

    If there is no such way, the ways that the most devices ran compete.
    """
    if len(found) == 1 or len(ways := grouped(found, way_of)) == 1:
        return Figure(found)
    if (devices := _device_count(found)) > 1:
        counts = list(map(_device_count, ways))
        enough = min(max(counts), devices // 2 + 1)
        ways = [own for own, count in zip(ways, counts, strict=True) if count >= enough]
    return max(map(Figure, ways), key=attrgetter("level"))
