"""Says what the bisection of a repository's slowdown found, or why there is none."""

import shlex

from benchyard.alerts.bisecting import benchmark_of
from benchyard.core.git import short_commit
from benchyard.core.repo_outcomes import PEAK_MEMORY_SUFFIX
from benchyard.core.triage import PairEvidence
from benchyard.db.tables.alerts import Change
from benchyard.results.monitoring import SeriesInfo


def describe_slower(change: Change, series: SeriesInfo, pair: PairEvidence) -> str:
    if not (found := pair.bisection):
        confirmed = f"A paired run of the two revisions confirms the slowdown: {pair.full_sentence}"
        return f"{confirmed} {_how_to_bisect(change, series)}".strip()
    if found.benchmark == benchmark_of(series):
        return found.sentence
    return f"{found.sentence} It also slowed {benchmark_of(series)}: {pair.full_sentence}"


def why_uncontrolled(change: Change, series: SeriesInfo) -> str | None:
    """None if the commit did not change."""
    if pair := change.pair_evidence:
        if pair.is_not_slower:
            return f"A paired run rules out the commits: {pair.full_sentence}"
        outcome = "failed" if pair.verdict == "failed" else "was inconclusive"
        advice = _how_to_bisect(change, series)
        return f"A paired run of the two revisions {outcome}: {pair.full_sentence} {advice}".strip()
    if series.name.endswith(PEAK_MEMORY_SUFFIX):
        return "A paired run does not judge a command's peak memory, so Benchyard cannot bisect it."
    if change.revisions:
        return f"No paired run compared the two revisions. {_how_to_bisect(change, series)}".strip()
    return None


def _how_to_bisect(change: Change, series: SeriesInfo) -> str:
    if not ((ends := change.revisions) and (node := series.node)) or node.duty == "retired":
        return ""
    words = ["benchyard", "bisect", short_commit(ends.a), short_commit(ends.b)]
    words += ["--repo", series.workload, "--benchmark", benchmark_of(series), "--on", node.id]
    return f"To bisect it yourself, run `{shlex.join([*words, '--profile'])}`."
