"""Names the statistic that a result's `value` is, so that every view can say which it shows."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol

from benchyard.core.units import Metric, unit_of

Statistic = Literal["median", "mean", "best", "estimate"]
# These tools print one rate for each kernel and no samples, so there is no median.
_MEAN_RATE_TOOLS = ("fio", "hpl", "jmh", "nccl-tests", "osu")
_STREAM_TOOLS = ("babelstream", "stream")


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
    """For example "Median time" or "Best rate"."""
    adjective = "Estimated" if statistic == "estimate" else statistic.capitalize()
    return f"{adjective} {unit_of(metric).kind}"


def describe_values(shown: Iterable[tuple[Statistic, Metric]]) -> str:
    """Says what a view of many results shows, such as "median rates and median times"."""
    return " and ".join(sorted({f"{value_heading(*each).lower()}s" for each in shown}))
