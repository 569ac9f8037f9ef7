"""The history chart of one series."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from benchyard.core.units import ByteUnits, axis_scale
from benchyard.core.workload import Workload
from benchyard.results.series import Point
from benchyard.web.charts import Figure, axis_title, themed

_NARROWEST_MARGIN = timedelta(minutes=1)


def history_chart(workload: Workload, points: Sequence[Point], units: ByteUnits) -> Figure:
    """The best and the median over time. Each point leads to its job."""
    divisor, unit = axis_scale(workload.metric, max(workload.figure(p) or 0 for p in points), units)

    def rates(seconds_of: Callable[[Point], float]) -> list[float]:
        return [float(f"{(workload.figure(p, seconds_of(p)) or 0) / divisor:.6g}") for p in points]

    def trace(name: str, values: list[float]) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [point.measured_at.strftime("%Y-%m-%d %H:%M:%S") for point in points],
            "y": values,
            "customdata": [f"/jobs/{point.job_id}" for point in points],
            "hovertext": [", ".join(point.flags) for point in points],
            "hovertemplate": f"%{{y:.4~g}} {unit}<br>%{{x|%Y-%m-%d %H:%M:%S}}<br>%{{hovertext}}",
            "marker": {"size": 8 if len(points) < 100 else 4},
            "line": {"width": 1.5},
        }

    medians = rates(lambda point: point.seconds.median)
    fastest = rates(lambda point: min(point.process_medians))
    slowest = rates(lambda point: max(point.process_medians))
    highs, lows = (slowest, fastest) if workload.metric == "seconds" else (fastest, slowest)
    spread = {
        "array": [round(high - middle, 4) for high, middle in zip(highs, medians, strict=True)],
        "arrayminus": [round(middle - low, 4) for middle, low in zip(medians, lows, strict=True)],
        "thickness": 1,
        "width": 0,
    }
    traces = [
        trace("Best", rates(lambda point: point.seconds.min)),
        trace("Median, with the range over processes", medians) | {"error_y": spread},
    ]
    # Left alone, Plotly would give a single point an axis of one millisecond.
    first, last = points[0].measured_at, points[-1].measured_at
    margin = max(_NARROWEST_MARGIN, (last - first) / 30)
    span = [moment.strftime("%Y-%m-%d %H:%M:%S") for moment in (first - margin, last + margin)]
    return themed(
        traces,
        axis_title(workload.metric, unit),
        {"type": "date", "range": span, "title": {"text": "UTC"}},
    )
