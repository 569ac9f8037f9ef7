"""Reads what the chart of one series shows: its history, other branches, levels and alerts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from sqlalchemy.orm import Session

from benchyard.alerts.changes import analysis_view, changes_of_series
from benchyard.alerts.schemas import AnalysisView, ChangeView
from benchyard.results.filter import ResultFilter
from benchyard.results.points import ChartPoints, Point, chart_points, latest_points, on_branch
from benchyard.results.series import SeriesView
from benchyard.web.results.filters import TimeRange

MAX_POINTS_CHARTED = 600
_MAX_BRANCH_POINTS = 600  # For all other branches together.
_MAX_CHANGES = 100


@dataclass(frozen=True)
class SeriesHistory:
    series: SeriesView
    drawn: ChartPoints  # Of the default branch.
    branches: dict[str, ChartPoints]
    analysis: AnalysisView
    changes: Sequence[ChangeView]
    # By id, the results at which levels and alerts begin. They may not be drawn.
    anchors: dict[int, Point]

    @cached_property
    def marked(self) -> dict[int, Point]:
        """The anchors that lie within the drawn part of the history."""
        if not (points := self.drawn.points):
            return {}
        first, last = points[0].history_key, points[-1].history_key
        return {p.id: p for p in self.anchors.values() if first <= p.history_key <= last}

    @cached_property
    def lines(self) -> list[list[Point]]:
        """All that needs a position: first on the default branch, and then on each other one."""
        mainline = {point.id: point for point in self.drawn.points} | self.marked
        in_order = sorted(mainline.values(), key=attrgetter("history_key"))
        return [in_order, *(drawn.points for drawn in self.branches.values())]

    @property
    def is_downsampled(self) -> bool:
        return any(drawn.is_downsampled for drawn in (self.drawn, *self.branches.values()))


def read_history(
    session: Session, series: SeriesView, time_range: TimeRange, branches: Sequence[str]
) -> SeriesHistory:
    def read(branch: str | None, limit: int) -> ChartPoints:
        results = on_branch(session, time_range.results_of(series.id, counts=True), branch)
        return chart_points(session, results, limit, time_range.max_read)

    analysis = analysis_view(session, series.id)
    changes = changes_of_series(session, series.id, _MAX_CHANGES)
    ids = {each.first_result_id for each in analysis.levels} | {c.first_result_id for c in changes}
    anchors = latest_points(session, ResultFilter(result_ids=ids, is_mainline=True)) if ids else []
    return SeriesHistory(
        series,
        read(None, MAX_POINTS_CHARTED),
        {name: read(name, _MAX_BRANCH_POINTS // len(branches)) for name in branches},
        analysis,
        changes,
        {point.id: point for point in anchors if point.series_id == series.id},
    )
