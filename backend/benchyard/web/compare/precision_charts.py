from benchyard.compare.precision_schemas import BASELINE, Gain, PrecisionGains
from benchyard.core.wording import format_ratio
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import GREY, PRECISION_COLOURS, Mark


def _mark(gain: Gain, place: str) -> Mark:
    speedup = gain.speedup
    text = ", ".join(filter(None, [format_ratio(speedup.ratio), gain.instructions, *gain.flags]))
    return Mark(
        f"{gain.precision} · {place}".removesuffix(" · "),
        *(speedup.ratio, speedup.low, speedup.high),
        text,
        PRECISION_COLOURS[gain.precision],
        is_hatched=gain.is_emulated,
    )


def gains_chart(view: PrecisionGains) -> Figure | None:
    """A bar for each gain, and a line at float32's speed. Emulated precisions are hatched."""
    if not (gains := view.gains):
        return None
    has_classes = len({gain.hardware_id for gain in gains}) > 1
    has_backends = len({gain.backend for gain in gains}) > 1
    marks = [
        _mark(g, " · ".join([g.hardware_name] * has_classes + [g.backend] * has_backends))
        for g in gains
    ]
    figure = row_charts.horizontal_bars(marks, f"Times as fast as {BASELINE}")
    axis = figure["layout"]["xaxis"]
    axis |= {"ticksuffix": "×", "range": [0, max(1.1, axis["range"][1])]}
    at_one = {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1}
    figure["layout"]["shapes"] = [at_one | {"line": {"color": GREY, "width": 1.5, "dash": "dot"}}]
    return figure
