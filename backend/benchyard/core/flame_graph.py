"""Draws the difference of two profiles as a flame graph: an SVG file without scripts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from benchyard.core.repo_outcomes import ProfileDifference

_WIDTH, _MARGIN, _ROW, _HEADING, _LETTER = 1200, 10, 18, 54, 7.3  # In pixels.
_MIN_BOX = 2  # Narrower boxes could not be read, and would only make the picture tall.
_LEGEND = "A box's width is its time in the newer revision. Red functions got slower, blue faster."


@dataclass
class _Frame:
    a: float = 0  # With its callees, as a fraction of A's whole time.
    b: float = 0
    own_growth: float = 0
    callees: dict[str, "_Frame"] = field(default_factory=dict)


def flame_graph(profile: ProfileDifference) -> str:
    root = _Frame()
    for stack in profile.stacks:
        frames = [root]
        for name in stack.frames:
            frames.append(frames[-1].callees.setdefault(name, _Frame()))
        for frame in frames:
            frame.a, frame.b = frame.a + stack.a, frame.b + stack.b
        frames[-1].own_growth += stack.b - stack.a
    placed = list(_place(root, "all", _MARGIN, 0, (_WIDTH - 2 * _MARGIN) / (root.b or 1)))
    height = _HEADING + _ROW * (1 + max((depth for *_, depth in placed), default=0)) + _MARGIN
    largest = max((abs(frame.own_growth) for frame, *_ in placed), default=0) or 1
    boxes = (
        _box(frame, name, left, width, height - _MARGIN - _ROW * (depth + 1), largest)
        for frame, name, left, width, depth in placed
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
        'font-family="monospace" font-size="12">'
        '<rect width="100%" height="100%" fill="#fff"/>'
        f'<text x="{_MARGIN}" y="22" font-size="16">{escape(profile.benchmark)}</text>'
        f'<text x="{_MARGIN}" y="40" fill="#555">{_LEGEND}</text>\n{"".join(boxes)}</svg>\n'
    )


def _place(
    frame: _Frame, name: str, left: float, depth: int, scale: float
) -> Iterator[tuple[_Frame, str, float, float, int]]:
    if frame.b * scale >= _MIN_BOX:
        yield frame, name, left, frame.b * scale, depth
        for callee_name, callee in frame.callees.items():
            yield from _place(callee, callee_name, left, depth + 1, scale)
            left += callee.b * scale


def _box(frame: _Frame, name: str, left: float, width: float, top: float, largest: float) -> str:
    pale = round(235 - 135 * abs(frame.own_growth) / largest)
    red, blue = (235, pale) if frame.own_growth > 0 else (pale, 235)
    room = int((width - 6) / _LETTER)
    label = name if len(name) <= room else f"{name[: room - 1]}…" * (room > 2)
    tip = f"{name}: from {frame.a:.1%} to {frame.b:.1%} of the older revision's time"
    return (
        f'<g><title>{escape(tip)}</title><rect x="{left:.1f}" y="{top}" width="{width:.1f}" '
        f'height="{_ROW - 1}" fill="rgb({red},{pale},{blue})" stroke="#fff" stroke-width="0.5"/>'
        f'<text x="{left + 3:.1f}" y="{top + 13}">{escape(label)}</text></g>\n'
    )
