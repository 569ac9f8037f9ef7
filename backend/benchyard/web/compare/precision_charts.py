from collections.abc import Sequence
from operator import attrgetter

from benchyard.compare.precision_schemas import BASELINE, Gain, PrecisionGains
from benchyard.results.comparing.rows import PRECISION_ORDER, grouped
from benchyard.web.charts import Figure, plain
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import GREY, PRECISION_COLOURS

_BAR_PIXELS, _FRAME_PIXELS = 20, 134


def _place(gain: Gain) -> str:
    return f"{gain.hardware_name} · {gain.backend}"


def _bars(gains: Sequence[Gain], places: Sequence[str]) -> Figure:
    """One precision's bars. They are hatched where it was emulated."""
    spans = [(gain.speedup.ratio, gain.speedup.low, gain.speedup.high) for gain in gains]
    facts = ([g.precision, g.speedup.change(), g.instructions, *g.flags] for g in gains)
    return {
        "type": "bar",
        "orientation": "h",
        "name": gains[0].precision,
        "x": [row_charts.rounded(gain.speedup.ratio) for gain in gains],
        "y": [places.index(_place(gain)) for gain in gains],
        "error_x": row_charts.error_bars(spans),
        "hovertext": [plain(", ".join(filter(None, each))) for each in facts],
        "hoverinfo": "text",
        "marker": {
            "color": PRECISION_COLOURS[gains[0].precision],
            "pattern": {"shape": ["/" * gain.is_emulated for gain in gains]},
        },
    }


def gains_chart(view: PrecisionGains) -> Figure | None:
    """A group of bars for each hardware class and backend, and a line at float32's speed."""
    if not view.gains:
        return None
    places = list(dict.fromkeys(map(_place, view.gains)))
    in_order = sorted(view.gains, key=lambda gain: PRECISION_ORDER.index(gain.precision))
    traces = [_bars(own, places) for own in grouped(in_order, attrgetter("precision"))]
    spans = [(1, None, None), *((g.speedup.ratio, g.speedup.low, g.speedup.high) for g in in_order)]
    limits = row_charts.range_from_zero(spans)
    axis = {"title": {"text": f"Against {BASELINE}"}, "range": limits}
    figure = row_charts.in_rows(traces, places, axis | row_charts.ticks_from_zero(limits[1]))
    at_one = row_charts.line_at_no_change() | {"layer": "above"}
    figure["layout"] |= {
        "showlegend": True,
        "height": _FRAME_PIXELS + _BAR_PIXELS * len(places) * max(2, len(traces)),
        "shapes": [at_one | {"line": {"color": GREY, "width": 1.5, "dash": "dot"}}],
    }
    figure["layout"]["legend"] |= row_charts.LEGEND_ABOVE_LABELS
    return figure
