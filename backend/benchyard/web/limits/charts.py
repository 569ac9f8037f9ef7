import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from operator import attrgetter
from typing import Any

from benchyard.core.catalogue.stream import STREAM
from benchyard.core.unit_formatting import ByteUnits, axis_scale, format_bytes
from benchyard.core.wording import plural
from benchyard.limits.roofline import Roofline, RooflineCase
from benchyard.limits.scaling import Scaling, ScalingLine
from benchyard.results.comparing.rows import grouped
from benchyard.web import charts
from benchyard.web.charts import Figure, Style, axis_title, hardware_colour, plain, scatter, themed
from benchyard.web.comparing.row_charts import (
    GREY,
    PRECISION_COLOURS,
    error_bars,
    range_from_zero,
    rounded,
    short_labels,
)
from benchyard.web.node_styles import NodeStyles

_MAX_LINES_IN_LEGEND = 12
_MAX_CLASSES_WITH_CACHES = 4
_MAX_TICKS = 9
_ROOM_FOR_LABELS = 1.15
_LABEL_ROWS = 4  # The labels of neighbouring cache marks are staggered over this many rows.
_MEMORY = "memory"
_ROOF_DASHES = ("dot", "solid", "longdash", "dashdot", "dash")


def scaling_chart(
    view: Scaling, units: ByteUnits, styles: NodeStyles | None = None
) -> Figure | None:
    if not (view.lines and view.sweep and view.metric):
        return None
    points = [point for line in view.lines for point in line.points]
    divisor, unit = axis_scale(view.metric, max(point.value for point in points), units)
    label = plain(unit).replace("%", "&#37;")  # A user's unit must not act as a template.
    is_by_size = all(point.footprint_bytes for point in points)
    is_crowded = len(view.lines) > _MAX_LINES_IN_LEGEND
    traces: list[Figure] = []
    looks = charts.line_looks(_line_styles(view.lines, styles))
    names = short_labels([line.label for line in view.lines])
    for line, name, (stroke, marker) in zip(view.lines, names, looks, strict=True):
        trace = scatter(
            "lines" if is_crowded else "lines+markers",
            name=name,
            x=[point.footprint_bytes if is_by_size else point.x for point in line.points],
            y=[rounded(point.value / divisor) for point in line.points],
            customdata=[f"/series/{point.series_id}" for point in line.points],
            hovertext=[" ".join(point.flags) for point in line.points],
            hovertemplate=f"%{{x}}: %{{y:.4~g}} {label} %{{hovertext}}",
            hoverlabel={"namelength": -1},
            line=stroke | {"width": 1.5},
            marker=marker,
        )
        if is_by_size:
            trace["text"] = [format_bytes(point.footprint_bytes, units) for point in line.points]
            trace["hovertemplate"] = f"%{{text}}: %{{y:.4~g}} {label} %{{hovertext}}"
        if not is_crowded:
            trace["error_y"] = error_bars([(p.value, p.low, p.high) for p in line.points], divisor)
        traces.append(trace)
    xs = {x for trace in traces for x in trace["x"]}
    if is_by_size:
        axis = _size_axis(min(xs), max(xs), units)
    else:
        axis = {"title": {"text": plain(view.sweep.parameter)}, **_value_axis(xs, traces)}
    figure = themed(traces, axis_title(view.metric, unit), axis)
    figure["layout"] |= {"showlegend": not is_crowded, "height": 460}
    spans = [(point.value, point.low, point.high) for point in points]
    figure["layout"]["yaxis"]["range"] = range_from_zero(spans, divisor)
    if is_by_size:
        figure["layout"] |= _cache_marks(view, min(xs), max(xs))
        figure["layout"]["yaxis"]["range"][1] *= _ROOM_FOR_LABELS
    return figure


def _line_styles(lines: Sequence[ScalingLine], styles: NodeStyles | None) -> list[Style]:
    """A line has its machine's colour. The lines of a single machine get a colour each."""
    if len(lines) > 1 and len({(line.hardware_id, line.node_id) for line in lines}) == 1:
        return list(map(charts.nth_style, range(len(lines))))
    return [
        styles[line.node_id]
        if styles and line.node_id
        else Style(hardware_colour(line.hardware_id))
        for line in lines
    ]


def _value_axis(xs: set[Any], traces: list[dict[str, Any]]) -> dict[str, Any]:
    if any(isinstance(x, str) for x in xs):
        for trace in traces:
            trace["x"] = [plain(f"{x:g}" if isinstance(x, float) else x) for x in trace["x"]]
        return {"type": "category"}
    is_wide = min(xs) > 0 and max(xs) >= 16 * min(xs)
    ticks = sorted(xs)[:: math.ceil(len(xs) / (2 * _MAX_TICKS))]
    return {"type": "log" if is_wide else "linear", "tickvals": ticks, "tickformat": ",~g"}


def _size_axis(smallest: float, largest: float, units: ByteUnits) -> dict[str, Any]:
    base = 10 if units == "MB" else 4
    powers = range(math.floor(math.log(smallest, base)), math.ceil(math.log(largest, base)) + 1)
    ticks = [base**power for power in powers][:: math.ceil(len(powers) / _MAX_TICKS)]
    return {
        "title": {"text": "Size of the arrays"},
        "type": "log",
        "tickvals": ticks,
        "ticktext": [format_bytes(tick, units) for tick in ticks],
    }


