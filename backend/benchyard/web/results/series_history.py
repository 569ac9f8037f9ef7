"""Reads what the chart of one series shows: its history, other branches, levels and alerts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy.orm import Session

from benchyard.alerts.changes import analysis_view, changes_of_series
from benchyard.alerts.schemas import AnalysisView, ChangeView
from benchyard.results.chart_points import ChartPoint, ChartPoints, chart_points, mainline_points
from benchyard.results.points import on_branch
from benchyard.results.series import SeriesView
from benchyard.web.results.filters import TimeRange
from benchyard.web.results.trends import MAX_CHANGES, Trend, trend_of

MAX_POINTS_CHARTED = 600
_MAX_BRANCH_POINTS = 600  # For all other branches together.


@dataclass(frozen=True)
class SeriesHistory:
    series: SeriesView
    drawn: ChartPoints  # Of the default branch.
    branches: dict[str, ChartPoints]
    analysis: AnalysisView
    changes: Sequence[ChangeView]
    # By id, the results at which levels and alerts begin. They may not be drawn.
    anchors: dict[int, ChartPoint]

    @cached_property
    def marked(self) -> dict[int, ChartPoint]:
        """The anchors that lie within the drawn part of the history."""
        if not (points := self.drawn.points):
            return {}
        return {p.id: p for p in self.anchors.values() if points[0] <= p <= points[-1]}

    @cached_property
    def lines(self) -> list[list[ChartPoint]]:
        """All that needs a position: first on the default branch, and then on each other one."""
        mainline = {point.id: point for point in self.drawn.points} | self.marked
        return [sorted(mainline.values()), *(drawn.points for drawn in self.branches.values())]

    @cached_property
    def trend(self) -> Trend | None:
        """None if the chart has no result of the default branch."""
        points = self.drawn.points
        return trend_of(points, self.analysis, self.changes, self.anchors) if points else None


def read_history(
    session: Session, series: SeriesView, time_range: TimeRange, branches: Sequence[str]
) -> SeriesHistory:
    def read(branch: str | None, limit: int) -> ChartPoints:
        results = on_branch(session, time_range.results_of(series.id, counts=True), branch)
        return chart_points(session, results, limit, time_range.max_read)

    analysis = analysis_view(session, series.id)
    changes = changes_of_series(session, series.id, MAX_CHANGES)
    ids = {each.first_result_id for each in analysis.levels} | {c.first_result_id for c in changes}
    return SeriesHistory(
        series,
        read(None, MAX_POINTS_CHARTED),
        {name: read(name, _MAX_BRANCH_POINTS // len(branches)) for name in branches},
        analysis,
        changes,
        {point.id: point for point in mainline_points(session, series.id, ids)},
    )
