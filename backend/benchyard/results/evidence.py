"""Merges the results of one commit into one point of evidence.

Retries of a slow commit then neither become the baseline nor pass for several slow commits.
"""

from bisect import insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any, ClassVar

from benchyard.stats.thresholds import MIN_ABRUPT_SLOWDOWN, MIN_BASELINE_POINTS


@dataclass(slots=True)
class Point:
    """One result, or those of one commit in one environment. The columns are those of the first."""

    COLUMNS: ClassVar = (
        *("ordered_at", "measured_at", "id", "value", "commit_id", "environment_id"),
        *("job_id", "run_id", "import_id"),
    )

    ordered_at: datetime
    measured_at: datetime
    id: int
    value: float  # The median of `values`.
    commit_id: int | None
    environment_id: int | None
    job_id: int | None
    run_id: int | None
    import_id: int | None
    result_ids: list[int] = field(init=False)
    values: list[float] = field(init=False)  # Sorted.
    last_measured_at: datetime = field(init=False)

    def __post_init__(self) -> None:
        self.result_ids, self.values = [self.id], [self.value]
        self.last_measured_at = self.measured_at

    def add(self, row: Any) -> None:
        self.result_ids.append(row.id)
        self.last_measured_at = row.measured_at
        insort(self.values, row.value)
        low, high = self.values[(len(self.values) - 1) // 2], self.values[len(self.values) // 2]
        # Counts of 1000 and 1001 must not become 1000.5.
        is_count = low.is_integer() and high.is_integer()
        self.value = low if is_count else (low + high) / 2

    def is_left_by(self, value: float) -> bool:
        """Whether the point has shown its noise, and this value lies clearly outside it."""
        margin = 1 + MIN_ABRUPT_SLOWDOWN
        is_within = self.values[0] / margin <= value <= self.values[-1] * margin
        return len(self.values) >= MIN_BASELINE_POINTS and not is_within


def merge_into_points(rows: Sequence[Any]) -> tuple[list[Point], list[tuple[int, Any]]]:
    """Returns the points, and each rerun with the index of the point before it.

    The rows are in the order of history, and have `Point.COLUMNS` and then `is_repeat`.
    """
    points: list[Point] = []
    reruns: list[tuple[int, Any]] = []
    for results in _by_commit(rows):
        may_merge = len(results) > 1 and not _is_watching_a_node(results, len(points))
        open_points: dict[int | None, Point] = {}
        for row in results:
            if row.is_repeat:
                reruns.append((len(points) - 1, row))
                continue
            point = open_points.get(row.environment_id)
            # A node can change under one commit: by an upgrade, its rollback, or a fault.
            if point and not (
                row.job_id and (point is not points[-1] or point.is_left_by(row.value))
            ):
                point.add(row)
            else:
                points.append(Point(*row[:-1]))
                if may_merge:
                    open_points[row.environment_id] = points[-1]
    return points, reruns


def _by_commit(rows: Sequence[Any]) -> Iterator[list[Any]]:
    """A result without a commit is alone. Unrelated commits may share a place."""
    for _, at_one_place in groupby(rows, key=lambda row: row.ordered_at):
        groups: dict[int, list[Any]] = {}
        for row in at_one_place:
            groups.setdefault(row.commit_id or -row.id, []).append(row)
        yield from groups.values()


def _is_watching_a_node(results: Sequence[Any], points_before: int) -> bool:
    """Whether a node's runs keep one commit, with too few commits before it to be a baseline."""
    runs = sum(bool(row.job_id) and not row.is_repeat for row in results)
    return points_before < MIN_BASELINE_POINTS < runs
