"""Names the statistic that a result's `value` is, so that every view can say which it shows."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol

from benchyard.core.units import Metric

Statistic = Literal["median", "mean", "best", "estimate"]
# These tools print one rate for each kernel, and no samples to take a median of.
_STREAM_TOOLS = ("babelstream", "stream")


class _Times(Protocol):
    @property
    def median(self) -> float | None: ...

    @property
    def estimate(self) -> float | None: ...


def statistic_of(
    source: str, params: Mapping[str, Any], metric: Metric, seconds: _Times
) -> Statistic:
    """The median, except for an imported result whose tool prints another statistic."""
    if metric == "seconds":
        return "estimate" if seconds.estimate else "median" if seconds.median else "mean"
    if source in _STREAM_TOOLS:
        return "mean" if params.get("rate") == "mean" else "best"
    return "median"


def figure_heading(statistic: Statistic, metric: Metric) -> str:
    """For example "Median time" or "Best rate"."""
    adjective = "Estimated" if statistic == "estimate" else statistic.capitalize()
    return f"{adjective} {'time' if metric == 'seconds' else 'rate'}"


def describe_figures(figures: Iterable[tuple[Statistic, Metric]]) -> str:
    """For a view of many results, such as "median rates and median times"."""
    return " and ".join(sorted({f"{figure_heading(*each).lower()}s" for each in figures}))
