"""A change that was found in a history, and how to recognize one that was stored earlier.

A stored change carries what cannot be computed again: its alert, the decision on it, and whether
webhooks were notified. So each analysis must find out which of its changes are stored already.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from benchyard.core.triage import Verdict
from benchyard.stats.thresholds import NEARBY_POINTS

Key = TypeVar("Key")


@dataclass(eq=False)
class DetectedChange:
    index: int  # Of the first point after the change.
    is_worse: bool
    verdict: Verdict
    is_abrupt: bool = False  # Its very first result exceeded the control limits.
    recovered_index: int | None = None

    @property
    def is_real(self) -> bool:
        return self.verdict in ("confirmed", "recovered")


@dataclass
class KnownChange:
    index: int  # Of its first result, or of the next one if that result is gone.
    has_first_result: bool
    is_worse: bool
    verdict: Verdict


def match_changes(
    detected: Sequence[DetectedChange], known: Mapping[Key, KnownChange]
) -> dict[DetectedChange, Key]:
    """Matches greedily, the nearest pairs first. A detected change without a match is new."""
    candidates = [
        (abs(new.index - old.index), old.verdict == "noise", new, key)
        for key, old in known.items()
        for new in detected
        if _may_be_same(new, old, detected)
    ]
    matched: dict[DetectedChange, Key] = {}
    for *_, new, key in sorted(candidates, key=lambda each: each[:2]):
        if new not in matched and key not in matched.values():
            matched[new] = key
    return matched


def _may_be_same(new: DetectedChange, old: KnownChange, detected: Sequence[DetectedChange]) -> bool:
    """False if in doubt, because a regression that takes over a closed alert notifies nobody."""
    if new.is_worse != old.is_worse:
        return False
    is_near = abs(new.index - old.index) <= NEARBY_POINTS
    if old.verdict == "noise":
        return old.has_first_result and (new.index == old.index if new.is_abrupt else is_near)
    if new.is_abrupt:
        # A suspect that lies before the new change was a spike, and is not the same event.
        return is_near and (old.verdict != "suspected" or new.index <= old.index)
    # More results can move the detector's estimate of a small change's position a long way.
    low, high = sorted((new.index, old.index))
    is_alone = not any(low <= other.index <= high for other in detected if other is not new)
    return is_near or (is_alone and old.verdict != "suspected")
