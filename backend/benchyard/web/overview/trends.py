"""Chooses the main series for the overview, and reads their recent values."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.compare.headlines import Headline
from benchyard.core.results import OWN_SOURCE
from benchyard.db.paging import Window
from benchyard.results.comparing.latest import current_series
from benchyard.results.monitoring import series_title
from benchyard.results.recent_values import recent_values
from benchyard.results.series import SeriesView, list_series

_MAX_TRENDS, _MAX_OF_HARDWARE = 9, 6
_CANDIDATES = Window(limit=40)


class Trend(NamedTuple):
    series: SeriesView
    values: list[float]  # The oldest first.

    @property
    def title(self) -> str:
        return series_title(self.series)

    @property
    def median(self) -> float:
        return median(self.values)


def main_trends(session: Session, headlines: Sequence[Headline]) -> list[Trend]:
    """The bandwidth and the peak of a typical node of each class, then the newest benchmarks.

    A series with only one result has no trend. Of the others, each benchmark appears once.
    """
    current = current_series(session)
    ids = [each for headline in headlines for each in headline.series_ids][:_MAX_OF_HARDWARE]
    typical = list_series(session, replace(current, series_ids=ids), Window()).items if ids else []
    typical.sort(key=lambda series: ids.index(series.id))
    newest = list_series(session, current, _CANDIDATES).items
    recent = recent_values(session, [series.id for series in (*typical, *newest)])
    trends: list[Trend] = []
    for series in (*typical, *newest):
        alike = (each for each in trends if _benchmark(each.series) == _benchmark(series))
        is_repeat = any(each.series.id == series.id or series.id not in ids for each in alike)
        if len(values := recent[series.id].values) > 1 and not is_repeat:
            trends.append(Trend(series, values))
    return trends[:_MAX_TRENDS]


def _benchmark(series: SeriesView) -> tuple[str, str]:
    """The kernels of one of Benchyard's own workloads count as one benchmark."""
    return series.workload, "" if series.source == OWN_SOURCE else series.name
