"""Sums up a history for the opening sentence of its page: its level, and when that last changed."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.alerts.changes import analysis_view, changes_of_series
from benchyard.alerts.schemas import AnalysisView, ChangeView
from benchyard.core.triage import Step
from benchyard.core.unit_formatting import ByteUnits, axis_scale, format_metric
from benchyard.core.units import Metric, unit_of
from benchyard.results.chart_points import ChartPoint, mainline_points
from benchyard.stats.robust import successive_sigma

MAX_CHANGES = 100
_MARGIN_OF_MEDIAN = 2.5  # A median's 95% margin is this many times sigma / sqrt(count).
_APART_SIGMAS, _APART_SHARE = 5, 0.05  # A result that is this far from its level is pointed out.


class Trend(NamedTuple):
    """How a history stands at the last point of a chart."""

    last: ChartPoint
    is_pending: bool = False  # The latest results are not analysed yet.
    level: float | None = None  # The median since the last change. None if no level is known.
    step: Step | None = None  # The last change, even if it is only suspected.
    start: ChartPoint | None = None  # The first result after the last change.
    change: ChangeView | None = None  # An alert's record of the last change.
    is_step_shown: bool = False  # False if the last change is older than the chart's range.
    values: Sequence[float] = ()  # Those on the chart's line since the last change.
    noise: float = 0  # The standard deviation of one result.

    @property
    def is_suspected(self) -> bool:
        return bool(self.change and self.change.verdict == "suspected")

    @property
    def is_last_apart(self) -> bool:
        """Whether the level alone would hide the last result, as after a sudden improvement."""
        if self.level is None:
            return False
        limit = max(_APART_SIGMAS * self.noise, _APART_SHARE * self.level)
        return abs(self.last.value - self.level) > limit

    def qualifier(self, metric: Metric) -> str:
        """The word before the level. It is empty for a count that never varies."""
        equal = self.values.count(self.level)
        if (unit_of(metric).is_speed and self.level) or 2 * equal <= len(self.values):
            return "about"
        return "" if equal == len(self.values) else "usually"

    def format_level(self, metric: Metric, units: ByteUnits) -> str:
        """The level, rounded to the first digit of its margin of error."""
        level = self.level
        if level and self.noise and self.qualifier(metric) == "about":
            divisor, _ = axis_scale(metric, level, units)
            margin = min(level, _MARGIN_OF_MEDIAN * self.noise / math.sqrt(len(self.values) or 1))
            level = round(level / divisor, -math.floor(math.log10(margin / divisor))) * divisor
        return format_metric(metric, level, units)


def trend_of(
    points: Sequence[ChartPoint],
    analysis: AnalysisView,
    changes: Sequence[ChangeView],
    anchors: Mapping[int, ChartPoint],
) -> Trend:
    """`points` are the chart's. `anchors` has by id the first result after each step and change."""
    line = [point for point in points if _is_on_line(point)] or points[-1:]
    first_level = analysis.levels[0].value if analysis.levels else None
    trend = Trend(line[-1], analysis.status == "pending", first_level)
    # A new slowdown has an alert at once, but it begins a level only when it is confirmed.
    steps = {each.first_result_id: (each.step.after, each.step) for each in changes}
    steps |= {
        each.first_result_id: (each.value, each.step) for each in analysis.levels if each.step
    }
    starts = [anchors[each] for each in steps if each in anchors and anchors[each] <= points[-1]]
    if start := max(starts, default=None):
        level, step = steps[start.id]
        change = next((each for each in changes if each.first_result_id == start.id), None)
        if change and change.recovered_at and change.recovered_at <= trend.last.measured_at:
            level = step.before
        trend = trend._replace(
            level=level, step=step, start=start, change=change, is_step_shown=points[0] <= start
        )
    values = [point.value for point in line if not start or start <= point]
    # A step is one difference among many, so it barely moves this estimate.
    noise = successive_sigma([values if len(values) > 3 else [point.value for point in line]])
    return trend._replace(values=values, noise=noise)


def read_trend(session: Session, series_id: int, points: Sequence[ChartPoint]) -> Trend:
    """For a chart that draws no levels or alerts. The `points` must be the default branch's.

    To save queries, it leaves out the alerts' records of the steps that begin a level.
    """
    analysis = analysis_view(session, series_id)
    ids = [level.first_result_id for level in analysis.levels if level.step]
    changes = changes_of_series(session, series_id, MAX_CHANGES, not_starting_at=ids)
    ids += [change.first_result_id for change in changes]
    anchors = {point.id: point for point in mainline_points(session, series_id, ids)}
    return trend_of(points, analysis, changes, anchors)


def _is_on_line(point: ChartPoint) -> bool:
    return not point.is_repeat and "contended" not in point.flags
