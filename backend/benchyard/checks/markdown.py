"""Writes a check as Markdown, for a CI job's summary or a comment on a pull request."""

from benchyard.checks.schemas import Check, CheckedSeries
from benchyard.core.differences import Difference
from benchyard.core.statistic_names import describe_values
from benchyard.core.units import format_metric
from benchyard.core.wording import format_change

_MAX_ROWS = 50


def _code(text: str) -> str:
    """Quotes users' text, so that it cannot become a link, picture, mention or table cell."""
    return "`" + text.replace("`", "'").replace("|", "¦") + "`" if text else ""


def _row(series: CheckedSeries) -> str:
    interval = ""
    if series.low is not None:
        interval = f"{format_change(series.low)} to {format_change(series.high)}"
    cells = [
        series.verdict,
        _code(series.case),
        _code(f"{series.where} {series.how}".strip()),
        format_metric(series.metric, series.baseline),
        format_metric(series.metric, series.value),
        format_change(series.speedup),
        series.reason or interval,
    ]
    return f"| {' | '.join(cells)} |"


def values_note(check: Check) -> str:
    """Says which statistic the check's values are."""
    shown = describe_values({(each.statistic, each.metric) for each in check.results})
    return f"Values are {shown}. With several processes, a value is their geometric mean."


def markdown(check: Check) -> str:
    baseline = f"run {check.baseline_id}" if check.baseline_id else "its history"
    counts = ", ".join(f"{count} {verdict}" for verdict, count in check.counts.items())
    lines = [
        f"## Benchyard check: {check.verdict}",
        "",
        f"Run {check.run_id} ({_code(check.run_name)}) against {baseline}, "
        f"with a threshold of {check.threshold:g}%: {counts or 'no results'}.",
    ]
    if check.environment:
        changed = (_code(str(Difference(x.name, x.reference, x.value))) for x in check.environment)
        lines += ["", f"Changed: {', '.join(changed)}."]
    if check.advice:
        lines += ["", check.advice]
    notable = [each for each in check.results if each.verdict != "pass"]
    # If all series passed, a few of them show the reader how large the noise is.
    shown = notable[:_MAX_ROWS] or check.results[:5]
    if shown:
        lines += [
            "",
            "| Verdict | Case | On | Baseline | Now | Speed | 95% interval, or why |",
            "|---|---|---|--:|--:|--:|---|",
            *map(_row, shown),
            "",
            values_note(check),
        ]
    if rest := len(check.results) - len(shown):
        lines += ["", f"{rest} more are not listed; none is worse than these."]
    return "\n".join(lines) + "\n"
