"""Names the statistic that a result's `value` is, so that every view can say which it shows."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol

from benchyard.core.units import Metric, unit_of

Statistic = Literal["median", "mean", "best", "estimate"]
# These tools print one rate for each kernel and no samples, so there is no median.
_MEAN_RATE_TOOLS = ("fio", "hpl", "jmh", "nccl-tests", "osu")
_STREAM_TOOLS = ("babelstream", "stream")
_PLURALS = {"median": "medians", "mean": "means", "best": "best results", "estimate": "estimates"}


class _Times(Protocol):  # `core.results.Times`, which cannot be imported without a cycle.
    median: float | None
    estimate: float | None


def statistic_of(
    source: str, params: Mapping[str, Any], metric: Metric, seconds: _Times
) -> Statistic:
    """It is the median, except for an imported result whose tool prints another statistic."""
    if unit_of(metric).is_time:
        return "estimate" if seconds.estimate else "median" if seconds.median else "mean"
    if source in _STREAM_TOOLS:
        return "mean" if params.get("rate") == "mean" else "best"
    return "mean" if source in _MEAN_RATE_TOOLS else "median"


def value_heading(statistic: Statistic, metric: Metric) -> str:
    """For example "Median time", "Best rate" or "Median count"."""
    adjective = "Estimated" if statistic == "estimate" else statistic.capitalize()
    unit = unit_of(metric)
    return f"{adjective} {'count' if unit.symbol == 'count' else unit.kind}"


def describe_values(shown: Iterable[tuple[Statistic, Metric]]) -> str:
    """Says what a view of many results shows, such as "median rates and median times".

    Sizes and counts are only "medians", and that word then covers the median speeds too.
    """
    pairs = set(shown)
    bare = {statistic for statistic, metric in pairs if not unit_of(metric).is_speed}
    names = {
        _PLURALS[statistic] if statistic in bare else f"{value_heading(statistic, metric).lower()}s"
        for statistic, metric in pairs
    }
    return " and ".join(sorted(names))
