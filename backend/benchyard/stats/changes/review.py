"""Finds and judges all changes of one series. Alerts, checks and the simulations call `review`.

It combines four rules: the `exact` steps of a series without noise, `abrupt` slowdowns, the change
points of `detection`, and `marginal` slowdowns. The answer depends only on the results. Nothing is
carried over from an earlier call, so it does not matter how the results were batched or when they
were analysed.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.core.triage import Verdict
from benchyard.core.units import SECONDS, Unit
from benchyard.stats import quantised, thresholds
from benchyard.stats.changes import abrupt, marginal
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.control_limits import ControlLimits
from benchyard.stats.changes.history import History, boundaries_of
from benchyard.stats.changes.steps import mann_whitney_z, measure_step
from benchyard.stats.robust import is_clearly_steady
from benchyard.stats.thresholds import MIN_CHANGE, NEARBY_POINTS

# The test is repeated after every result, so an alert needs more evidence than a mark on a chart.
_CONFIRMING_Z = 4.5
# With fewer points, a fast episode would count as a recovery, and its end as a second regression.
_RECOVERY_POINTS = thresholds.MIN_BASELINE_POINTS


def review(history: History) -> list[DetectedChange]:
    """The changes in order of time, without the suspects that proved to be noise."""
    changes = history.exact.changes() if history.exact else []
    if history.is_exact:
        return changes
    exact_changes = list(changes)
    exact_starts = history.exact.verdicts if history.exact else {}
    for index in abrupt.candidates(history):
        if index in exact_starts:
            continue
        # The points that show a recovery are not judged against one another.
        recoveries = (each.recovered_index for each in changes)
        if any(at and 0 <= index - at < _RECOVERY_POINTS for at in recoveries):
            continue
        if change := abrupt.judge(history, index, changes):
            _add(history, change, changes)
    for index in history.change_points:
        _add_change_point(history, index, changes)
    for start, end in pairwise([0, *sorted(boundaries_of(changes)), len(history.values)]):
        _add_marginal(history, start, end, changes)
    for change in exact_changes:
        _end_if_recovered_within_noise(history, change, changes)
    return sorted(changes, key=lambda each: each.index)


def slowdowns_in(log_speeds: Sequence[float], unit: Unit = SECONDS) -> list[DetectedChange]:
    """Reviews a check's history, unless quick tests rule out a slowdown, as they mostly do."""
    values = set(log_speeds)
    has_zero = unit.log_speed(0) in values
    may_be_exact = not unit.is_speed and len(values) < len(log_speeds)
    is_steady = len(values) < 2 or (
        not (has_zero or may_be_exact)
        and is_clearly_steady(log_speeds)
        and not marginal.exists_in([-each for each in log_speeds])
    )
    if is_steady:
        return []
    in_unit = list(map(unit.from_log_speed, log_speeds))
    history = History(in_unit, unit.lower_is_better, may_be_exact=not unit.is_speed)
    return [each for each in review(history) if each.is_worse]


def _end_if_recovered_within_noise(
    history: History, change: DetectedChange, changes: Sequence[DetectedChange]
) -> None:
    """A series that became noisy after an exact step may never return to exactly its old value."""
    if change.is_worse and change.verdict == "confirmed":
        end = _recovery(history, change.index, history.boundaries(changes))
        is_noisy = end and len(set(history.values[end : end + _RECOVERY_POINTS])) > 2
        step = history.log_times[change.index] - history.log_times[change.index - 1]
        if is_noisy and step > thresholds.MIN_ABRUPT_SLOWDOWN:
            change.verdict, change.recovered_index = "recovered", end


def _is_flicker(history: History, change: DetectedChange, known: Sequence[DetectedChange]) -> bool:
    """Whether a count or a coarse timer only shows values that it has often shown before."""
    lasting = sorted(each.index for each in known if each.verdict == "confirmed")
    before, _ = history.segments_around(change.index, lasting)
    sign = 1 if change.is_worse else -1
    earlier = sign * history.log_times[before][-thresholds.FLICKER_WINDOW :]
    _, after = history.segments_around(change.index, history.boundaries([*known, change]))
    count = after.stop - after.start + len(history.reruns_after(after.start, after.stop))
    later = sign * history.log_times_from(change.index, min(count, thresholds.MAX_BASELINE_POINTS))
    return quantised.could_be_chance(earlier.tolist(), later.tolist())


def _add(history: History, change: DetectedChange, changes: list[DetectedChange]) -> None:
    if _is_flicker(history, change, changes):
        return
    if change.is_worse and (end := _recovery(history, change.index, history.boundaries(changes))):
        if change.verdict == "suspected":
            return
        change.verdict, change.recovered_index = "recovered", end
    changes.append(change)


