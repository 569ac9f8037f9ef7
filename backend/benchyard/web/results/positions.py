"""Places the points of histories along a chart's horizontal axis: by time, or by commit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from operator import attrgetter
from typing import Any, Literal

from benchyard.core.git import short_commit
from benchyard.results.points import Point
from benchyard.web.charts import shortened
from benchyard.web.results.filters import TimeRange

AxisKind = Literal["time", "commit"]

_MIN_MARGIN = timedelta(minutes=1)
_MAX_LABEL = 24
_MAX_TICKS = 24
_in_history = attrgetter("history_key")


def time_text(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S.%f")[:-3].removesuffix(".000")


class Positions:
    """Where each point lies. Every line runs from left to right in the order of its history.

    `kind` is the axis that the user chose, if any. `next_measured_at` says for each line when its
    history was first measured beyond the end of the range.
    """

    def __init__(
        self,
        lines: Sequence[Iterable[Point]],
        time_range: TimeRange,
        kind: AxisKind | None,
        next_measured_at: Sequence[datetime | None] = (),
    ) -> None:
        self._range = time_range
        self._points: dict[int, Point] = {}
        self._times: dict[int, datetime] = {}
        for line, bound in zip_longest(lines, next_measured_at):
            self._place_in_time(line, bound)
        points = self._points.values()
        self.has_commits = any(point.commit for point in points)
        self.has_late = any(self._times[point.id] != point.measured_at for point in points)
        # Commits without a time would crowd together on a time axis. A zoom keeps to that axis.
        prefers_commits = self.has_late and not (time_range.since or time_range.until)
        wanted = kind or ("commit" if prefers_commits else "time")
        self.kind: AxisKind = wanted if self.has_commits else "time"
        self._labels = self._commit_labels() if self.kind == "commit" else {}

    def _place_in_time(self, line: Iterable[Point], bound: datetime | None) -> None:
        """A point lies at its measurement, or at its commit if a later one was measured first."""
        for point in sorted(line, key=_in_history, reverse=True):
            is_late = bound is not None and point.measured_at > bound
            bound = min(point.ordered_at, bound) if bound and is_late else point.measured_at
            self._points.setdefault(point.id, point)
            self._times.setdefault(point.id, bound)

    def _commit_labels(self) -> dict[object, str]:
        """A distinct label for each commit, and for each time without one, in history's order."""
        labels: dict[object, str] = {}
        used = Counter[str]()
        for point in sorted(self._points.values(), key=_in_history):
            if (slot := _slot(point)) not in labels:
                name = short_commit(point.commit or f"{point.measured_at:%Y-%m-%d %H:%M}")
                label = shortened(name, _MAX_LABEL)
                labels[slot] = label + "\u200b" * used[label]  # A space without width.
                used[label] += 1
        return labels

    def of(self, points: Iterable[Point]) -> list[str]:
        if self.kind == "commit":
            return [self._labels[_slot(point)] for point in points]
        return [time_text(self._times[point.id]) for point in points]

    def axis(self) -> dict[str, Any]:
        if self.kind == "commit":
            return {
                "type": "category",
                "categoryorder": "array",
                "categoryarray": list(self._labels.values()),
                "range": [-0.5, len(self._labels) - 0.5],
                "nticks": _MAX_TICKS,
                "title": {"text": "Commit"},
            }
        first, last = min(self._times.values()), max(self._times.values())
        # By default, Plotly would give a single point an axis of one millisecond.
        margin = (last - first) / 30 or _MIN_MARGIN
        ends = [self._range.since or first - margin, self._range.until or last + margin]
        return {"type": "date", "range": list(map(time_text, ends)), "title": {"text": "UTC"}}

    def zooming(self, is_downsampled: bool) -> dict[str, Any]:
        """Tells charts.js what to do after a zoom. On an axis of commits it needs their times."""
        if self.kind == "time":
            return {"zoom": "reload" if is_downsampled else "keep"}
        if not is_downsampled:
            return {}
        times = {_slot(point): self._times[point.id] for point in self._points.values()}
        return {"zoom": "reload", "times": [time_text(times[slot]) for slot in self._labels]}


def _slot(point: Point) -> object:
    return point.commit or point.measured_at
