"""Sums up a history for the opening sentence of its page: its level, and when that last changed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.alerts.changes import analysis_view
from benchyard.alerts.schemas import AnalysisView
from benchyard.core.triage import Step
from benchyard.results.chart_points import ChartPoint, mainline_points


class Trend(NamedTuple):
    """How a history stands at the last point of a chart."""

    last: ChartPoint
    is_pending: bool = False  # The latest results are not analysed yet.
    level: float | None = None  # The median since the last change. None if no level is known.
    step: Step | None = None  # The last change.
    start: ChartPoint | None = None  # The first result after the last change.
    is_step_shown: bool = False  # False if the last change is older than the chart's range.


def trend_of(
    points: Sequence[ChartPoint], analysis: AnalysisView, anchors: Mapping[int, ChartPoint]
) -> Trend:
    """`points` are the chart's, and `anchors` has by id the first result of each later level."""
    last = next((p for p in reversed(points) if _is_on_line(p)), points[-1])
    trend = Trend(last, analysis.status == "pending")
    for level in analysis.levels:
        start = anchors.get(level.first_result_id)
        if not level.step:
            trend = trend._replace(level=level.value)
        elif start and start <= points[-1]:
            trend = trend._replace(
                level=level.value, step=level.step, start=start, is_step_shown=points[0] <= start
            )
    return trend


def read_trend(session: Session, series_id: int, points: Sequence[ChartPoint]) -> Trend:
    """For a chart that draws no levels. The `points` must be those of the default branch."""
    analysis = analysis_view(session, series_id)
    ids = [level.first_result_id for level in analysis.levels if level.step]
    anchors = {point.id: point for point in mainline_points(session, series_id, ids)}
    return trend_of(points, analysis, anchors)


def _is_on_line(point: ChartPoint) -> bool:
    return not point.is_repeat and "contended" not in point.flags