def _add_change_point(history: History, index: int, changes: list[DetectedChange]) -> None:
    """Adds what only the detector finds: improvements, and slowdowns within the control limits."""
    boundaries = history.boundaries(changes)
    before, after = history.segments_around(index, boundaries)
    is_worse = history.median_log_time(after) > history.median_log_time(before)
    near = [c for c in changes if c.is_worse == is_worse and abs(c.index - index) <= NEARBY_POINTS]
    if any(each.is_real for each in near):
        return
    if near:  # The detector may confirm a suspect, which then keeps its own position.
        if _verdict(history, *history.segments_around(near[0].index, boundaries)) == "confirmed":
            near[0].verdict = "confirmed"
        return
    recoveries = (each.recovered_index for each in changes)
    is_recovery = not is_worse and any(at and abs(at - index) <= NEARBY_POINTS for at in recoveries)
    if is_recovery or any(each.index == index for each in changes):
        return
    verdict = _verdict(history, before, after)
    if not is_worse and before.start not in {0, *boundaries_of(changes)}:
        # The end of a slow episode that raised no alert is not an improvement.
        usual, _ = history.segments_around(before.start, boundaries)
        if history.median_log_time(usual) - history.median_log_time(after) < MIN_CHANGE:
            return
    if verdict == "confirmed" or (verdict == "suspected" and is_worse):
        _add(history, DetectedChange(index, is_worse, verdict), changes)


def _add_marginal(history: History, start: int, end: int, changes: list[DetectedChange]) -> None:
    """Adds the marginal slowdown within this segment, if one is still open at the segment's end."""
    open_slowdowns = (each for each in changes if each.is_worse and not each.recovered_index)
    following = next((each for each in open_slowdowns if each.index == end), None)
    if not following and end < len(history.values):
        return
    if (index := marginal.find(history, start, end)) is None:
        return
    if not following or end - index > NEARBY_POINTS:
        _add(history, DetectedChange(index, is_worse=True, verdict="suspected"), changes)
        return
    # If these points are nearer to the following slowdown, noise had hidden its true start.
    between = history.log_times[index:end].mean()
    slow = np.median(history.log_times_from(end))
    if between - history.median_log_time(slice(start, index)) > slow - between:
        following.index = index


def _verdict(history: History, before: slice, after: slice) -> Verdict:
    """Judges the change between two segments."""
    earlier, later = history.log_times[before], history.log_times[after]
    if len(earlier) < thresholds.MIN_BASELINE_POINTS:
        return "noise"
    step = measure_step(history.positive_values[before], history.positive_values[after])
    is_significant = max(step.low or 0, -(step.high or 0)) >= MIN_CHANGE
    has_lasted = len(later) >= thresholds.MIN_LASTING_POINTS
    if is_significant and has_lasted and abs(mann_whitney_z(earlier, later)) >= _CONFIRMING_Z:
        return "confirmed"
    # A rank test has little power on short segments, so try the control limits too. The sign
    # makes an improvement look like a slowdown.
    sign = np.sign(np.median(later) - np.median(earlier))
    earlier, later = sign * earlier, sign * later
    baseline = [earlier[-thresholds.MAX_BASELINE_POINTS :].tolist()]
    first, *rest = later[: thresholds.MAX_RERUNS + 1].tolist()
    limits = ControlLimits.of(baseline)
    if limits.is_exceeded_by(first) and limits.judge(rest) == "confirmed":
        return "confirmed"
    if not has_lasted and max(later[-2:]) < (np.median(earlier) + np.median(later)) / 2:
        return "noise"  # It was a short episode, and has ended.
    # A check may be failing because of this change, so there has to be an alert to close.
    is_clear = ControlLimits.of(baseline, MIN_CHANGE).is_exceeded_by(float(np.median(later)))
    return "suspected" if is_clear or is_significant else "noise"


def recovery_target(history: History, index: int, boundaries: Sequence[int]) -> float:
    """The log time at which a series has won back two thirds of a loss, within its old limits."""
    return _recovery_limits(history, index, boundaries)[0]


def _recovery_limits(
    history: History, index: int, boundaries: Sequence[int]
) -> tuple[float, float]:
    """The target of a recovery, and the log time below which the slow noise does not reach."""
    before, after = history.segments_around(index, boundaries)
    fast = history.median_log_time(before)
    # The slow segment may have few points of its own, but its reruns are slow too.
    slow = max(history.median_log_time(after), float(np.median(history.log_times_from(index))))
    # Negated, so that the limits say how far the noise reaches towards faster results.
    segments = history.segments_before(index, boundaries)
    limits = ControlLimits.of([(-history.log_times[each]).tolist() for each in segments])
    target = fast + min((slow - fast) / 3, max(thresholds.MIN_ABRUPT_SLOWDOWN, limits.margin / 2))
    return target, slow - limits.confirmation_margin


def _recovery(history: History, index: int, boundaries: Sequence[int]) -> int | None:
    """Where the series is back at its `recovery_target` for good."""
    logs = history.log_times
    target, fastest_slow = _recovery_limits(history, index, boundaries)
    ends = []
    for start, end in pairwise([*(each for each in boundaries if each > index), len(logs)]):
        if end - start >= _RECOVERY_POINTS and np.median(logs[start:end]) <= target:
            ends.append(start)
            break
    # Sooner than the detector: several points in a row that are too fast to be the slow noise.
    is_fast = logs[index + 1 :] <= min(target, fastest_slow)
    if len(is_fast) >= _RECOVERY_POINTS:
        starts = np.flatnonzero(sliding_window_view(is_fast, _RECOVERY_POINTS).all(axis=1))
        ends += (index + 1 + starts[:1]).tolist()
    return min(ends, default=None)
