"""Sums up a pair of two revisions that has several results, starting with the worst change."""

import math
from collections import Counter
from collections.abc import Sequence

from benchyard.core.wording import all_of
from benchyard.stats.verdicts.pair_report import PairReport, ResultVerdict

_STATES = {
    "slower": "slower",
    "faster": "faster",
    "inconclusive": "undecided",
    "no difference": "unchanged",
}


def main_result(results: Sequence[ResultVerdict]) -> ResultVerdict | None:
    """The largest loss, or else the largest gain."""
    changed = [each for each in results if each.verdict in ("slower", "faster")]
    return max(
        changed,
        key=lambda each: (each.verdict == "slower", abs(math.log(each.speedup.ratio))),
        default=None,
    )


def revision_sentence(report: PairReport) -> str:
    """For example: sort is 25% slower in pr than in main. The other result is unchanged."""
    results = report.results
    if main := main_result(results):
        lead = f"{main.title} is {main.change()} in {main.sides.b} than in {main.sides.a}."
    elif len(results) > 1 and (undecided := [r for r in results if r.verdict == "inconclusive"]):
        main = min(undecided, key=lambda each: each.speedup.ratio)
        a, b = main.sides.a, main.sides.b
        lead = f"It is not clear whether {main.title} differs between {a} and {b}."
    else:
        return report.sentence
    return f"{lead} {_others([each for each in results if each is not main])}".strip()


def _others(results: Sequence[ResultVerdict]) -> str:
    counts, total = Counter[str](each.verdict for each in results), len(results)
    if len(counts) == 1:
        subject = "result is" if total == 1 else f"{total:,} results are"
        return f"The other {subject} {_STATES[results[0].verdict]}."
    parts = [
        f"{count:,} {'is' if count == 1 else 'are'} {word}"
        for verdict, word in _STATES.items()
        if (count := counts[verdict])
    ]
    return f"Of the other {total:,} results, {all_of(parts)}." if parts else ""
