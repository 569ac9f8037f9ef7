"""The history chart of one series."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from benchyard.core.units import ByteUnits, rate_scale
from benchyard.results.series import Point
from benchyard.web.charts import Figure, rate_figure

_NARROWEST_MARGIN = timedelta(minutes=1)


def history_chart(points: Sequence[Point], units: ByteUnits) -> Figure:
    """The best and the median rate over time. Each point leads to its job."""
    divisor, unit = rate_scale(max(point.bytes_per_second or 0 for point in points), units)

    def rates(seconds_of: Callable[[Point], float]) -> list[float]:
        return [float(f"{(p.bytes or 0) / seconds_of(p) / divisor:.6g}") for p in points]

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
    spread = {
        "array": [round(high - middle, 4) for high, middle in zip(fastest, medians, strict=True)],
        "arrayminus": [
            round(middle - low, 4) for middle, low in zip(medians, slowest, strict=True)
        ],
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
    return rate_figure(traces, unit, {"type": "date", "range": span, "title": {"text": "UTC"}})
