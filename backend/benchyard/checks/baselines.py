"""Chooses the earlier results that a check compares a run with.

A slowdown freezes a series' baseline until it recovers or its alert is closed as expected, so no
number of retries makes it pass. Slowdowns are found by the same rules as alerts, but the check does
not wait for background analysis to store them.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.checks.slowdowns import Slowdown, series_with_backlog, slowdowns, stored_slowdowns
from benchyard.core.units import Metric
from benchyard.results.comparing.queries import histories
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter
from benchyard.results.monitoring import first_measured_at
from benchyard.results.timeline import Timeline
from benchyard.stats.thresholds import CHECK_HISTORY_RUNS, SHORT_HISTORY

# Enough to find a recent slowdown just as analysis would. Analysis has stored the older ones.
_RESULTS_REVIEWED = 256


class Baseline(NamedTuple):
    """A series' history as a baseline. The first three fields are those of `checks.Evidence`."""

    history: Sequence[float]
    change_points: Sequence[int]
    slow_runs: Sequence[float]
    slow_result_ids: Collection[int]
    is_contended: bool  # All of the series' earlier results are contended.
    open_alert_id: int | None  # Closing this alert as expected accepts the present speed.
    accepted_alert_id: int | None  # It accepted a slowdown that began with the checked run.


class _Series(NamedTuple):
    id: int
    metric: Metric
    is_contended: bool
    recent: dict[int, float]  # Log speeds by result id, oldest first.

    @property
    def has_older_results(self) -> bool:
        return len(self.recent) == CHECK_HISTORY_RUNS


def baselines(
    session: Session, run_id: int, current: Mapping[int, Sequence[ResultRow]]
) -> dict[int, Baseline]:
    """The baseline of each of the run's series that has earlier results, by series id."""
    if not current:
        return {}
    began = first_measured_at(session, run_id)
    metrics = {series_id: results[0].metric for series_id, results in current.items()}
    all_series = []
    for is_contended in (False, True):  # Contended results count only where there are no others.
        earlier = ResultFilter(before=began, is_contended=is_contended)
        for series_id, recent in histories(session, metrics, CHECK_HISTORY_RUNS, earlier).items():
            all_series.append(_Series(series_id, metrics.pop(series_id), is_contended, recent))
    stored, behind = stored_slowdowns(session, run_id, began), set()
    if any(series.has_older_results for series in all_series):
        behind = series_with_backlog(session, run_id, began, CHECK_HISTORY_RUNS // 3)

    by_series = {}
    for series in all_series:
        own_ids = [each.id for each in current[series.id]]
        found = slowdowns(stored[series.id], None, series.metric)
        # An open slowdown has frozen the baseline already, whatever has happened since.
        if not (found and found[-1].is_open and found[-1].first_result_id not in own_ids):
            timeline = _timeline(session, series, began, has_backlog=series.id in behind)
            found = slowdowns(stored[series.id], timeline, series.metric)
        by_series[series.id] = _baseline(session, series, found, own_ids)
    return by_series


def _timeline(
    session: Session, series: _Series, began: datetime, has_backlog: bool
) -> Timeline | None:
    """The results to search for slowdowns, if there may be any that analysis has not stored."""
    if has_backlog and series.has_older_results:
        return Timeline(session, series.id, (began, began), series.is_contended)
    from benchyard.stats.changes.review import slowdowns_in  # Imported late: it loads numpy.

    if not slowdowns_in(list(series.recent.values())):
        return None
    return Timeline(session, series.id, (began, began), series.is_contended, _RESULTS_REVIEWED)


def _baseline(
    session: Session, series: _Series, found: Sequence[Slowdown], own_ids: Sequence[int]
) -> Baseline:
    still_open: list[Slowdown] = []
    segment_starts, accepted_alert_id = set(), None
    for slowdown in found:
        if slowdown.recovered_result_id:
            segment_starts |= {slowdown.first_result_id, slowdown.recovered_result_id}
        elif slowdown.is_accepted:  # Accepting a slowdown also accepts the open ones before it.
            segment_starts |= {each.first_result_id for each in (*still_open, slowdown)}
            accepted_alert_id = slowdown.alert_id if slowdown.first_result_id in own_ids else None
            still_open = []
        else:
            still_open.append(slowdown)
            accepted_alert_id = None
    history = series.recent
    if still_open and still_open[0].first_result_id not in own_ids:
        history = _history_before(session, series, still_open[0]) or history
    slow = {key: log_speed for key, log_speed in series.recent.items() if key not in history}
    return Baseline(
        history=list(history.values()),
        change_points=[at for at, result_id in enumerate(history) if result_id in segment_starts],
        slow_runs=list(slow.values()),
        slow_result_ids=slow.keys(),
        is_contended=series.is_contended,
        open_alert_id=still_open[-1].alert_id if still_open else None,
        accepted_alert_id=accepted_alert_id,
    )


def _history_before(session: Session, series: _Series, slowdown: Slowdown) -> dict[int, float]:
    first_id = slowdown.first_result_id
    earlier = dict(takewhile(lambda item: item[0] != first_id, series.recent.items()))
    is_enough = len(earlier) >= SHORT_HISTORY or not series.has_older_results
    if is_enough and first_id in series.recent:
        return earlier
    metrics, wanted = {series.id: series.metric}, ResultFilter(is_contended=series.is_contended)
    before = slowdown.first_measured_at, first_id
    return histories(session, metrics, CHECK_HISTORY_RUNS, wanted, before)[series.id]
