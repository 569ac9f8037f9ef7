"""Pairs the shifts that a series has now with the changes that were stored for it earlier.

A stored change carries what cannot be worked out again: its alert, with the decision and the record
that webhooks were told.
"""

from collections.abc import Sequence

from benchyard.db.tables.alerts import Change
from benchyard.results.timeline import Timeline
from benchyard.stats.changes.history import Shift
from benchyard.stats.thresholds import NEARBY


def match(
    shifts: Sequence[Shift], stored: Sequence[Change], timeline: Timeline
) -> dict[Shift, Change]:
    """The nearest are paired first. A shift without a partner is new."""
    pairs = []
    for change in stored:
        index, is_there = timeline.locate(change.first_measured_at, change.first_result_id)
        if index == 0 and timeline.is_cut:
            continue
        pairs += [
            (abs(shift.index - index), change.verdict == "noise", shift, change)
            for shift in shifts
            if _may_be_same(shift, change, index, is_there, shifts)
        ]
    matched: dict[Shift, Change] = {}
    for *_, shift, change in sorted(pairs, key=lambda pair: pair[:2]):
        if shift not in matched and change not in matched.values():
            matched[shift] = change
    return matched


def _may_be_same(
    shift: Shift, change: Change, index: int, is_there: bool, shifts: Sequence[Shift]
) -> bool:
    """In doubt they differ, since a regression that takes over a closed alert tells nobody."""
    if shift.is_worse != change.is_worse:
        return False
    is_near = abs(shift.index - index) <= NEARBY
    if change.verdict == "noise":
        return is_there and (shift.index == index if shift.is_surprise else is_near)
    if shift.is_surprise:
        # A suspect that lies before the step was a spike, and is not the same event.
        return is_near and (change.verdict != "suspected" or shift.index <= index)
    # More results can move the detector's estimate of a faint step's place a long way.
    low, high = sorted((shift.index, index))
    is_alone = not any(low <= other.index <= high for other in shifts if other is not shift)
    return is_near or (is_alone and change.verdict != "suspected")
