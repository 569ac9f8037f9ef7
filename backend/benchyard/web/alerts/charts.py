"""The chart of an alert: a series' history around its step, with the step and its pair marked."""

from sqlalchemy.orm import Session

from benchyard.alerts.schemas import ChangeView
from benchyard.core import change_wording
from benchyard.core.unit_formatting import ByteUnits, axis_scale
from benchyard.core.units import unit_of
from benchyard.results.chart_points import ChartPoint, mainline_points
from benchyard.results.series import series_view
from benchyard.results.surroundings import range_around
from benchyard.web.charts import PALETTE, Figure, Trace, plain, scatter
from benchyard.web.results.charts import Axis, history_chart
from benchyard.web.results.filters import TimeRange
from benchyard.web.results.positions import Positions
from benchyard.web.results.series_history import read_history

RESULTS_ON_EACH_SIDE = 30
_GREEN = PALETTE[2]
_LEFT_OUT = ("Best", "Change point")  # These traces would only distract from the step.


def step_chart(session: Session, change: ChangeView, units: ByteUnits) -> Figure | None:
    """Returns None if the series has no results left to draw."""
    first = next(iter(mainline_points(session, change.series_id, [change.first_result_id])), None)
    moment = first.ordered_at if first else change.first_measured_at
    since, until = range_around(session, change.series_id, moment, RESULTS_ON_EACH_SIDE)
    time_range = TimeRange(since=since, until=until, axis="commit")
    history = read_history(session, series_view(session, change.series_id), time_range, [])
    if not (points := history.lines[0]):
        return None
    # On a time axis, one result from months earlier would squeeze the step into a few pixels.
    positions = Positions(history.lines, TimeRange(), is_even=True)
    figure = history_chart(history, positions, units)
    figure["data"] = [trace for trace in figure["data"] if trace.get("name") not in _LEFT_OUT]
    figure["layout"]["yaxis"]["rangemode"] = "normal"  # From zero, a small step would not show.
    if first and any(point.id == first.id for point in points):
        largest = max(point.value for point in points)
        axis = Axis(positions, change.metric, *axis_scale(change.metric, largest, units))
        is_on_the_right = points[len(points) // 2] <= first
        figure["data"] += [_size_label(axis, change, first, is_on_the_right)]
        figure["data"] += _pair_markers(axis, change, first)
    return figure


def _size_label(axis: Axis, change: ChangeView, first: ChartPoint, is_on_the_right: bool) -> Trace:
    """It stands on the side that has more room, at a height where the line does not cross it."""
    gap, step = "\u2003\u2003", change.step
    return scatter(
        "text",
        x=axis.positions.of([first]),
        y=axis.scaled([step.after if is_on_the_right else (step.before + step.after) / 2]),
        text=[f"{gap}<b>{plain(step.describe(change.metric))}</b>{gap}"],
        textposition="middle left" if is_on_the_right else "middle right",
        hoverinfo="skip",
        showlegend=False,
    )


def _pair_markers(axis: Axis, change: ChangeView, first: ChartPoint) -> list[Trace]:
    """A pair measures a ratio. Its marker is at the old level, changed by that ratio."""
    control, unit = change.control, unit_of(change.metric)
    if not (control and (pair := control.pair) and pair.speedup):
        return []
    found = change_wording.format_change_with_interval(pair.speedup, pair.low, pair.high, unit)
    trace = axis.markers(
        "Paired run",
        [first],
        axis.scaled([unit.sped_up(change.step.before, pair.speedup)]),
        [f"The new software against the old: {found}"],
        color=_GREEN,
        symbol="square-open",
        size=18,
        line={"width": 2.5},
    )
    run_id = control.pair_id or control.bisection_id
    link = f"/pairs/{run_id}" if control.pair_id else f"/runs/{run_id}"
    return [trace | {"customdata": [link]} if run_id else trace]
