"""Places the points of histories along a chart's horizontal axis: by time, or by commit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from benchyard.core.git import short_commit
from benchyard.results.chart_points import ChartPoint
from benchyard.web.charts import shortened
from benchyard.web.results.filters import AxisKind, TimeRange

_MIN_MARGIN = timedelta(minutes=1)
_MAX_LABEL = 24
_MAX_TICKS = 12  # More would overlap on a phone.
# Slanted dates would take a third of a phone's width from the plot.
_WITHOUT_COMMITS = {"nticks": 3, "tickangle": 0, "title": {"text": "Results in order, UTC"}}


def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ", "milliseconds")[:23].removesuffix(".000")


class Positions:
    """Where each point lies. Every line runs from left to right in the order of its history.

    If old commits were measured late, a time axis therefore shows the times of the commits.
    """

    def __init__(
        self, lines: Sequence[Sequence[ChartPoint]], time_range: TimeRange, is_even: bool = False
    ) -> None:
        """Each line's points are in the order of history.

        With `is_even`, results without commits are evenly spaced too, as if each were a commit.
        """
        self._range = time_range
        self._points = sorted(point for line in lines for point in line)
        self.has_commits = any(point.commit for point in self._points)
        has_late = any(a.measured_at > b.measured_at for line in lines for a, b in pairwise(line))
        # Commits without a time would crowd together on a time axis.
        self.kind: AxisKind = time_range.axis or ("commit" if has_late else "time")
        if is_even:
            self.kind = "commit"
        elif not self.has_commits:
            self.kind = "time"
        elif has_late and self.kind == "time":
            self.kind = "commit-time"
        self._labels = self._commit_labels() if self.kind == "commit" else {}

    def _time(self, point: ChartPoint) -> datetime:
        return point.measured_at if self.kind == "time" else point.ordered_at

    def _commit_labels(self) -> dict[object, str]:
        """A distinct label for each commit, and for each time without one, in history's order."""
        labels: dict[object, str] = {}
        used = Counter[str]()
        for point in self._points:
            if (slot := _slot(point)) not in labels:
                name = short_commit(point.commit or f"{point.measured_at:%Y-%m-%d %H:%M}")
                label = shortened(name, _MAX_LABEL)
                if not self.has_commits:
                    label = label.replace(" ", "<br>")
                labels[slot] = label + "\u200b" * used[label]  # A space without width.
                used[label] += 1
        return labels

    def of(self, points: Iterable[ChartPoint]) -> list[str]:
        if self.kind == "commit":
            return [self._labels[_slot(point)] for point in points]
        return [time_text(self._time(point)) for point in points]

    def axis(self) -> dict[str, Any]:
        if self.kind == "commit":
            axis = {
                "type": "category",
                "categoryorder": "array",
                "categoryarray": list(self._labels.values()),
                "range": [-0.5, len(self._labels) - 0.5],
                "nticks": _MAX_TICKS,
                "title": {"text": "Commit"},
            }
            return axis if self.has_commits else axis | _WITHOUT_COMMITS
        times = list(map(self._time, self._points))
        first, last = min(times), max(times)
        # By default, Plotly would give a single point an axis of one millisecond.
        margin = (last - first) / 30 or _MIN_MARGIN
        ends = [first - margin, last + margin]
        if self.kind == "time" or self._range.is_by_commit:
            ends = [self._range.since or ends[0], self._range.until or ends[1]]
        title = "UTC" if self.kind == "time" else "Time of the commit, UTC"
        return {"type": "date", "range": list(map(time_text, ends)), "title": {"text": title}}

    def zooming(self) -> dict[str, Any]:
        """What the browser needs to turn a zoom into a range. For commits, that is their times."""
        if self.kind != "commit":
            return {"axis": self.kind}
        times = {_slot(each): f"{each.ordered_at:%Y-%m-%d %H:%M:%S.%f}" for each in self._points}
        return {"axis": self.kind, "times": list(times.values())}


def _slot(point: ChartPoint) -> object:
    return point.commit or point.measured_at
