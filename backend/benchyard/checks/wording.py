"""How a check's page, Markdown and chart say what was compared, and what changed."""

from typing import NamedTuple

from benchyard.checks.schemas import Check, CheckedSeries, CommitLink, NextStep, Verdict
from benchyard.core.change_wording import NO_CHANGE, format_change, format_interval, needs_values
from benchyard.core.git import short_commit
from benchyard.core.statistic_names import describe_values
from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_pair
from benchyard.core.units import unit_of

_BASELINES = {
    "merge base": "its merge base ",
    "nearest measured ancestor": "its nearest measured ancestor ",
    "earlier commits": "the commits before it, up to ",
}


class Name(NamedTuple):
    """A user's text within a sentence, which is shown as code and may be a link."""

    text: str
    url: str | None = None


Phrase = list[str | Name]


def _commit(commit: CommitLink) -> Name:
    return Name(short_commit(commit.sha), commit.url)


def _revision(commit: CommitLink | None, branch: str | None) -> Phrase:
    at: Phrase = [" at ", _commit(commit)] if commit else []
    return [" on ", Name(branch), *at] if branch else at


def own_revision(check: Check) -> Phrase:
    """Follows "Run 7", as in " on fix at a1b2c3d"."""
    return _revision(check.commit, check.branch)


def baseline_phrase(check: Check) -> Phrase:
    """Follows "against", or for a baseline run "against run 7"."""
    kind, commit, branch = check.baseline_kind, check.baseline_commit, check.baseline_branch
    if kind == "run":
        return _revision(commit, branch)
    if kind == "default branch":
        history: Phrase = ["the history of ", Name(branch) if branch else "the default branch"]
        return [*history, " up to ", _commit(commit)] if commit else history
    if kind == "history" or not commit:
        return ["its history"]
    on_branch = [] if kind == "earlier commits" else _revision(None, branch)
    return [_BASELINES[kind], _commit(commit), *on_branch]


def finding(check: Check) -> Phrase:
    """The check's answer in a sentence or two."""
    run, total, counts = f"Run {check.run_id}", len(check.results), check.counts
    if not total:
        return [f"{run} has no results to check."]

    def share(*verdicts: Verdict) -> str:
        count = sum(counts.get(verdict, 0) for verdict in verdicts)
        return f"{count:,} of {total:,} series" if total > 1 else "its only series"

    worst = check.results[0]
    named: Phrase = [Name(worst.case), " on ", Name(worst.where)]
    if check.verdict == "regression":
        word, change = unit_of(worst.metric).worse_word, Figures().change(worst)
        opening = f"{run} got {word} in {share('regression')}"
        link = ". The largest change is in " if counts["regression"] > 1 else ": "
        return [opening, link, *named, "." if change == word else f", which is {change}."]
    if check.verdict == "failed":
        link = ", such as " if counts["failed"] > 1 else ": "
        return [f"{run} failed in {share('failed')}{link}", *named, f". {worst.reason}"]
    if check.verdict == "inconclusive":
        opening = f"{run} cannot be judged yet in {share('missing', 'inconclusive')}"
        if total == 1:
            return [f"{opening}. {worst.reason}"]
        return [f"{opening}. The first is ", *named, f". {worst.reason}"]
    improved = f", and an improvement in {share('improvement')}" * ("improvement" in counts)
    return [f"{run} passes: it has no regression in {total:,} series{improved}."]


def baseline_note(check: Check) -> Phrase:
    """Says why a branch was not compared with its merge base, if it was not."""
    if check.baseline_kind not in ("nearest measured ancestor", "default branch"):
        return []
    if check.merge_base:
        return ["Its merge base ", _commit(check.merge_base), " has no results for these cases."]
    if check.baseline_kind == "default branch":
        return [
            "Its merge base is unknown, so the default branch counts as it was at the time of ",
            f"the {'commit' if check.commit else 'run'}. Submit with ",
            *(Name("--git"), " from a checkout with history to use the merge base."),
        ]
    return []


def machine_note(check: Check) -> str:
    """Says where the software cannot be what changed. Empty if that is nowhere."""
    unpassed = [each for each in check.results if each.verdict in ("regression", "inconclusive")]
    if not (count := sum(each.has_same_software for each in unpassed)):
        return ""
    where = "" if count == len(unpassed) else f" in {count} of the series that did not pass"
    return (
        f"Nothing in the software differs from the baseline{where}, so only the machine can differ."
    )


def describe_step(step: NextStep) -> str:
    subject = f"{step.series} series: " if step.series else ""
    return subject + step.text + " With --wait, the check does this itself." * step.is_automatic


def reason_or_interval(series: CheckedSeries, figures: "Figures") -> str:
    """A pair's verdict has both."""
    interval = figures.interval(series)
    is_paired = series.follow_up_id and not series.has_same_software
    if interval and is_paired and series.verdict != "inconclusive":
        return f"{interval} (99% interval). {series.reason}"
    return series.reason or interval


def values_note(check: Check) -> str:
    """Says which statistic the check's values are."""
    shown = describe_values({(each.statistic, each.metric) for each in check.results})
    if any(each.job_id for each in check.results):
        return f"Values are {shown}. With several processes, a value is their geometric mean."
    return f"Values are {shown}. Where the run has several dates, only the latest is checked."


class Figures:
    """Formats the figures of a check's rows."""

    def __init__(self, units: ByteUnits = "MB") -> None:
        self._units = units

    def values(self, series: CheckedSeries) -> tuple[str, str]:
        return format_pair(series.metric, series.baseline, series.value, self._units)

    def change(self, series: CheckedSeries) -> str:
        """Where a percentage would say little, as for a count from zero, this is a single word."""
        before, after, unit = series.baseline, series.value, unit_of(series.metric)
        if before is None or after is None:
            return UNKNOWN
        if before == after:
            return NO_CHANGE
        if needs_values(series.metric, before, after):
            return unit.worse_word if unit.is_worse(before, after) else unit.better_word
        return format_change(series.speedup, unit, series.low, series.high)

    def interval(self, series: CheckedSeries) -> str:
        return format_interval(series.low, series.high, unit_of(series.metric))
