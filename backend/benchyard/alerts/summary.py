"""Sums up an alert: as a title, and in sentences that say what changed, where, when and why."""

from collections.abc import Mapping
from datetime import timedelta

from benchyard.alerts.schemas import AlertView, ChangeView
from benchyard.core.git import short_commit
from benchyard.core.triage import Verdict
from benchyard.core.unit_formatting import format_pair
from benchyard.core.wording import all_of

_MAX_DIFFERENCES = 2
_LONG_GAP = timedelta(days=2)  # After a longer pause in measuring, the day of a change is unknown.
_CLOSED = {"expected": "It was closed as expected.", "noise": "It was closed as a false alarm."}


def alert_title(largest: ChangeView, counts: Mapping[Verdict, int]) -> str:
    others = _other_series(counts)
    if (found := largest.control.finding if largest.control else None) and found.first_slow:
        title = found.sentence.removesuffix(".")
        return f"{title} ({others} more series changed)" if others else title
    title = f"{largest.series} on {largest.where}: {largest.step.describe(largest.metric)}"
    return f"{title}, and {others} more series" if others else title


def alert_summary(alert: AlertView) -> str:
    """For example "sort on node1 became 25% slower on 2025-03-01. The cause is commit 3f2a9c1." """
    largest = alert.largest
    sentences = [f"{largest.series} on {largest.where} {_what(largest)} {_when(largest)}."]
    if largest.verdict == "noise":
        return f"{sentences[0]} Later results showed that this was noise."
    if others := _other_series(alert.counts):
        sentences.append(f"{others:,} other series changed too.")
    sentences.append(_cause(largest))
    if largest.recovered_at:
        sentences.append(f"It returned to its former level on {largest.recovered_at:%Y-%m-%d}.")
    sentences.append(_CLOSED.get(alert.state, ""))
    return " ".join(filter(None, sentences))


def _other_series(counts: Mapping[Verdict, int]) -> int:
    """Changes that proved to be noise are not counted, unless all did."""
    return (sum(counts.values()) - counts["noise"] or counts["noise"]) - 1


def _what(change: ChangeView) -> str:
    step = change.step
    if step.needs_values(change.metric):
        before, after = format_pair(change.metric, step.before, step.after)
        verb = "may have gone" if change.verdict == "suspected" else "went"
        return f"{verb} from {before} to {after}"
    verbs = {"suspected": "may have become", "noise": "looked"}
    return f"{verbs.get(change.verdict, 'became')} {step.describe(change.metric)}"


def _when(change: ChangeView) -> str:
    last_before, first = change.previous_measured_at, change.first_measured_at
    if first - last_before > _LONG_GAP:
        return f"between {last_before:%Y-%m-%d} and {first:%Y-%m-%d}"
    return f"on {first:%Y-%m-%d}"


def _cause(change: ChangeView) -> str:
    control, differences = change.control, _differences(change)
    if control is None:  # An improvement's cause is not looked for.
        return f"What changed at that time: {differences}." if differences else ""
    if control.finding and control.finding.first_slow:
        return f"The cause is commit {short_commit(control.finding.first_slow)}."
    if control.cause == "machine":
        return "The evidence points to the machine, not the software."
    if control.cause == "software":
        return f"The software is the cause{f': {differences}' if differences else ''}."
    unknown = "It is not known whether the software or the machine is the cause."
    return f"{unknown} What changed at that time: {differences}." if differences else unknown


def _differences(change: ChangeView) -> str:
    found = [str(each) for each in (*change.environment, *change.other_tags)]
    if commits := change.commits:
        found.insert(0, f"{'commits' if commits.after else 'commit'} {commits.text}")
    more = len(found) - _MAX_DIFFERENCES
    return all_of([*found[:_MAX_DIFFERENCES], *[f"{more} more"] * (more > 0)]) if found else ""
