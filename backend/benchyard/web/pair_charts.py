"""The charts of a pair: how a result's interval narrowed, and all results' intervals."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchyard.core.change_wording import format_change_with_interval, unit_for_words
from benchyard.core.units import Unit, unit_of
from benchyard.stats.verdicts.pair_report import PairSpeedup, ResultVerdict
from benchyard.web.charts import PALETTE, Figure, scatter, themed
from benchyard.web.comparing.row_charts import change_ticks, distinct_rows

_BLUE, _GREEN = PALETTE[0], PALETTE[2]
_AXIS_TITLE = "B compared with A"
_ROW_HEIGHT = 26
_MAX_CHARTS = 12


class PairCharts(NamedTuple):
    overview: Figure | None  # Only if there are several results.
    details: list[tuple[ResultVerdict, Figure | None]]  # How each result's interval narrowed.


def charted_results(results: Sequence[ResultVerdict], is_finished: bool) -> list[ResultVerdict]:
    """The results that get a chart of their own."""
    # A running suite has only one chart, since the browser may be on the machine that measures.
    if len(results) > 1 and not is_finished:
        return []
    return sorted(results, key=lambda result: result.verdict == "no difference")[:_MAX_CHARTS]


def pair_charts(
    results: Sequence[ResultVerdict],
    charted: Sequence[ResultVerdict],
    narrowing: Sequence[Sequence[PairSpeedup]],
    threshold: float,
) -> PairCharts:
    """`narrowing` has the intervals of each result in `charted`. `threshold` is in percent."""
    return PairCharts(
        intervals_chart(results, threshold) if len(results) > 1 else None,
        [
            (result, narrowing_chart(intervals, threshold, unit) if intervals else None)
            for result, intervals in zip(charted, narrowing, strict=True)
            for unit in [unit_of(result.metric)]
        ],
    )


def narrowing_chart(intervals: Sequence[PairSpeedup], threshold: float, unit: Unit) -> Figure:
    """`intervals` has one entry for each round so far. `threshold` is in percent."""
    rounds = list(range(1, len(intervals) + 1))
    trace = scatter(
        "lines+markers",
        name="Estimate after each round, with its 99% interval",
        x=rounds,
        y=[each.ratio for each in intervals],
        error_y=_error_bars(intervals),
        line={"width": 1, "color": _BLUE},
        hovertext=[format_change_with_interval(x.ratio, x.low, x.high, unit) for x in intervals],
        hovertemplate="After round %{x}: %{hovertext}<extra></extra>",
    )
    x_axis: dict[str, Any] = {"title": {"text": "Round"}, "range": [0.5, max(len(rounds), 4) + 0.5]}
    figure = themed(
        [trace], _AXIS_TITLE, x_axis | {"dtick": 1 + len(rounds) // 12, "fixedrange": True}
    )
    # The first intervals are so wide that they would flatten the rest, so they run off the chart.
    shown = [*intervals[3:], *(each for each in intervals[2:3] if len(intervals) == 3)]
    y_axis = _change_axis([*shown, *map(_without_interval, intervals)], threshold, unit)
    figure["layout"]["yaxis"] |= y_axis | {"rangemode": "normal"}
    figure["layout"] |= {"height": 300, "shapes": _threshold_band(threshold, "y", "x")}
    return figure


def intervals_chart(results: Sequence[ResultVerdict], threshold: float) -> Figure:
    speedups = [result.speedup for result in results]
    trace = scatter(
        "markers",
        name="Estimate, with its 99% interval",
        x=[each.ratio for each in speedups],
        y=list(range(len(results))),
        error_x=_error_bars(speedups),
        marker={"color": _BLUE},
        hovertext=[result.change_with_interval() for result in results],
        hoverinfo="text",
    )
    shown = [r.speedup if len(r.rounds) > 3 else _without_interval(r.speedup) for r in results]
    unit = unit_for_words(all(unit_of(result.metric).is_speed for result in results))
    x_axis = {"title": {"text": _AXIS_TITLE}, "tickangle": 0} | _change_axis(shown, threshold, unit)
    figure = themed([trace], "", x_axis)
    figure["layout"] |= distinct_rows([result.title for result in results])
    figure["layout"]["yaxis"]["fixedrange"] = True
    figure["layout"] |= {"height": 124 + _ROW_HEIGHT * len(results)}
    figure["layout"]["shapes"] = _threshold_band(threshold, "x", "y")
    return figure


def _without_interval(speedup: PairSpeedup) -> PairSpeedup:
    return PairSpeedup(ratio=speedup.ratio, low=None, high=None)


def _error_bars(speedups: Sequence[PairSpeedup]) -> dict[str, Any]:
    # A bar that ends far outside the chart is shortened, since a browser cannot draw it.
    above = [min((each.high or each.ratio) - each.ratio, 10 * each.ratio) for each in speedups]
    below = [each.ratio - (each.low or each.ratio) for each in speedups]
    return {"array": above, "arrayminus": below, "color": _BLUE, "thickness": 1.5, "width": 3}


def _change_axis(speedups: Sequence[PairSpeedup], threshold: float, unit: Unit) -> dict[str, Any]:
    """A log axis that holds the band and these intervals, up to a factor of two each way."""
    band = 1 + threshold / 100
    low = min(1 / band, *(max(each.low or each.ratio, each.ratio / 2) for each in speedups))
    high = max(band, *(min(each.high or each.ratio, each.ratio * 2) for each in speedups))
    room = (high / low) ** (1 / 12)
    low, high = low / room, high * room
    limits = [math.log10(low), math.log10(high)]
    return {"type": "log", "range": limits, "fixedrange": True, **change_ticks(low, high, unit)}


def _threshold_band(threshold: float, axis: str, across: str) -> list[dict[str, Any]]:
    band = 1 + threshold / 100
    whole = {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1, "layer": "below"}
    area = {"fillcolor": _GREEN, "opacity": 0.18, "line": {"width": 0}, "showlegend": True}
    area |= {"name": f"No difference: within {threshold:g}%"}
    return [
        {"type": "rect", f"{axis}0": 1 / band, f"{axis}1": band, **whole, **area},
        {"type": "line", f"{axis}0": 1, f"{axis}1": 1, **whole}
        | {"line": {"color": _GREEN, "width": 1}},
    ]
