"""Decides whether one device meets one requirement, and whether to measure it again."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from benchyard.core.burn_in import seconds_covered
from benchyard.core.units import unit_of
from benchyard.stats.acceptance.evidence import Figure, Setting, of_latest_run
from benchyard.stats.acceptance.requirements import Requirement, Requirements

Verdict = Literal["fail", "inconclusive", "pass"]  # Worst first.
Reason = Literal[
    "met", "missed", "missed-late", "unsure-late", "near-miss", "split", "contended", "partial"
]
_WORTH_REPEATING = ("near-miss", "split", "contended")
MAX_ATTEMPTS = 4
NEAR_MISS, _MAX_NEAR_MISS = 0.05, 0.2  # A measurement's own spread widens it, up to the second.
_MAX_CONTENTION = 5  # Other work does not explain a result that is this many times too slow.
_MIN_FOR_LAST_THIRD = 6


class Decision(NamedTuple):
    verdict: Verdict
    reason: Reason
    value: float
    margin: float | None  # How much faster than the limit it is. Negative for a miss.


def decide(requirement: Requirement, figures: Sequence[Figure], is_burn_in: bool) -> Decision:
    """The latest run decides, as after a repair. Earlier runs count only if it cannot."""
    if len(figures) == 1:
        return _vote(requirement, figures)
    latest = of_latest_run(figures)
    decision = _vote(requirement, latest)
    if is_burn_in:
        return _after_burn_in(requirement, latest, decision)
    if decision.verdict == "inconclusive" and len(latest) < len(figures):
        together = _vote(requirement, figures)
        # A repaired node that nearly passes must not fail for its figures before the repair.
        kept = [f for f in figures if f.run == latest[0].run or not _is_far_miss(requirement, f)]
        return _vote(requirement, kept) if together.verdict == "fail" else together
    return decision


def _after_burn_in(requirement: Requirement, figures: list[Figure], whole: Decision) -> Decision:
    """The last third must pass too. No earlier run can show that a node stays fast."""
    if whole.verdict != "pass" or len(figures) < _MIN_FOR_LAST_THIRD:
        return whole
    late = _vote(requirement, figures[-(len(figures) // 3) :])
    if late.verdict == "pass":
        return whole
    return late._replace(reason="missed-late" if late.verdict == "fail" else "unsure-late")


def _margin(requirement: Requirement, figure: Figure) -> float:
    value, limit = figure.headline(requirement.metric), requirement.limit or 1
    return (unit_of(requirement.metric).speedup(limit, value) or 0) - 1


def _is_evidence(figure: Figure, margin: float) -> bool:
    """A disturbed node, or part of one, can show that it is fast, but not that it is slow."""
    if margin >= 0:
        return True
    is_disturbed = "contended" in figure.flags and margin > 1 / _MAX_CONTENTION - 1
    return not (is_disturbed or "partial" in figure.flags)


def _is_far_miss(requirement: Requirement, figure: Figure) -> bool:
    margin = _margin(requirement, figure)
    noise = min(_MAX_NEAR_MISS, max(NEAR_MISS, figure.spread or 0))
    return margin < -noise and _is_evidence(figure, margin)


def _vote(requirement: Requirement, figures: Sequence[Figure]) -> Decision:
    """Most measurements must agree, so that one lucky attempt does not pass a slow node."""
    ranked = sorted((_margin(requirement, each), index) for index, each in enumerate(figures))
    counted = [(m, index) for m, index in ranked if _is_evidence(figures[index], m)]
    if requirement.limit is None:
        _, middle = ranked[(len(ranked) - 1) // 2]
        return Decision("pass", "met", figures[middle].headline(requirement.metric), None)
    margin, middle = counted[(len(counted) - 1) // 2] if counted else ranked[-1]
    shown = figures[middle].headline(requirement.metric), margin
    if not counted:
        is_partial = "partial" in figures[middle].flags
        return Decision("inconclusive", "partial" if is_partial else "contended", *shown)
    misses = sum(each < 0 for each, _ in counted)
    if 2 * misses < len(counted):
        return Decision("pass", "met", *shown)
    if 2 * misses > len(counted) and (misses > 1 or _is_far_miss(requirement, figures[middle])):
        return Decision("fail", "missed", *shown)
    return Decision("inconclusive", "split" if len(counted) > 1 else "near-miss", *shown)


def is_burning_in(requirements: Requirements, figures: Iterable[Figure]) -> bool:
    """`figures` are one node's, of one run."""
    wanted = requirements.burn_in_seconds
    return bool(wanted) and seconds_covered(each.measured_at for each in figures) < wanted


def should_measure_again(
    requirements: Requirements, figures: Sequence[Figure], setting: Setting, device: str
) -> bool:
    """Whether a case that has just been measured has a miss that another attempt could decide."""
    grouped = requirements.group(each for each in figures if each.device == device)
    for requirement in requirements.matching(setting, device, None):
        own = grouped.get(requirement, {}).get(requirement.device_of(setting, device), ())
        reason = _vote(requirement, own).reason if 0 < len(own) < MAX_ATTEMPTS else None
        # Even a far miss is confirmed once, since a single process can be unlucky.
        if reason in _WORTH_REPEATING or (reason == "missed" and len(own) == 1):
            return True
    return False
