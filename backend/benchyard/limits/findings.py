"""Says in a sentence or two where a sweep stops scaling, and what limits a device's cases."""

import math
from collections import Counter
from itertools import pairwise
from statistics import median

from benchyard.core.change_wording import format_change
from benchyard.core.unit_formatting import ByteUnits, format_bytes, format_metric
from benchyard.core.units import Metric, unit_of
from benchyard.core.wording import plural
from benchyard.limits.roofline import Roofline
from benchyard.limits.scaling import Scaling, ScalingLine, ScalingPoint

_PLATEAU = math.log(1.1)  # A point within this of the best one has stopped gaining.
_CACHE_DROP = math.log(1.25)  # A smaller drop between two sizes may be noise.
_CACHE_REACH = 2  # A drop begins before the arrays fill a cache, and ends well after that.
_LIMITS = {"memory": "memory bandwidth", "compute": "compute"}


def format_x(x: float | str) -> str:
    return x if isinstance(x, str) else f"{x:,.12g}"


def describe_scaling(view: Scaling, units: ByteUnits = "MB") -> str:
    """Describes the line that reaches the best value. Empty if there is no line."""
    if not (view.lines and view.sweep and view.metric):
        return ""
    # How memory scales matters more than how a cache does, although the cache is faster.
    lines = [line for line in view.lines if not _stays_in_cache(line)] or view.lines
    curves = (_Curve(line, view.sweep.parameter, view.metric, units) for line in lines)
    curve = max(curves, key=lambda each: each.log_speed(each.best))
    points = curve.line.points
    if all(point.footprint_bytes for point in points):
        finding = curve.by_size()
    elif view.sweep.parameter == "numa" or any(isinstance(point.x, str) for point in points):
        finding = curve.by_choice()
    else:
        finding = curve.by_number()
    sentence = f"On {curve.line.label}, {view.name} {finding}"
    if len(lines) > 1:
        which = " that go beyond the caches" * (len(lines) < len(view.lines))
        sentence += f" This is the best of the {len(lines)} lines{which}."
    return sentence


def _stays_in_cache(line: ScalingLine) -> bool:
    return all("in-cache" in point.flags for point in line.points)


class _Curve:
    """Each `by_` method completes a sentence whose subject is the result's name."""

    def __init__(self, line: ScalingLine, parameter: str, metric: Metric, units: ByteUnits) -> None:
        self.line, self._parameter, self._unit, self._units = (
            line,
            parameter,
            unit_of(metric),
            units,
        )
        self.best = max(line.points, key=self.log_speed)
        self._worst = min(line.points, key=self.log_speed)

    def log_speed(self, point: ScalingPoint) -> float:
        return self._unit.log_speed(point.value)

    def _gain(self, point: ScalingPoint, other: ScalingPoint) -> float:
        return self.log_speed(point) - self.log_speed(other)

    def _change(self, point: ScalingPoint, other: ScalingPoint) -> str:
        return format_change(math.exp(self._gain(point, other)), self._unit)

    def _value(self, point: ScalingPoint) -> str:
        return format_metric(self._unit.metric, point.value, self._units)

    def _at(self, point: ScalingPoint) -> str:
        return f"{self._parameter}={format_x(point.x)}"

    def _size(self, size: int | None) -> str:
        return format_bytes(size, self._units)

    def by_choice(self) -> str:
        best, worst = self.best, self._worst
        if self._gain(best, worst) < _PLATEAU:
            return f"hardly depends on {self._parameter}: it stays near {self._value(best)}."
        return (
            f"is {'fastest' if self._unit.is_speed else 'best'} at {self._at(best)}, with "
            f"{self._value(best)}. That is {self._change(best, worst)} than at {self._at(worst)}."
        )

    def by_number(self) -> str:
        first, *_, last = points = self.line.points
        knee = next(point for point in points if self._gain(self.best, point) < _PLATEAU)
        if knee is first:
            return self.by_choice()
        reached = f"{self._value(knee)}, which is {self._change(knee, first)} than at"
        reached += f" {self._at(first)}."
        if knee is last:
            return f"is still gaining at {self._at(last)}, the largest value. It reaches {reached}"
        finding = f"stops scaling at {self._at(knee)}. There it reaches {reached}"
        if self._gain(knee, last) > _PLATEAU:
            finding += f" At {self._at(last)} it is {self._change(last, knee)} again."
        return finding

    def by_size(self) -> str:
        points = self.line.points
        before, after = max(pairwise(points), key=lambda two: self._gain(*two))
        ending = f"At the largest size, {self._size(points[-1].footprint_bytes)}, it reaches"
        ending += f" {self._value(points[-1])}."
        if self._gain(before, after) < _CACHE_DROP:
            return f"does not fall out of a cache at these sizes. {ending}"
        small, large = before.footprint_bytes or 1, after.footprint_bytes or 1
        caches = [
            f"{level if level.endswith('cache') else f'{level} cache'} ({self._size(size)})"
            for level, size in self.line.caches.items()
            if small / _CACHE_REACH <= size <= large * _CACHE_REACH
        ]
        what = f"falls out of the {caches[-1]}" if caches else "drops most"
        return (
            f"{what} between {self._size(small)} and {self._size(large)} of data, where it "
            f"becomes {self._change(after, before)}. {ending}"
        )


def describe_roofline(view: Roofline) -> str:
    if not view.device:
        return "No node has results yet."
    name = view.devices[view.device]
    name = name if view.numa is None else f"NUMA node {view.numa} of {name}"
    shares = {case.series_id: case.share for case in view.cases if case.share}
    if not view.cases:
        return f"There is no case to place under the roofs of {name} yet."
    if not shares:
        return f"No case of {name} has a known limit yet. The table says why."
    (most, count), *others = Counter(case.bound for case in view.cases if case.bound).most_common()
    total = len(view.cases)
    counted = f"{count:,} of {total:,} cases" if total > 1 else "the only case"
    sentence = f"On {name}, {_LIMITS[most]} limits {counted}"
    sentence += "".join(f", and {_LIMITS[other]} limits {count:,}" for other, count in others) + "."
    if len(shares) == 1:
        sentence += f" It reaches {max(shares.values()):.0%} of its limit."
    else:
        furthest = min(view.cases, key=lambda case: case.share or math.inf)
        sentence += (
            f" The median case reaches {median(shares.values()):.0%} of its limit. The furthest "
            f"from it is {furthest.case} on {furthest.how}, at {furthest.share:.0%}."
        )
    if unknown := total - len(shares):
        sentence += f" No limit is known for {plural(unknown, 'case')}."
    return sentence
