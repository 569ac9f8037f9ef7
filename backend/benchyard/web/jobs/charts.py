"""The charts of a run and of a job."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from statistics import quantiles
from typing import Any, NamedTuple

from benchyard.compare.numa import SlowNumaNode
from benchyard.core.catalogue import shown_workload
from benchyard.core.job_results import JobResult
from benchyard.core.unit_formatting import ByteUnits, axis_scale
from benchyard.core.workload import Workload
from benchyard.jobs.schemas import JobView
from benchyard.results.comparing.rows import grouped
from benchyard.web.charts import SYMBOLS, Figure, axis_title, plain, row_layout, scatter, themed
from benchyard.web.comparing.row_charts import LEGEND_ABOVE_LABELS, SLOWER
from benchyard.web.jobs.labels import job_labels
from benchyard.web.node_styles import NodeStyles

_ROW_PIXELS, _FRAME_PIXELS = 24, 84
_MAX_ROWS_ON_SCREEN = 20
_MAX_OUTLIERS_DRAWN = 20  # On each side, for each process.
_BOX_FIELDS = ("y", "lowerfence", "q1", "median", "q3", "upperfence")


class RunChart(NamedTuple):
    workload: Workload
    shared: str  # What its jobs have in common, and its labels leave out.
    figure: Figure


class _Mark(NamedTuple):
    row: str
    job: JobView
    result: JobResult
    value: float


def run_charts(
    jobs: Sequence[JobView], slow: Sequence[SlowNumaNode], units: ByteUnits, styles: NodeStyles
) -> list[RunChart]:
    """Returns a chart for each workload. Each bar or dot links to its series."""
    succeeded = (job for job in jobs if job.state == "succeeded")
    charted = [job for job in succeeded if not all(result.is_excluded for result in job.results)]
    slow_jobs = {each.slow.job.id: each for each in slow}
    charts = []
    for own in grouped(charted, attrgetter("workload")):
        workload = shown_workload(own[0].workload)
        shared, labels = job_labels(own)
        figure = _results_chart(workload, own, labels, slow_jobs, units, styles)
        charts.append(RunChart(workload, shared, figure))
    # A single bar adds nothing to the table, so it is drawn only if there is no larger chart.
    return [c for c in charts if sum(len(trace["x"]) for trace in c.figure["data"]) > 1] or charts


def _results_chart(
    workload: Workload,
    jobs: Sequence[JobView],
    labels: Sequence[str],
    slow_jobs: Mapping[int, SlowNumaNode],
    units: ByteUnits,
    styles: NodeStyles,
) -> Figure:
    """A bar for each row; where jobs have several results each, a dot for each result."""
    labels = [
        f"{label} ({slow_jobs[job.id].change})" if job.id in slow_jobs else label
        for job, label in zip(jobs, labels, strict=True)
    ]
    marks = [
        _Mark(label if len(jobs) > 1 else result.name, job, result, workload.value_of(result) or 0)
        for job, label in zip(jobs, labels, strict=True)
        for result in job.results
        if not result.is_excluded
    ]
    divisor, unit = axis_scale(workload.metric, max(mark.value for mark in marks), units)

    def trace(own: Sequence[_Mark]) -> dict[str, Any]:
        return {
            "x": [float(f"{mark.value / divisor:.6g}") for mark in own],
            "y": [plain(mark.row) for mark in own],
            "customdata": [f"/series/{mark.result.series_id}?units={units}" for mark in own],
            "hovertext": [" ".join([mark.result.name, *mark.result.flags]) for mark in own],
            "hovertemplate": f"%{{y}}<br>%{{hovertext}}: %{{x:.4~g}} {unit}<extra></extra>",
        }

    rows = list(dict.fromkeys(mark.row for mark in marks))
    if is_bars := len(rows) == len(marks):
        colours = [styles[mark.job.node_id].colour for mark in marks]
        style = {"texttemplate": "%{x:.3~r}", "textposition": "outside", "cliponaxis": False}
        bars = {"type": "bar", "orientation": "h", "marker": {"color": colours}}
        traces = [trace(marks) | bars | style]
    else:
        traces = [
            trace([mark for mark in marks if mark.result.name == name])
            | {"type": "scatter", "mode": "markers", "name": name}
            | {"marker": {"size": 9, "symbol": SYMBOLS[index % len(SYMBOLS)]}}
            for index, name in enumerate(dict.fromkeys(mark.result.name for mark in marks))
        ]
    x_axis = {"title": {"text": axis_title(workload.metric, unit)}, "rangemode": "tozero"}
    figure = _horizontal_chart(traces, x_axis, rows, has_legend=not is_bars)
    slow_rows = {rows.index(mark.row) for mark in marks if mark.job.id in slow_jobs}
    figure["layout"]["shapes"] = [_warning_band(row) for row in sorted(slow_rows)]
    return figure


def _warning_band(row: int) -> dict[str, Any]:
    box = {"xref": "paper", "x0": 0, "x1": 1, "y0": row - 0.5, "y1": row + 0.5}
    look = {"fillcolor": SLOWER, "opacity": 0.25, "line": {"width": 0}, "layer": "below"}
    return {"type": "rect", **box, **look}


def _horizontal_chart(
    traces: list[dict[str, Any]], x_axis: dict[str, Any], rows: list[str], has_legend: bool
) -> Figure:
    figure = themed(traces, "", x_axis | {"showgrid": True})
    layout = figure["layout"]
    layout |= {
        "height": _FRAME_PIXELS + _ROW_PIXELS * (len(rows) + has_legend),
        "showlegend": has_legend,
        "margin": {"l": 8, "r": 44, "t": 28, "b": 40},
        **row_layout(rows),
    }
    layout["yaxis"] |= {"type": "category", "categoryarray": list(map(plain, rows))}
    layout["legend"] |= LEGEND_ABOVE_LABELS
    if len(rows) > _MAX_ROWS_ON_SCREEN:  # The axis would be off the screen at the bottom.
        layout["xaxis"]["side"] = "top"
        layout["margin"]["b"] = 8
    return figure


def sample_charts(job: JobView, styles: NodeStyles) -> list[tuple[str, Figure]]:
    """For each result, a box for each process: they show whether processes agree."""
    return [
        (result.name, _boxes(result, styles[job.node_id].colour))
        for result in job.results
        if result.valid and result.samples and not result.is_pruned
    ]


def _boxes(result: JobResult, colour: str) -> Figure:
    """The quartiles are computed here, so that the page does not grow with the samples."""
    divisor, unit = axis_scale("seconds", result.seconds.median or 1, "MB")
    box: dict[str, list[Any]] = defaultdict(list)
    far: dict[str, list[Any]] = {"x": [], "y": []}
    for number, process in enumerate(result.samples or [], 1):
        times = sorted(float(f"{seconds / divisor:.6g}") for seconds in process.seconds)
        low, middle, high = quantiles(times, method="inclusive") if len(times) > 1 else times * 3
        reach = 1.5 * (high - low)
        near = [time for time in times if low - reach <= time <= high + reach]
        row = f"process {number}"
        values = (row, near[0], low, middle, high, near[-1])
        for field, value in zip(_BOX_FIELDS, values, strict=True):
            box[field].append(value)
        outliers = [time for time in times if time < near[0]][:_MAX_OUTLIERS_DRAWN]
        outliers += [time for time in times if time > near[-1]][-_MAX_OUTLIERS_DRAWN:]
        far["x"] += outliers
        far["y"] += [row] * len(outliers)
    line = {"color": colour, "width": 1.5}
    traces = [
        {"type": "box", "orientation": "h", "name": "", "line": line, **box},
        scatter("markers", name="outlier", marker={"color": colour, "size": 4}, **far),
    ]
    x_axis = {"title": {"text": axis_title("seconds", unit)}}
    return _horizontal_chart(traces, x_axis, box["y"], has_legend=False)


def loss_chart(job: JobView, styles: NodeStyles) -> Figure | None:
    traces = [
        scatter("lines+markers", name="Mean loss", x0=1, y=curve)
        | {"line": {"color": styles[job.node_id].colour}}
        for result in job.results
        if (curve := result.curve)
    ]
    x_axis = {"title": {"text": "Epoch"}}
    return themed(traces, "Loss (lower is better)", x_axis) if traces else None
