"""The messages that say why a series did not pass a check, and what to do about it."""

from collections.abc import Sequence

from benchyard.checks.schemas import CheckedSeries, Verdict
from benchyard.core.units import unit_of
from benchyard.results.comparing.rows import ResultRow
from benchyard.stats.verdicts import checks
from benchyard.stats.verdicts.past_runs import MIN_RUNS_FOR_NOISE

EXCLUDED = "Its result is excluded."
CANCELLED = "Its job was cancelled."
UNFINISHED = "Its job has not finished."
ONLY_IN_BASELINE = "Only the baseline has this result."
NOT_IN_BASELINE = "The baseline has no such result."
BASELINE_EXCLUDED = "The baseline's result is excluded."
BASELINE_WRONG = "The baseline's answer was wrong."
ELSEWHERE = "The baseline has it only on another node, backend or size."
OTHER_RUNTIME = "The baseline has it only in another runtime."
NO_EARLIER_RESULT = "It has no earlier result."
NOT_ON_DEFAULT_BRANCH = (
    "The default branch has no earlier result of it. If it was renamed, join the series."
)
ADDED = "This result is new on the branch."
SHORT_HISTORY = f"It has only one value, and fewer than {MIN_RUNS_FOR_NOISE} earlier results."
MISSING: dict[str | None, tuple[Verdict, str]] = {
    "failed": ("failed", "Its job failed."),
    "invalid": ("failed", "Its answer was wrong."),
    "excluded": ("missing", EXCLUDED),
    "cancelled": ("missing", CANCELLED),
    "unfinished": ("missing", UNFINISHED),
}
UNUSABLE_BASELINE: dict[str | None, str] = {
    "excluded": BASELINE_EXCLUDED,
    "invalid": BASELINE_WRONG,
}
_DOUBTS: dict[checks.NoiseSource | checks.Doubt, str] = {
    "none": SHORT_HISTORY,
    "earlier dips": "This series has dipped about this far before, and recovered. Run it again.",
    "heavy tails": "These series have had outliers of this size before. Run it again.",
    "not recovered": "An earlier run failed, and this one is not a clear recovery. Run it again.",
}
INHERITED = "The baseline's last result was nearly as bad. Run that commit and this one again."
CONTENDED = "Other programs disturbed the measurement. Run it again when the machine is idle."
CONTENDED_BASELINE = "Other programs disturbed every result that it can be compared with."
SLOW_NODE = "An alert says that the whole node has become slower, which explains this slowdown."
_MAX_ALERTS_NAMED = 20
_TOO_NOISY = "Too noisy to tell. Use more processes, or a higher threshold."
_TOO_NOISY_IMPORT = "Too noisy to tell. Add more results, or use a higher threshold."
# The inconclusive series that further measurements can decide, by their reasons.
_NOISE = {*_DOUBTS.values(), _TOO_NOISY, CONTENDED, CONTENDED_BASELINE}
DECIDED_BY_RERUNS = _NOISE - {_DOUBTS["not recovered"]}
DECIDED_BY_PAIR = _NOISE | {OTHER_RUNTIME, SLOW_NODE}


def conclude(
    finding: checks.Finding, result: ResultRow, is_baseline_contended: bool
) -> tuple[checks.Verdict, str | None]:
    """Contention only ever slows a result, so a contended one can pass but cannot fail."""
    if is_baseline_contended:
        # On a machine that is always busy, a steady history can still show that nothing changed.
        is_steady = finding.verdict == "pass" and finding.basis == "history"
        if is_steady and result.is_contended:
            return "pass", "It and its baseline were both measured on a busy machine."
        return "inconclusive", CONTENDED_BASELINE
    if result.is_contended and finding.verdict in ("regression", "inconclusive"):
        return "inconclusive", CONTENDED
    if finding.verdict == "inconclusive":
        too_noisy = _TOO_NOISY if result.job_id else _TOO_NOISY_IMPORT
        return "inconclusive", _DOUBTS.get(finding.basis, too_noisy)
    if finding.verdict != "pass" and finding.basis == "exact":
        return finding.verdict, "Its earlier results are all equal, so any step is a change."
    return finding.verdict, None


def how_to_accept(results: Sequence[CheckedSeries], is_mainline: bool) -> str | None:
    """Says how to accept the regressions among these results, if there are any."""
    if not (slow := [each for each in results if each.verdict == "regression" or each.alert_id]):
        return None
    change = "slowdown" if all(unit_of(each.metric).is_speed for each in slow) else "change"
    if not is_mainline:
        return (
            f"If the {change} is intended, merge the branch. "
            "The default branch then gets an alert, which you can close as expected."
        )
    alert_ids = {each.alert_id for each in slow if each.alert_id}
    advice = f"If the {change} is intended, close its alert as expected to make it the baseline"
    if ids := " ".join(map(str, sorted(alert_ids)[:_MAX_ALERTS_NAMED])):
        return f"{advice}: `benchyard alerts close {ids} --as expected`."
    return (
        f"{advice}: `benchyard alerts close ID --as expected`. "
        f"`benchyard alerts --series {slow[0].series_id}` shows the id in a moment, "
        f"or after a few more such results if the series is new or the {change} is small."
    )
