"""What a pair has found so far, in the one shape that the API, the pages and `--local` show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from benchyard.core.case_spec import CaseSpec
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.change_wording import NOT_KNOWN
from benchyard.core.pairing import PairProgress, PairSpec
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.stats.verdicts.pair_report import PairReport, ResultVerdict
from benchyard.stats.verdicts.pair_wording import as_words, settings_of
from benchyard.stats.verdicts.sequential import Verdict

Stage = Literal["queued", "running", "succeeded", "failed", "cancelled", "excluded"]
_WITHOUT_VERDICT: dict[Stage, str] = {
    "queued": "The pair has not started.",
    "running": "The verdict comes when the pair has ended.",
    "failed": "The pair failed, so there is no verdict.",
    "cancelled": "The pair was cancelled, so there is no verdict.",
    "excluded": "The pair's run is excluded, so there is no verdict. Restore the run to see it.",
}


class PairFindings(BaseModel):
    outcome: Literal["waiting", "decided", "inconclusive", "failed"] = Field(
        description="`decided` means that every result has a clear verdict."
    )
    verdict: Verdict | None = Field(
        description="The worst verdict of any result: slower, then inconclusive, then faster. "
        "Null unless the pair has succeeded."
    )
    sentence: str = Field(description="The verdict in words, or else the progress so far.")
    error: str | None = Field(description="Why it failed. A wrong answer names its side.")
    workload: str = Field(description="The workload, or a suite's workloads separated by commas.")
    shared: str = Field(description="The settings of both sides that are not defaults.")
    a: str = Field(description="The settings in which side A differs.")
    b: str = Field(description="The settings in which side B differs.")
    where: str = Field(description="The device that ran it. Before it starts, where it may run.")
    threshold: float = Field(description="The smallest change that counts, in percent.")
    rounds: int = Field(description="The fixed number of rounds, or else the most of any result.")
    seconds: float = Field(description="How long it has measured.")
    results: list[ResultVerdict] = Field(
        description="Every result's verdict is `inconclusive` until the pair has succeeded."
    )


def pair_findings(
    asked: PairSpec, report: PairReport, stage: Stage, where: str, error: str | None = None
) -> PairFindings:
    results, sentence, outcome = report.results, report.sentence, "inconclusive"
    if stage == "succeeded":
        is_decided = results and all(each.verdict != "inconclusive" for each in results)
        outcome = "decided" if is_decided else outcome
    else:  # An answer may yet turn out to be wrong, or has already.
        sentence = _WITHOUT_VERDICT[stage]
        withheld = {"verdict": "inconclusive", "sentence": sentence, "more_seconds": None}
        results = [each.model_copy(update=withheld) for each in results]
        outcome = {"queued": "waiting", "running": "waiting", "failed": "failed"}.get(
            stage, outcome
        )
    if stage == "running":
        sentence = describe_progress(report)
    return PairFindings.model_validate(
        {
            "outcome": outcome,
            "verdict": report.verdict if stage == "succeeded" else None,
            "sentence": sentence,
            "error": error,
            **_describe_settings(asked),
            "where": where,
            "threshold": round(100 * asked.threshold, 6),
            "rounds": asked.rounds or max((len(each.rounds) for each in results), default=0),
            "seconds": report.seconds,
            "results": [] if stage == "excluded" else results,
        }
    )


def describe_progress(report: PairReport) -> str:
    """The interval so far. Of several results, the undecided one whose interval is widest."""
    if not (results := report.results):
        return "Measuring the first round."
    undecided = [each for each in results if each.verdict == "inconclusive"]
    shown = max(
        undecided or results, key=lambda each: (each.speedup.high or 0) / each.speedup.ratio
    )
    change = shown.change_with_interval()
    speed = "it is too early to tell" if change == NOT_KNOWN else f"so far, B is {change} than A"
    if len(results) == 1:
        return f"Round {len(shown.rounds)}: {speed}."
    decided = f"{len(results) - len(undecided)} of {len(results)} results decided"
    return f"{decided}. {shown.title}, round {len(shown.rounds)}: {speed}."


def share_done(spec: PairSpec, progress: PairProgress) -> float:
    """From 0 to 1, of the fixed rounds or else of the time. Most pairs are decided sooner."""
    counts = [len(result.rounds) for case in progress.cases for result in case.results]
    of_rounds = sum(counts) / (len(counts) * spec.rounds) if spec.rounds and counts else 0
    return min(1, max(of_rounds, progress.seconds / spec.allowed_seconds))


def _describe_settings(spec: PairSpec) -> dict[str, str]:
    sides = [(settings_of(case.a), settings_of(case.b)) for case in spec.cases]
    differing = {name for a, b in sides for name in a if a[name] != b.get(name)}
    changed = [_without_defaults(case.a) for case in spec.cases]
    shared = {k: v for k, v in changed[0].items() if all(own.get(k) == v for own in changed)}
    return {
        "workload": ", ".join(dict.fromkeys(case.a.workload for case in spec.cases)),
        "shared": as_words({k: v for k, v in shared.items() if k not in differing}),
        "a": _describe_side((a for a, _ in sides), differing),
        "b": _describe_side((b for _, b in sides), differing),
    }


def _without_defaults(case: CaseSpec) -> dict[str, Any]:
    workload = WORKLOADS.get(case.workload)  # None if its package was removed.
    defaults = {name: field.default for name, field in workload.fields.items()} if workload else {}
    defaults |= {"backend": "auto", "runtime": DEFAULT_RUNTIME}
    return {name: value for name, value in settings_of(case).items() if value != defaults.get(name)}


def _describe_side(cases: Iterable[Mapping[str, Any]], names: set[str]) -> str:
    """A setting that varies between a suite's cases shows as "as in the suite"."""
    values = defaultdict(list)
    for settings in cases:
        for name in filter(names.__contains__, settings):
            values[name].append(settings[name])
    return as_words(
        {
            name: own[0] if own.count(own[0]) == len(own) else "(as in the suite)"
            for name, own in values.items()
        }
    )
