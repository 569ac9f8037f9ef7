"""The verdict on a pair of two revisions, in the one shape that the API, pages and CLI show."""

from typing import Literal

from pydantic import Field

from benchyard.core.pairing import Both
from benchyard.core.repo_outcomes import LeftOut, Paired, ProfileDifference, Revision
from benchyard.stats.verdicts.pair_report import CaseLabels, PairReport, judge_rounds


class RevisionReport(PairReport):
    outcome: Literal["decided", "inconclusive", "failed"]
    check: Literal["pass", "regression", "inconclusive", "failed"] = Field(
        description="The verdict as `check` gives it. A failed benchmark outweighs a slower one."
    )
    revisions: Both[Revision]
    new: list[LeftOut] = Field(description="The benchmarks that side A cannot run.")
    skipped: list[LeftOut]
    failed: list[LeftOut]
    peak_memory_bytes: dict[str, Both[int]] = Field(
        description="The peak memory of each timed command."
    )
    log: str
    notes: list[str]
    profiles: list[ProfileDifference]


def judge_revisions(paired: Paired) -> RevisionReport:
    a, b = paired.revisions.a.label, paired.revisions.b.label
    names = Both[str](a=a, b=b) if a != b else Both[str](a="A", b="B")
    cases = paired.progress.cases
    report = judge_rounds(paired.limits, paired.progress, [CaseLabels(names)] * len(cases))
    check = {"slower": "regression", "inconclusive": "inconclusive"}.get(report.verdict, "pass")
    sentence = report.sentence if cases else f"No benchmark ran on both {a} and {b}."
    shown = ("revisions", "new", "skipped", "failed", "peak_memory_bytes", "notes", "profiles")
    is_decided = cases and all(result.verdict != "inconclusive" for result in report.results)
    verdicts = {"outcome": "decided" if is_decided else "inconclusive", "check": check}
    return RevisionReport.model_validate(
        dict(report)
        | {name: getattr(paired, name) for name in shown}
        | (dict.fromkeys(verdicts, "failed") if paired.failed else verdicts)
        | {"sentence": sentence, "log": paired.log}
    )
