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
_AXIS_FACTORS = (1.1, 1.25, 1.5, 2, 3)  # The axis ends at one of these, on each side of the limit.


class Bar(NamedTuple):
    """All sizes are percentages of the chart."""

    x: float
    height: float
    verdict: str
    count: int  # type: ignore[assignment]
    beyond: int  # -1 or 1 if its devices lie beyond the left or the right end of the axis, else 0.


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

    @staticmethod
    def burn_in_slowdown(node: JudgedNode) -> str:
        """The most that any result slowed down over the burn-in."""
        drift = node.burn_in.drift if node.burn_in else None
        return "none" if drift is not None and drift >= 0 else format_margin(drift)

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
    def axis_factor(self) -> float:
        """All requirements share one logarithmic axis, which has the limit in its middle."""
        speeds = [1 + margin for own in self._margins.values() for margin, _ in own]
        wide_enough = (f for f in _AXIS_FACTORS if all(1 / f <= each <= f for each in speeds))
        return next(wide_enough, _AXIS_FACTORS[-1])

    def bars(self, requirement_index: int) -> list[Bar]:
        """A histogram of the devices' margins. A single device is still high enough to see."""
        margins = self._margins.get(requirement_index, ())
        counts = Counter((*self._bin_of(1 + margin), verdict) for margin, verdict in margins)
        most = max(counts.values(), default=1)
        return [
            Bar(100 * step / _BINS, round(30 + 60 * count / most), verdict, count, beyond)
            for (step, beyond, verdict), count in counts.most_common()
        ]

    def _bin_of(self, speed: float) -> tuple[int, int]:
        """A bin starts at the limit, so that none lies on both sides of it."""
        if speed < 1 / self.axis_factor:
            return 0, -1
        if speed > self.axis_factor:
            return _BINS, 1
        step = _BINS // 2 + math.floor(_BINS / 2 * math.log(speed, self.axis_factor))
        return min(_BINS - 1, max(0, step)), 0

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
