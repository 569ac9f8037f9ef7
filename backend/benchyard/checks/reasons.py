"""Why a check did not pass a series, and what to do about it."""

from collections.abc import Collection

from benchyard.results.comparing.rows import ResultRow
from benchyard.stats.verdicts import checks
from benchyard.stats.verdicts.past_runs import FEWEST_IN_HISTORY

_DOUBTS: dict[checks.Basis, str] = {
    "none": f"One process, and fewer than {FEWEST_IN_HISTORY} earlier results.",
    "dips": "It has been about this slow before, and come back. Run it again.",
    "tails": "Single results of these series have strayed far before. Run it again.",
    "still slow": "An earlier run failed, and this one is no clear recovery. Run it again.",
}
_CONTENDED = "Other programs disturbed the measurement. Run it again when the machine is idle."
_CONTENDED_BASELINE = "Other programs disturbed every result that it can be compared with."
_MOST_ALERTS_NAMED = 20
_TOO_NOISY = "Too noisy to tell. Use more processes, or a higher threshold."


def conclude(
    finding: checks.Finding, reading: ResultRow, is_baseline_contended: bool
) -> tuple[checks.Verdict, str | None]:
    """Contention only ever slows a result, so a contended one can pass but cannot fail."""
    if is_baseline_contended:
        # A machine that is always busy can show that nothing moved, if its history is steady.
        is_steady = finding.verdict == "pass" and finding.basis == "history"
        if is_steady and reading.is_contended:
            return "pass", "It and its baseline were both measured on a busy machine."
        return "inconclusive", _CONTENDED_BASELINE
    if reading.is_contended and finding.verdict in ("regression", "inconclusive"):
        return "inconclusive", _CONTENDED
    if finding.verdict == "inconclusive":
        return "inconclusive", _DOUBTS.get(finding.basis, _TOO_NOISY)
    return finding.verdict, None


def how_to_accept(alert_ids: Collection[int], series_id: int) -> str:
    """Without alert ids, it says how to find the alert of this slow series."""
    advice = "If the slowdown is intended, close its alert as expected to make it the baseline"
    if ids := " ".join(map(str, sorted(alert_ids)[:_MOST_ALERTS_NAMED])):
        return f"{advice}: `benchyard alerts close {ids} --as expected`."
    return (
        f"{advice}: `benchyard alerts close ID --as expected`. "
        f"`benchyard alerts --series {series_id}` shows the id in a moment, "
        "or after a few more slow results if the series is new or the step is small."
    )
