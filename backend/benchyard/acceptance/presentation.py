"""Prepares an acceptance for people. The page and the report draw it with the same templates."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from benchyard.core.change_wording import format_change
from benchyard.core.expected_inventory import LABELS
from benchyard.core.unit_formatting import UNKNOWN, format_duration, format_metric
from benchyard.stats.acceptance.schemas import (
    Acceptance,
    CheckedResult,
    JudgedNode,
    RequirementSummary,
    Trend,
)

_BINS = 100
_WIDEST_MARGIN = 0.5  # A larger one is drawn at the edge.
_MARGIN_STEP = 0.05


class Bar(NamedTuple):
    """All sizes are percentages of the chart."""

    x: float
    height: float
    verdict: str
    count: int  # type: ignore[assignment]


class TrendChart(NamedTuple):
    low: float
    high: float
    start_y: float
    lines: list[tuple[str, str]]  # Each line's name, and its points for SVG.


def format_margin(margin: float | None) -> str:
    """A margin or a drift in words: 0.15 is "15% faster"."""
    return format_change(None if margin is None else 1 + margin)


class Presentation:
    format_margin = staticmethod(format_margin)
    inventory_labels = LABELS

    def __init__(self, answer: Acceptance) -> None:
        self.answer = answer

    @staticmethod
    def format_value(requirement: RequirementSummary, value: float | None) -> str:
        return format_metric(requirement.metric, value)

    def expected(self, requirement: RequirementSummary) -> str:
        """A share of a reference is followed by the figure that it comes to."""
        if not requirement.expected:
            return "a right answer"
        if "%" not in requirement.expected or requirement.limit is None:
            return requirement.expected
        return f"{requirement.expected} ({self.format_value(requirement, requirement.limit)})"

    def title(self, result: CheckedResult) -> str:
        title = self.answer.requirements[result.requirement].title
        return title if result.device == "cpu" else f"{title}, {result.device}"

    @staticmethod
    def burn_in_time(node: JudgedNode) -> str:
        seconds = node.burn_in.seconds if node.burn_in else 0
        return format_duration(seconds) if seconds else UNKNOWN

    @property
    def period(self) -> str | None:
        first, last = self.answer.first_measured_at, self.answer.last_measured_at
        moments = dict.fromkeys(f"{each:%Y-%m-%d %H:%M}" for each in (first, last) if each)
        return f"{' to '.join(moments)} UTC" if moments else None

    @cached_property
    def not_passing(self) -> list[JudgedNode]:
        return [node for node in self.answer.nodes if node.verdict != "pass"]

    @cached_property
    def warned(self) -> list[JudgedNode]:
        return [node for node in self.answer.nodes if node.verdict == "pass" and node.warnings]

    @cached_property
    def inventories(self) -> list[tuple[dict[str, str | None], list[JudgedNode]]]:
        """Each distinct inventory with its nodes, the most common first."""
        groups: dict[tuple[str | None, ...], list[JudgedNode]] = defaultdict(list)
        for node in self.answer.nodes:
            groups[tuple(node.inventory.values())].append(node)
        return [(own[0].inventory, own) for own in sorted(groups.values(), key=len, reverse=True)]

    @cached_property
    def _margins(self) -> dict[int, list[tuple[float, str]]]:
        margins: dict[int, list[tuple[float, str]]] = defaultdict(list)
        for node in self.answer.nodes:
            for result in node.results:
                if result.margin is not None:
                    margins[result.requirement].append((result.margin, result.verdict))
        return margins

    @cached_property
    def margin_range(self) -> tuple[float, float]:
        """All requirements share one axis, so that their limits are on one line."""
        margins = [margin for own in self._margins.values() for margin, _ in own]
        low, high = (
            min(_WIDEST_MARGIN, _MARGIN_STEP * math.floor(1 + max(0, extreme) / _MARGIN_STEP))
            for extreme in (-min(margins, default=0), max(margins, default=0))
        )
        return -low, high

    def position(self, margin: float) -> float:
        low, high = self.margin_range
        return 100 * (margin - low) / (high - low)

    def bars(self, requirement_index: int) -> list[Bar]:
        """A histogram of the devices' margins. A single device is still high enough to see."""
        width, limit = 100 / _BINS, self.position(0)
        # The bins start at the limit, so that none lies on both sides of it.
        first, last = math.ceil(-limit / width), math.floor((100 - limit) / width) - 1
        counts = Counter(
            (min(last, max(first, math.floor((self.position(margin) - limit) / width))), verdict)
            for margin, verdict in self._margins.get(requirement_index, ())
        )
        most = max(counts.values(), default=1)
        return [
            Bar(round(limit + step * width, 2), round(30 + 60 * count / most), verdict, count)
            for (step, verdict), count in counts.most_common()
        ]

    @staticmethod
    def trend_chart(trends: Sequence[Trend]) -> TrendChart:
        speeds = [speed for trend in trends for speed in trend.speeds]
        low, high = min(0.9, math.floor(20 * min(speeds)) / 20), math.ceil(20 * max(speeds)) / 20
        high = max(high, 1.05)

        def y_of(speed: float) -> float:
            return round(100 * (high - speed) / (high - low), 1)

        def points(own: list[float]) -> str:
            steps = max(1, len(own) - 1)
            return " ".join(f"{100 * n / steps:.1f},{y_of(each)}" for n, each in enumerate(own))

        return TrendChart(low, high, y_of(1), [(each.name, points(each.speeds)) for each in trends])