def _cache_labels(lines: Sequence[ScalingLine]) -> dict[int, str]:
    """A label for each cache size of one class. Per-core caches grow with the threads in use."""
    sizes: dict[str, dict[int, int | None]] = defaultdict(dict)  # Each level's, with the threads.
    for line in sorted(lines, key=lambda line: line.threads or 0, reverse=True):
        for level, size in line.caches.items():
            sizes[level][size] = line.threads
    labels: dict[int, str] = {}
    for level, own in sizes.items():
        for size in {min(own), max(own)}:  # Marks for every thread count would hide the lines.
            label = f"{level}, {plural(own[size] or 1, 'thread')}" if len(own) > 1 else level
            labels[size] = f"{labels[size]}; {label}" if size in labels else label
    return labels


def _cache_marks(view: Scaling, smallest: float, largest: float) -> dict[str, list[Figure]]:
    classes = grouped((line for line in view.lines if line.caches), attrgetter("hardware_id"))
    # A mark has its class's colour. Lines for nodes have other colours, so they allow one class.
    if len(classes) > (1 if view.lines[0].node_id else _MAX_CLASSES_WITH_CACHES):
        return {"shapes": [], "annotations": []}
    marks = sorted(
        (size, label, GREY if len(classes) == 1 else hardware_colour(lines[0].hardware_id))
        for lines in classes
        for size, label in _cache_labels(lines).items()
        if smallest / 2 <= size <= largest * 2
    )
    shapes, labels = [], []
    for index, (size, label, colour) in enumerate(marks):
        line = {"color": colour, "width": 1, "dash": "dot"}
        ends = {"x0": size, "x1": size, "yref": "paper", "y0": 0, "y1": 1}
        shapes.append({"type": "line", "layer": "below", "line": line, **ends})
        # Unlike a shape, an annotation takes its position on a log axis as an exponent.
        at = {"x": math.log10(size), "xanchor": "left", "yref": "paper", "y": 1}
        text = {"text": label, "font": {"color": colour, "size": 11}}
        labels.append({"showarrow": False, "yshift": -13 * (index % _LABEL_ROWS), **at, **text})
    return {"shapes": shapes, "annotations": labels}


def _hover_text(case: RooflineCase) -> str:
    share = case.share and f"{case.share:.0%} of its limit"
    lines = case.case, " ".join([case.how, *case.flags]), share, case.note
    return "<br>".join(plain(line) for line in lines if line)


def _colour(precision: str) -> str:
    return PRECISION_COLOURS.get(precision, GREY)


def _roof_of(case: RooflineCase) -> str:
    """STREAM needs no compute roof."""
    return _MEMORY if case.workload == STREAM.name else case.precision


def _legend_entry(name: str, colour: str, symbol: str) -> Figure:
    marker = {"color": colour, "size": 8, "symbol": symbol}
    return scatter("markers", name=plain(name), x=[None], y=[None], marker=marker)


def _case_traces(view: Roofline, right: float, divisor: float, units: ByteUnits) -> list[Figure]:
    """A point has the colour of its roof, and its workload's symbol."""
    plotted = [case for case in view.cases if case.flops_per_second]
    by_workload = grouped(plotted, attrgetter("workload"))
    symbols = dict(zip((own[0].workload for own in by_workload), cycle(charts.SYMBOLS)))
    traces = []
    for own in grouped(plotted, _roof_of):
        roof = _roof_of(own[0])
        shapes = [symbols[case.workload] + "-open" * bool(case.note) for case in own]
        trace = scatter(
            "markers",
            name=f"{plain(roof)} (no roof)",
            legendgroup=roof,
            showlegend=roof not in (_MEMORY, *view.compute),
            # A case that counts no bytes has no intensity, so it is drawn at the right end.
            x=[rounded(case.intensity or right) for case in own],
            y=[rounded((case.flops_per_second or 0) / divisor) for case in own],
            customdata=[f"/series/{case.series_id}?units={units}" for case in own],
            hovertext=list(map(_hover_text, own)),
            hoverinfo="text",
            marker={"color": _colour(roof), "size": 8, "symbol": shapes},
        )
        traces.append(trace)
    for first, *_ in by_workload:
        name = first.workload + ("" if first.intensity else " (bytes not counted)")
        traces.append(_legend_entry(name, GREY, symbols[first.workload]))
    return traces


def roofline_chart(view: Roofline, units: ByteUnits) -> Figure | None:
    if not (view.bandwidth and view.compute):
        return None
    bandwidth, highest = view.bandwidth.value, max(roof.value for roof in view.compute.values())
    divisor, unit = axis_scale("flops", highest, units)
    ridge = highest / bandwidth
    intensities = [ridge, *(case.intensity for case in view.cases if case.intensity)]
    left, right = min(*intensities, ridge / 8) / 2, max(*intensities, ridge * 4) * 2

    def line(name: str, xs: list[float], limit: float, colour: str, dash: str) -> Figure:
        ys = [rounded(min(limit, x * bandwidth) / divisor) for x in xs]
        stroke = {"color": colour, "width": 2, "dash": dash}
        return scatter("lines", name=name, x=xs, y=ys, line=stroke, hoverinfo="skip")

    # Roofs may coincide, as an emulated precision's does with float32's, so their dashes differ.
    traces = [line("Memory roof", [left, ridge], highest, GREY, "dash")] + [
        line(f"{name} roof", [roof.value / bandwidth, right * 2], roof.value, _colour(name), dash)
        | {"legendgroup": name}
        for (name, roof), dash in zip(view.compute.items(), cycle(_ROOF_DASHES))
    ]
    traces += _case_traces(view, right, divisor, units)
    decades = {"type": "log", "dtick": 1, "exponentformat": "none", "showgrid": True}
    span = [math.log10(left), math.log10(right * 1.5)]
    axis = {"title": {"text": "Operations per byte"}, "range": span, **decades}
    figure = themed(traces, axis_title("flops", unit), axis)
    figure["layout"]["yaxis"] |= decades | {"automargin": True}
    figure["layout"]["height"] = 480
    return figure
