import math
from collections import Counter
from collections.abc import Callable, Sequence

from benchyard.compare.schemas import Bandwidth, ComparedCase, Comparison, MemoryRanking, Side
from benchyard.core.change_wording import unit_for_words
from benchyard.core.unit_formatting import ByteUnits, axis_scale, format_metric
from benchyard.core.units import Unit, unit_of
from benchyard.results.comparing.schemas import Speedup
from benchyard.web.charts import Figure, axis_title, hardware_colour
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import FASTER, GREY, SLOWER, Mark
from benchyard.web.node_styles import NodeStyles

# The colour scale is transparent in the middle, so that it suits the light and the dark theme.
_DIVERGING = [[0, "rgba(213,94,0,0.6)"], [0.5, "rgba(139,148,158,0.1)"], [1, "rgba(0,114,178,0.6)"]]
_MAX_LABELLED_SIDES = 8
_AGAINST_BASELINE = "Against the baseline"


def _colour(comparison: Comparison, side: Side, styles: NodeStyles) -> str:
    if comparison.by == "node":
        return styles[side.node_ids[0]].colour
    if comparison.by == "hardware" and side.hardware_id:
        return hardware_colour(side.hardware_id)
    return GREY if side.key == comparison.baseline else FASTER


def _with_notes(label: str, notes: Sequence[str]) -> str:
    return f"{label} ({', '.join(notes)})" if notes else label


def _contention(flags: Sequence[str]) -> list[str]:
    return [flag for flag in flags if flag == "contended"]


def _speedup_mark(label: str, speedup: Speedup, unit: Unit, colour: str, link: str = "") -> Mark:
    interval = speedup.interval(unit)
    text = speedup.change(unit) + f" (95% interval: {interval})" * bool(interval)
    return Mark(label, speedup.ratio, speedup.low, speedup.high, text, colour, link)


def overall_chart(comparison: Comparison, styles: NodeStyles) -> Figure | None:
    """Sides that lack most cases are hatched, and come last."""
    marks, unit = [], unit_for_words(comparison.mean_of == "speed")
    for side in comparison.sides:
        if side.speedup:
            coverage = [f"{side.shared_cases} of {comparison.total} cases"] * side.lacks_most_cases
            label = _with_notes(side.label, coverage + side.flags)
            mark = _speedup_mark(label, side.speedup, unit, _colour(comparison, side, styles))
            if side.key == comparison.baseline:
                mark = mark._replace(text="the baseline")
            marks.append(mark._replace(is_hatched=side.lacks_most_cases))
    marks.sort(key=lambda mark: (mark.is_hatched, -mark.value))
    return row_charts.ratio_bars(marks, _AGAINST_BASELINE, unit) if len(marks) > 1 else None


def case_chart(
    comparison: Comparison, row: ComparedCase, units: ByteUnits, styles: NodeStyles
) -> Figure:
    marks = [
        Mark(
            _with_notes(side.label, _contention(cell.flags)),
            *(cell.value, cell.low, cell.high),
            f"{format_metric(row.metric, cell.value, units)}, {cell.how}",
            _colour(comparison, side, styles),
            f"/series/{cell.series_id}?units={units}",
        )
        for side in comparison.sides
        if (cell := row.cells.get(side.key))
    ]
    marks.sort(key=lambda mark: mark.value, reverse=not unit_of(row.metric).lower_is_better)
    divisor, unit = axis_scale(row.metric, max(mark.value for mark in marks), units)
    return row_charts.bars(marks, axis_title(row.metric, unit), divisor)


def speedup_chart(comparison: Comparison, link_of: Callable[[ComparedCase], str]) -> Figure | None:
    """Draw a heat map. With only one side besides the baseline, draw dots with intervals."""
    others = [side for side in comparison.sides if side.key != comparison.baseline]
    compared = [row for row in comparison.items if any(c.speedup for c in row.cells.values())]
    if not compared:
        return None
    unit = unit_for_words(comparison.has_only_speeds)
    if len(others) > 1:
        return _heat_map(compared, others, unit)
    marks = []
    for row in compared:
        if speedup := row.cells[others[0].key].speedup:
            colour = (FASTER if speedup.ratio > 1 else SLOWER) if speedup.is_significant else GREY
            own_unit = unit_of(row.metric)
            marks.append(_speedup_mark(row.case, speedup, own_unit, colour, link_of(row)))
    return row_charts.ratio_dots(marks, _AGAINST_BASELINE, unit)


def _heat_map(compared: list[ComparedCase], sides: list[Side], unit: Unit) -> Figure:
    speedups = [
        [cell.speedup if cell else None for cell in cells]
        for cells in ([row.cells.get(side.key) for side in sides] for row in compared)
    ]
    ratios = [[each.ratio if each else None for each in row] for row in speedups]
    known = [ratio for row in ratios for ratio in row if ratio]
    # The scale ends at the 85th percentile, so that a few extremes do not wash out the rest.
    sizes = sorted(abs(math.log(ratio)) for ratio in known)
    limit = max(math.log(1.25), sizes[len(sizes) * 85 // 100])
    ticks = row_charts.change_ticks(math.exp(-limit), math.exp(limit), unit, " ")
    has_labels = len(sides) <= _MAX_LABELLED_SIDES
    trace = {
        "type": "heatmap",
        "z": [[ratio and round(math.log(ratio), 3) for ratio in row] for row in ratios],
        "text": [
            [each.change(unit_of(case.metric)) if each else "" for each in row]
            for case, row in zip(compared, speedups, strict=True)
        ],
        "texttemplate": "%{text}" if has_labels else "",
        "textfont": {"size": 12},
        "hovertemplate": "%{y}<br>%{x}: %{text}<extra></extra>",
        "hoverongaps": False,
        "showscale": not has_labels,
        "colorscale": _DIVERGING,
        "zmin": -limit,
        "zmax": limit,
        "xgap": 2,
        "ygap": 2,
        "colorbar": {
            "tickvals": [math.log(each) for each in ticks["tickvals"]],
            "ticktext": ticks["ticktext"],
            "thickness": 10,
            "outlinewidth": 0,
        },
    }
    columns = {
        "side": "top",
        "title": {"text": ""},
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "tickvals": list(range(len(sides))),
        "ticktext": row_charts.short_labels([side.label for side in sides], 30),
    }
    figure = row_charts.in_rows([trace], [row.case for row in compared], columns)
    figure["layout"]["height"] += 40
    figure["layout"]["meta"]["width"] = 160 + len(sides) * (
        86 if has_labels else row_charts.COLUMN_PIXELS
    )
    figure["layout"]["margin"]["b"] = 8
    figure["layout"]["yaxis"]["ticks"] = ""
    return figure


def memory_chart(ranking: MemoryRanking, units: ByteUnits) -> Figure:
    counts = Counter(each.hardware_id for each in ranking.entries)

    def label(entry: Bandwidth) -> str:
        names_tool = entry.is_imported or counts[entry.hardware_id] > 1
        return _with_notes(
            entry.hardware_name, [entry.tool] * names_tool + _contention(entry.flags)
        )

    marks = [
        Mark(
            label(each),
            *(each.bytes_per_second, each.low, each.high),
            f"{format_metric('bytes', each.bytes_per_second, units)}, {each.how}",
            hardware_colour(each.hardware_id),
            f"/series/{each.series_id}?units={units}",
            is_hatched=each.is_imported,
        )
        for each in ranking.entries
    ]
    divisor, unit = axis_scale("bytes", marks[0].value, units)
    return row_charts.bars(marks, axis_title("bytes", unit), divisor)
