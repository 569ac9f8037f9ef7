from benchyard.checks.schemas import Check
from benchyard.checks.wording import Figures
from benchyard.core.change_wording import unit_for_words
from benchyard.core.units import unit_of
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import FASTER, GREY, SLOWER, Mark

_MAX_SERIES = 20
_COLOURS = {"regression": SLOWER, "improvement": FASTER}


def check_chart(check: Check) -> Figure | None:
    """Plot the series that changed most. A change from or to zero has no ratio to plot."""
    several_nodes = len({each.where for each in check.results}) > 1
    figures = Figures()
    marks = [
        Mark(
            " · ".join(
                filter(None, [each.case, each.how.partition(" ")[0], each.where * several_nodes])
            ),
            *(each.speedup, each.low, each.high),
            f"{figures.change(each)}: {each.verdict}",
            _COLOURS.get(each.verdict, GREY),
            f"/series/{each.series_id}",
        )
        for each in check.results
        if each.speedup
    ]
    marks.sort(key=lambda mark: -max(mark.value, 1 / mark.value))
    shown = sorted(marks[:_MAX_SERIES], key=lambda mark: mark.value)
    unit = unit_for_words(all(unit_of(each.metric).is_speed for each in check.results))
    return row_charts.ratio_dots(shown, "Change from the baseline", unit) if shown else None
