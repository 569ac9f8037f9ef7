"""Finds abrupt slowdowns, whose very first result exceeds the control limits."""

from collections.abc import Sequence
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.stats import thresholds
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.control_limits import ControlLimits
from benchyard.stats.changes.history import History, boundaries_of
from benchyard.stats.thresholds import MAX_BASELINE_POINTS, MAX_RERUNS, MIN_BASELINE_POINTS

# Both are well inside the control limits. Four times the lower quartile of the successive
# differences is 1.8 standard deviations.
_MIN_RISE = 0.75 * thresholds.MIN_ABRUPT_SLOWDOWN
_MIN_RISE_IN_QUARTILES = 4


def candidates(history: History) -> list[int]:
    """A vectorized filter that leaves only the few points that are worth judging.

    A candidate is slower than the faster points before it, and so are nearly all the next points.
    """
    logs, short, long = history.log_times, MIN_BASELINE_POINTS, MAX_BASELINE_POINTS
    if len(logs) < 2:
        return []
    floor = np.sort(sliding_window_view(np.append([logs[0]] * short, logs[:-1]), short))[:, 1]
    floor[:short] = np.minimum.accumulate(logs[:short])
    rise = np.full(len(logs), _MIN_RISE)
    if len(logs) > long:
        differences = sliding_window_view(np.abs(np.diff(logs[:-1])), long - 1)
        quartiles = np.partition(differences, long // 4)[:, long // 4]
        rise[long:] = np.maximum(_MIN_RISE, _MIN_RISE_IN_QUARTILES * quartiles)
    after = sliding_window_view(np.append(logs[1:], [np.inf] * MAX_RERUNS), MAX_RERUNS)
    stays_slow = np.sort(after)[:, 1] > floor + rise
    for at, _ in history.reruns:  # The reruns, and not the next points, decide these.
        stays_slow[max(0, at - MAX_RERUNS) : at + 1] = True
    return np.flatnonzero((logs > floor + rise) & stays_slow).tolist()


def judge(history: History, index: int, earlier: Sequence[DetectedChange]) -> DetectedChange | None:
    """The slowdown that starts at this point, if there is one, given the changes before it."""
    first, *later = history.log_times_from(index, MAX_BASELINE_POINTS).tolist()
    known = boundaries_of(earlier)
    lasting = [
        at for at in history.boundaries(earlier) if at in known or _lasts(history, at, index)
    ]
    segments = history.segments_before(index, lasting)
    if index < MIN_BASELINE_POINTS and len(segments) == 1:
        limits = ControlLimits.of_new_series(history.log_times[:index].tolist(), [first, *later])
    else:
        limits = _control_limits(history, segments)
    if not limits.is_exceeded_by(first) or (verdict := limits.judge(later)) == "noise":
        return None
    if not history.reruns_after(index, index + 1):
        halfway = (limits.center + median([first, *later[:MAX_RERUNS]])) / 2
        start = _best_split(history, index, segments[-1].start, halfway)
        if start > index:  # A larger slowdown follows, which is judged separately.
            between = history.log_times[index:start]
            if len(between) == 1 or not limits.is_exceeded_by(between.min()):
                return None
            verdict = "suspected"  # The results after the larger one say nothing about this one.
        elif verdict == "confirmed" or limits.is_new_series:
            index = start
    return DetectedChange(index, is_worse=True, verdict=verdict, is_abrupt=True)


def _lasts(history: History, start: int, end: int) -> bool:
    """Whether a segment that only the detector found has lasted. A slow one must last longer."""
    lasting = thresholds.MIN_LASTING_POINTS
    if not MIN_BASELINE_POINTS <= end - start < lasting:
        return end - start >= lasting
    before = slice(max(0, start - lasting), start)
    return history.median_log_time(slice(start, end)) < history.median_log_time(before)


def _control_limits(history: History, segments: Sequence[slice]) -> ControlLimits:
    log_times = [history.log_times[each].tolist() for each in segments]
    limits = ControlLimits.of(log_times)
    if len(log_times[-1]) >= MIN_BASELINE_POINTS:
        return limits
    # The last segment has only just begun. Reruns give its center, or else its slowest point does.
    reruns = [value for _, value in history.reruns_after(segments[-1].start, segments[-1].stop)]
    last = log_times[-1] + history.to_log_times(reruns).tolist()
    return limits._replace(center=median(last) if len(last) >= MIN_BASELINE_POINTS else max(last))


def _best_split(history: History, index: int, segment_start: int, halfway: float) -> int:
    """The index near `index` that best separates fast points from slow. The later wins a tie."""
    first = max(segment_start + 1, index - thresholds.NEARBY_POINTS)
    is_slow = history.log_times[first : index + MAX_RERUNS + 1] > halfway
    scores = np.cumsum(np.where(is_slow, 1, -1)[::-1])
    return first + len(scores) - 1 - int(scores.argmax())
