"""Writes a check as Markdown, for a CI job's summary or a comment on a pull request."""

from benchyard.checks import wording
from benchyard.checks.schemas import Check, CheckedSeries
from benchyard.core.differences import Difference
from benchyard.core.markdown import code
from benchyard.core.unit_formatting import UNKNOWN
from benchyard.core.units import SPELLINGS, unit_of

_MAX_ROWS = 50
_MIN_ROWS = 20  # Series that passed fill the table up to this, and show how large the noise is.


def _written(phrase: wording.Phrase) -> str:
    def written(part: str | wording.Name) -> str:
        if isinstance(part, str):
            return part
        return f"[{code(part.text)}]({part.url})" if part.url else code(part.text)

    return "".join(map(written, phrase))


def _row(series: CheckedSeries, figures: wording.Figures) -> str:
    shown = [*figures.values(series), figures.change(series)]
    symbol = unit_of(series.metric).symbol
    if symbol not in SPELLINGS and symbol != "count":  # Any other unit is the user's text.
        shown = [cell if cell == UNKNOWN else code(cell) for cell in shown]
    cells = [
        series.verdict,
        code(series.case),
        code(f"{series.where} {series.how}".strip()),
        *shown,
        wording.reason_or_interval(series, figures),
    ]
    return f"| {' | '.join(cells)} |"


def _is_notable(series: CheckedSeries) -> bool:
    return series.verdict != "pass" or bool(series.follow_up_id)


def markdown(check: Check) -> str:
    baseline = f"run {check.baseline_id}" if check.baseline_id else ""
    baseline += _written(wording.baseline_phrase(check))
    counts = ", ".join(f"{count} {verdict}" for verdict, count in check.counts.items())
    lines = [
        f"## Benchyard check: {check.verdict}",
        "",
        _written(wording.finding(check)),
        "",
        f"Run {check.run_id} ({code(check.run_name)}){_written(wording.own_revision(check))} "
        f"against {baseline}, with a threshold of {check.threshold:g}%: {counts or 'no results'}.",
    ]
    if note := wording.baseline_note(check):
        lines += ["", _written(note)]
    if check.environment:
        changed = (code(str(Difference(x.name, x.reference, x.value))) for x in check.environment)
        lines += ["", f"Changed: {', '.join(changed)}."]
    if machine_note := wording.machine_note(check):
        lines += ["", machine_note]
    if check.next_steps:
        lines += ["", "What would decide it:", ""]
        lines += [f"- {wording.describe_step(s)} {code(s.command)}" for s in check.next_steps]
    if check.advice:
        lines += ["", check.advice]
    notable = sum(map(_is_notable, check.results))
    shown = sorted(check.results, key=_is_notable, reverse=True)
    shown = shown[: min(_MAX_ROWS, max(_MIN_ROWS, notable))]
    if shown:
        figures = wording.Figures()
        lines += [
            "",
            "| Verdict | Case | On | Baseline | Now | Change | 95% interval, or why |",
            "|---|---|---|--:|--:|--:|---|",
            *(_row(series, figures) for series in shown),
            "",
            wording.values_note(check),
        ]
    if len(shown) < (total := len(check.results)):
        rest = "The others passed." if notable <= _MAX_ROWS else "None of the others is worse."
        lines += ["", f"The table shows {len(shown)} of {total:,} series. {rest}"]
    return "\n".join(lines) + "\n"
