import math

from benchyard.checks.schemas import Check, CheckedSeries
from benchyard.checks.wording import Figures
from benchyard.core.change_wording import unit_for_words
from benchyard.core.units import unit_of
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import FASTER, GREY, SLOWER, Mark

_MAX_SERIES = 20
_COLOURS = {"regression": SLOWER, "improvement": FASTER}


def _label(series: CheckedSeries, how: str, names_node: bool) -> str:
    return " · ".join(filter(None, [series.case, how, series.where * names_node]))


def check_chart(check: Check) -> Figure | None:
    """Plot the series that changed most. A change from or to zero has no ratio to plot."""
    changed = [each for each in check.results if each.speedup]
    changed.sort(key=lambda each: -abs(math.log(each.speedup or 1)))
    changed = sorted(changed[:_MAX_SERIES], key=lambda each: each.speedup or 1)
    several_nodes = len({each.where for each in check.results}) > 1
    short_labels = [_label(each, each.how.partition(" ")[0], several_nodes) for each in changed]
    shown = [
        Mark(
            label if short_labels.count(label) == 1 else _label(each, each.how, several_nodes),
            *(each.speedup or 1, each.low, each.high),
            f"{Figures().change(each)}: {each.verdict}",
            _COLOURS.get(each.verdict, GREY),
            f"/series/{each.series_id}",
        )
        for each, label in zip(changed, short_labels, strict=True)
    ]
    unit = unit_for_words(all(unit_of(each.metric).is_speed for each in check.results))
    return row_charts.ratio_dots(shown, "Against the baseline", unit) if shown else None
