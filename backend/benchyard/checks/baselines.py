"""Chooses the earlier results that a check compares a run with. They are the default branch's.

On the default branch, a slowdown freezes a series' baseline until it recovers or its alert is
closed as expected, so no number of retries makes it pass. Slowdowns are found by the same rules as
alerts, but the check does not wait for background analysis to store them.

Another branch inherits all that happened up to its merge base, and answers only for the rest.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.checks.slowdowns import Slowdown, series_with_backlog, slowdowns, stored_slowdowns
from benchyard.core.moments import EARLIEST
from benchyard.core.units import Metric, unit_of
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing.ancestry import Position
from benchyard.results.comparing.histories import RecentHistory, histories
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.timeline import Timeline
from benchyard.stats.thresholds import CHECK_HISTORY_RUNS, SHORT_HISTORY
from benchyard.stats.verdicts.merge_base import first_agreeing_index

# Enough to find a recent slowdown just as analysis would. Analysis has stored the older ones.
_RESULTS_REVIEWED = 256
_FLAT_SHARE = 0.75  # Of the threshold.
Current = Mapping[int, Sequence[ResultRow]]  # The checked run's results, by series id.


class Baseline(NamedTuple):
    """A series' history as a baseline."""

    is_contended: bool  # All of the series' earlier results are contended.
    points: RecentHistory  # Those of `history`.
    # These three are the fields of `checks.Evidence`.
    history: Sequence[float]
    change_points: Sequence[int]
    slow_runs: Sequence[float] = ()
    slow_result_ids: Collection[int] = ()
    open_alert_id: int | None = None  # Closing this alert as expected accepts the present speed.
    accepted_alert_id: int | None = None  # It accepted a slowdown that began with the checked run.

    @property
    def commit_id(self) -> int | None:
        return self.points.last_commit_id

    @property
    def result_ids(self) -> list[int]:
        """The first result of each point that the run is compared with."""
        return list(self.points.log_speeds)[max(self.change_points, default=0) :]


class _Series(NamedTuple):
    id: int
    metric: Metric
    is_contended: bool
    recent: RecentHistory


def _read(session: Session, current: Current, before: datetime) -> list[_Series]:
    """Contended results count only where there are no others."""
    lacking, found = {key: results[0].metric for key, results in current.items()}, []
    for is_contended in (False, True):
        for key, recent in histories(session, lacking, before, is_contended).items():
            found.append(_Series(key, lacking.pop(key), is_contended, recent))
    return found


def of_branch(
    session: Session, current: Current, before: datetime, threshold: float
) -> dict[int, Baseline]:
    """For a run off the default branch: the baseline of each series that has one, by its id."""
    by_series = {}
    for series in _read(session, current, before):
        history = list(series.recent.log_speeds.values())
        first = first_agreeing_index(history, threshold)
        change_points = [first] if first else []
        by_series[series.id] = Baseline(series.is_contended, series.recent, history, change_points)
    return by_series


def of_default_branch(
    session: Session, current: Current, run: Run, position: Position, threshold: float
) -> dict[int, Baseline]:
    """For a run on the default branch: the baseline of each series that has one, by its id."""
    if not (all_series := _read(session, current, position.first_place)):
        return {}
    stored, behind = stored_slowdowns(session, run, position), set()
    if any(series.recent.has_older_results for series in all_series):
        behind = series_with_backlog(session, run.id, position.first_place, CHECK_HISTORY_RUNS // 3)

    by_series = {}
    for series in all_series:
        if series.id in stored:
            found = slowdowns(stored[series.id], None, series.metric)
            # An open slowdown has frozen the baseline already, whatever has happened since.
            is_settled = found[-1].is_open and found[-1].place[0] < position.first_place
        else:
            found = []
            is_settled = series.id not in behind and _is_flat(series, current[series.id], threshold)
        if not is_settled:
            timeline = _timeline(session, series, position.first_place, series.id in behind)
            found = slowdowns(stored[series.id], timeline, series.metric) if timeline else found
        by_series[series.id] = _baseline(session, series, found, position.first_place)
    return by_series


def _is_flat(series: _Series, results: Sequence[ResultRow], threshold: float) -> bool:
    """Whether the run and its history lie so close together that no slowdown among them matters."""
    speeds = [*series.recent.log_speeds.values(), *(row.log_speed for row in results)]
    return unit_of(series.metric).is_speed and max(speeds) - min(speeds) < _FLAT_SHARE * threshold


def _timeline(
    session: Session, series: _Series, before: datetime, has_backlog: bool
) -> Timeline | None:
    """The results to search for slowdowns, if there may be any that analysis has not stored."""
    if has_backlog and series.recent.has_older_results:
        return Timeline(session, series.id, (before, EARLIEST), series.is_contended)
    from benchyard.stats.changes.review import slowdowns_in  # Imported late: it loads numpy.

    if not slowdowns_in(list(series.recent.log_speeds.values()), unit_of(series.metric)):
        return None
    limit = _RESULTS_REVIEWED + len(series.recent.point_ids)
    return Timeline(session, series.id, (before, EARLIEST), series.is_contended, limit)


def _baseline(
    session: Session, series: _Series, found: Sequence[Slowdown], own_place: datetime
) -> Baseline:
    recent = series.recent
    if not found:
        return Baseline(series.is_contended, recent, [*recent.log_speeds.values()], ())
    still_open: list[Slowdown] = []
    segment_starts, accepted_alert_id = set(), None
    for slowdown in found:
        if slowdown.recovered_result_id:
            segment_starts |= {slowdown.first_result_id, slowdown.recovered_result_id}
        elif slowdown.is_accepted:  # Accepting a slowdown also accepts the open ones before it.
            segment_starts |= {each.first_result_id for each in (*still_open, slowdown)}
            accepted_alert_id = slowdown.alert_id if slowdown.place[0] >= own_place else None
            still_open = []
        else:
            still_open.append(slowdown)
            accepted_alert_id = None
    history = recent
    if still_open and still_open[0].place[0] < own_place:
        history = _history_before(session, series, still_open[0]) or recent
    segment_starts = set(map(history.point_of, segment_starts))
    slow = {key: speed for key, speed in recent.log_speeds.items() if key not in history.log_speeds}
    return Baseline(
        is_contended=series.is_contended,
        points=history,
        history=list(history.log_speeds.values()),
        change_points=[at for at, key in enumerate(history.log_speeds) if key in segment_starts],
        slow_runs=list(slow.values()),
        slow_result_ids={*slow, *(key for key, point in recent.point_ids.items() if point in slow)},
        open_alert_id=still_open[-1].alert_id if still_open else None,
        accepted_alert_id=accepted_alert_id,
    )


def _history_before(session: Session, series: _Series, slowdown: Slowdown) -> RecentHistory | None:
    recent = series.recent
    first_id = recent.point_of(slowdown.first_result_id)
    earlier = dict(takewhile(lambda item: item[0] != first_id, recent.log_speeds.items()))
    is_enough = len(earlier) >= SHORT_HISTORY or not recent.has_older_results
    if is_enough and first_id in recent.log_speeds:
        return recent._replace(log_speeds=earlier) if earlier else None
    metrics = {series.id: series.metric}
    return histories(session, metrics, slowdown.place, series.is_contended).get(series.id)
