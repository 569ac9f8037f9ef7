"""The overview's sentence and charts about the hardware."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.compare.headlines import Headline
from benchyard.core.unit_formatting import ByteUnits, axis_scale, format_metric
from benchyard.core.units import Metric
from benchyard.core.wording import all_of
from benchyard.limits.roofline import Roofline, RooflineCase
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.latest import current_series
from benchyard.results.comparing.queries import distinct_values
from benchyard.results.comparing.rows import grouped
from benchyard.web.charts import COLOURS, Figure, axis_title, hardware_colour
from benchyard.web.comparing.row_charts import Mark, bars

_MAX_CLASSES_CHARTED, _MAX_CLASSES_NAMED = 12, 3
_MAX_CASES_CHARTED = 12
_LIMIT_COLOURS = {"memory": COLOURS[0], "compute": COLOURS[1], None: ""}


class _Rate(NamedTuple):
    title: str
    noun: str
    metric: Metric
    field: str  # Of a `Headline`.

    def ranked(self, headlines: Sequence[Headline]) -> list[tuple[float, Headline]]:
        """The classes that have this rate, the fastest first."""
        rates = [(value, each) for each in headlines if (value := getattr(each, self.field))]
        return sorted(rates, key=lambda pair: -pair[0])


_RATES = [
    _Rate("Memory bandwidth", "memory bandwidth", "bytes", "bytes_per_second"),
    _Rate("Compute in float32", "float32 compute", "flops", "flops_per_second"),
]


def describe_hardware(headlines: Sequence[Headline], units: ByteUnits) -> str:
    """Says what one class reaches, or which of several leads. Empty if nothing is measured."""
    phrases: dict[tuple[str, str], list[str]] = {}  # By class and verb.
    for rate in _RATES:
        if ranked := rate.ranked(headlines):
            value, best = ranked[0]
            figure = format_metric(rate.metric, value, units, digits=3)
            if len(ranked) > 1:
                verb, phrase = "has", f"the most {rate.noun} ({figure})"
            else:
                verb, phrase = "sustains", f"{figure} of {rate.noun}"
            alone = "The machine" if best.devices == 1 else "A typical node of this class"
            subject = best.title if len(headlines) > 1 else alone
            phrases.setdefault((subject, verb), []).append(phrase)
    sentences = [f"{title} {verb} {all_of(own)}." for (title, verb), own in phrases.items()]
    if any("contended" in each.flags for each in headlines):
        sentences.append("Other programs disturbed some of these measurements.")
    return " ".join(sentences)


def hardware_charts(headlines: Sequence[Headline], units: ByteUnits) -> dict[str, Figure]:
    """For each rate that several classes have, their bars side by side."""
    charts = {}
    for rate in _RATES:
        if len(ranked := rate.ranked(headlines)[:_MAX_CLASSES_CHARTED]) > 1:
            marks = [
                Mark(
                    *(each.title, value, None, None),
                    text=format_metric(rate.metric, value, units),
                    colour=hardware_colour(each.hardware_id),
                    link=f"/hardware/{each.hardware_id}",
                )
                for value, each in ranked
            ]
            divisor, unit = axis_scale(rate.metric, ranked[0][0], units)
            charts[rate.title] = bars(marks, axis_title(rate.metric, unit), divisor)
    return charts


def best_cases(limits: Roofline) -> list[RooflineCase]:
    """Each workload's case that comes nearest to its limit. STREAM sets the memory limit itself."""
    placed = (case for case in limits.cases if case.share and case.workload != "stream")
    workloads = grouped(placed, lambda case: case.workload)
    best = [max(cases, key=lambda case: case.share or 0) for cases in workloads]
    return sorted(best, key=lambda case: -(case.share or 0))[:_MAX_CASES_CHARTED]


def limits_chart(cases: Sequence[RooflineCase]) -> Figure:
    marks = [
        Mark(
            *(f"{case.workload}, of the {case.bound} limit", 100 * (case.share or 0), None, None),
            text=f"{case.case}: {case.share:.0%}",
            colour=_LIMIT_COLOURS[case.bound],
            link=f"/series/{case.series_id}",
        )
        for case in cases
    ]
    figure = bars(marks, "Share of the limit (%)")
    figure["layout"]["xaxis"]["range"] = [0, max(100, *(mark.value for mark in marks))]
    return figure


def describe_measured(session: Session) -> str:
    """For a project that has no bandwidth or peak, such as one with only imported results."""
    inventory = Inventory(session)
    class_ids = distinct_values(session, current_series(session), "hardware_id")
    if not (titles := sorted(inventory.class_titles[each] for (each,) in class_ids)):
        return ""
    where = (
        all_of(titles) if len(titles) <= _MAX_CLASSES_NAMED else f"{len(titles)} kinds of hardware"
    )
    return f"This project has results from {where}."
