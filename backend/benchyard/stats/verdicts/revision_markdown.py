"""Writes the check of a revision as Markdown, for a CI job's summary or a pull request."""

from collections import Counter
from collections.abc import Iterator

from benchyard.core.change_wording import format_share_change
from benchyard.core.markdown import code, code_block
from benchyard.core.repo_outcomes import LeftOut, ProfileDifference
from benchyard.core.unit_formatting import format_bytes, format_duration, format_pair
from benchyard.core.units import SPELLINGS, unit_of
from benchyard.stats.verdicts.pair_report import ResultVerdict
from benchyard.stats.verdicts.revision_pairs import RevisionReport

_MAX_ROWS, _MAX_FUNCTIONS, _MAX_LOG = 50, 5, 6000
_WORST_FIRST = ("slower", "inconclusive", "faster", "no difference")


def failure_markdown(failure: str, log: str) -> str:
    return (
        "\n\n".join(["## Benchyard check: failed", code_block(f"{failure}\n\n{log[-_MAX_LOG:]}")])
        + "\n"
    )


def revision_markdown(report: RevisionReport) -> str:
    a, b = (code(report.revisions[side].label) for side in ("a", "b"))
    counts = Counter[str](result.verdict for result in report.results)
    counts.update(failed=len(report.failed), new=len(report.new), skipped=len(report.skipped))
    listed = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    blocks = [
        f"## Benchyard check: {report.check}",
        f"Compared {b} with {a}, with a threshold of {100 * report.threshold:g}%: {listed}.",
        *_table(report),
        *_advice(report),
        *_left_out("Failed:", report.failed),
        *_left_out("New, since the base cannot run them:", report.new),
        *_left_out("Skipped:", report.skipped),
        *map(code, report.notes),
        *(block for profile in report.profiles for block in _profile(profile)),
        *([code_block(report.log[-_MAX_LOG:])] if report.log else []),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(report: RevisionReport) -> Iterator[str]:
    results = sorted(report.results, key=lambda r: (_WORST_FIRST.index(r.verdict), r.speedup.ratio))
    has_memory = bool(report.peak_memory_bytes)
    rows = [
        "| Verdict | Benchmark | Base | Now | Change (99% interval) |"
        + " Peak memory |" * has_memory,
        "|---|---|--:|--:|---|" + "--:|" * has_memory,
    ]
    for result in results[:_MAX_ROWS]:
        peak = report.peak_memory_bytes.get(result.name)
        memory = f"{format_bytes(peak.a)} → {format_bytes(peak.b)}" if peak else ""
        rows.append(f"| {' | '.join(_cells(result) + [memory] * has_memory)} |")
    if results:
        yield "\n".join(rows)
    if len(results) > _MAX_ROWS:
        yield f"These are the worst {_MAX_ROWS} of {len(results):,} results."


def _cells(result: ResultVerdict) -> list[str]:
    unit, values = unit_of(result.metric), format_pair(result.metric, result.a, result.b)
    words = {"slower": f"**{unit.worse_word}**", "faster": unit.better_word}
    return [
        words.get(result.verdict, result.verdict),
        code(result.title),
        *(values if unit.symbol in SPELLINGS else map(code, values)),
        result.change_with_interval(),
    ]


def _advice(report: RevisionReport) -> Iterator[str]:
    waits = [result.more_seconds for result in report.results if result.verdict == "inconclusive"]
    if None in waits:
        yield "The noise is too large for this threshold, so raise it or use a quieter machine."
    elif waits:
        more = sum(filter(None, waits))
        longer = f"`--time {round(report.seconds + 2 * more) + 1}`"
        yield f"About {format_duration(more)} more should decide it. Run it again with {longer}."
    elif not report.results:
        yield "No benchmark ran on both sides, so nothing was compared."


def _left_out(heading: str, benchmarks: list[LeftOut]) -> Iterator[str]:
    if benchmarks:
        lines = [f"- {code(each.name)}: {code(each.reason)}" for each in benchmarks[:_MAX_ROWS]]
        rest = len(benchmarks) - len(lines)
        yield from (heading, "\n".join(lines + [f"- {rest} more"] * bool(rest)))


def _profile(profile: ProfileDifference) -> Iterator[str]:
    yield f"### Where {code(profile.benchmark)} spends more time"
    if profile.problem:
        yield f"There is no profile: {code(profile.problem)}"
        return
    rows = [
        f"| {code(each.function)} | {each.a:.1%} | {each.b:.1%} | "
        f"{format_share_change(each.a, each.b)}{'' if each.is_clear else ', within the noise'} |"
        for each in profile.functions[:_MAX_FUNCTIONS]
    ]
    yield "\n".join(["| Function | Base | Now | Change |", "|---|--:|--:|---|", *rows])
    yield "Each figure is the function's own time, as a share of the base's whole time."
