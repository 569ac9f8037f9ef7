from benchyard.core.units import ByteUnits, axis_scale
from benchyard.pairs.service import PairResult
from benchyard.stats.verdicts.pairs import abba_order
from benchyard.web.charts import Figure, axis_title, scatter, themed
from benchyard.web.comparing import row_charts


def pair_chart(result: PairResult, units: ByteUnits) -> Figure:
    """Plot the jobs in the order in which they ran, which shows any drift."""
    divisor, unit = axis_scale(result.metric, max(map(max, result.rounds)), units)
    order = abba_order(len(result.rounds))
    traces = [
        scatter(
            "lines+markers",
            name=name,
            x=[job for job, each in enumerate(order, 1) if each == side],
            y=[row_charts.rounded(both[side] / divisor) for both in result.rounds],
            hovertemplate=f"%{{y:.4~g}} {unit}",
            line={"width": 1},
            marker={"symbol": symbol},
        )
        for side, (name, symbol) in enumerate([("A", "circle"), ("B", "square")])
    ]
    figure = themed(
        traces, axis_title(result.metric, unit), {"title": {"text": "Job, in order of running"}}
    )
    figure["layout"]["height"] = 280
    return figure
