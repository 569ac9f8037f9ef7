"""How a result's speed changed over a burn-in."""

from collections.abc import Mapping, Sequence
from statistics import median

from benchyard.core.catalogue import shown_workload
from benchyard.core.units import unit_of
from benchyard.stats.acceptance.evidence import Figure, of_latest_run
from benchyard.stats.acceptance.schemas import Trend

_NOTABLE_LOSS = 0.05
_TREND_POINTS, _WORST_TRENDS = 24, 3


def speeds_in_order(figures: Sequence[Figure]) -> list[float]:
    """Of the latest run, without the contended measurements unless few others are left."""
    own = of_latest_run(figures)
    clean = [figure for figure in own if "contended" not in figure.flags]
    exponent = unit_of(shown_workload(own[0].setting.workload).metric).speed_exponent
    return [each.median**exponent for each in (clean if len(clean) >= 3 else own) if each.median]


def drift_of(speeds: Sequence[float]) -> float | None:
    third = len(speeds) // 3
    return median(speeds[-third:]) / median(speeds[:third]) - 1 if third else None


def has_slowed(speeds: Sequence[float]) -> bool:
    """The loss is large, and three quarters of the last third lie below as many of the first."""
    if (third := len(speeds) // 3) < 2 or (drift_of(speeds) or 0) > -_NOTABLE_LOSS:
        return False
    first, last = sorted(speeds[:third]), sorted(speeds[-third:], reverse=True)
    return last[third // 4] < first[third // 4]


def trends(by_device: Mapping[str, Sequence[float]]) -> list[Trend]:
    """The devices that lost the most speed, after the median of all if there are more."""
    usable = {name: speeds for name, speeds in by_device.items() if len(speeds) >= 3}
    if not usable:
        return []
    points = min(_TREND_POINTS, max(map(len, usable.values())))
    curves = {name: _resampled(speeds, points) for name, speeds in usable.items()}
    worst = sorted(usable, key=lambda name: drift_of(usable[name]) or 0)[:_WORST_TRENDS]
    found = [Trend(name, curves[name]) for name in worst]
    if len(usable) > _WORST_TRENDS:
        middle = [median(each) for each in zip(*curves.values(), strict=True)]
        found.insert(0, Trend("median of all", middle))
    return found


def _resampled(speeds: Sequence[float], points: int) -> list[float]:
    count, start = len(speeds), median(speeds[: len(speeds) // 3])
    edges = [step * count // points for step in range(points + 1)]
    spans = (speeds[edges[n] : max(edges[n + 1], edges[n] + 1)] for n in range(points))
    return [round(median(span) / start, 4) for span in spans]
