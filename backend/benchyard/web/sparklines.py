"""Draws a few values as a small inline SVG, which needs no script and no style sheet."""

from collections.abc import Sequence

from markupsafe import Markup

from benchyard.core.unit_formatting import ByteUnits, format_pair
from benchyard.core.units import Metric, unit_of
from benchyard.web.charts import PALETTE

_WIDTH, _HEIGHT, _PADDING = 96, 24, 3
# The height stands for at least this share of the largest value, so 1% of noise looks flat.
_MIN_SPAN = 0.2
_STEP_COLOUR = PALETTE[5]  # A red that is visible on both a light and a dark page.


def sparkline(
    values: Sequence[float], metric: Metric, units: ByteUnits = "MB", step: int | None = None
) -> Markup:
    """A line through the values, oldest first, in the colour of the text around it.

    `step` is the index of the first value after a change; a dashed line marks it.
    Without any values, the result is empty.
    """
    if not values:
        return Markup()
    gap = (_WIDTH - 2 * _PADDING) / max(1, len(values) - 1)
    xs = [_WIDTH - _PADDING - gap * age for age in reversed(range(len(values)))]
    ys = _heights(values)
    points = " ".join(f"{x:.0f},{y:.3g}" for x, y in zip(xs, ys, strict=True))
    shapes = (
        f'<polyline points="{points}" fill="none" stroke="currentColor" stroke-width="1.3"'
        f' stroke-linejoin="round"/><circle cx="{xs[-1]:.0f}" cy="{ys[-1]:.3g}" r="2"'
        ' fill="currentColor"/>'
    )
    if step:
        shapes += (
            f'<path d="M{xs[step] - gap / 2:.0f} 0v{_HEIGHT}" stroke="{_STEP_COLOUR}"'
            ' stroke-width="1.5" stroke-dasharray="3 2"/>'
        )
    svg = Markup(
        '<svg class="sparkline" role="img" width="{0}" height="{1}" viewBox="0 0 {0} {1}"'
        ' style="vertical-align:middle"><title>{2}</title>{3}</svg>'
    )
    return svg.format(_WIDTH, _HEIGHT, _description(values, metric, units), Markup(shapes))


def _heights(values: Sequence[float]) -> list[float]:
    """The distance of each value from the top edge. The values' range is centred."""
    low, high = min(values), max(values)
    span = max(high - low, _MIN_SPAN * high) or 1
    middle = low + (high - low) / 2
    return [round(_HEIGHT / 2 - (v - middle) / span * (_HEIGHT - 2 * _PADDING), 1) for v in values]


def _description(values: Sequence[float], metric: Metric, units: ByteUnits) -> str:
    first, last = format_pair(metric, values[0], values[-1], units)
    if len(values) == 1:
        return f"One result: {last}"
    return f"{len(values)} results, from {first} to {last}; {unit_of(metric).better} is better"
