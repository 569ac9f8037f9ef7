from benchyard.checks.schemas import Check
from benchyard.core.wording import format_change
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import FASTER, GREY, SLOWER, SPEEDUP_TITLE, Mark

_MAX_SERIES = 20
_COLOURS = {"regression": SLOWER, "improvement": FASTER}


def check_chart(check: Check) -> Figure | None:
    """Plot the series that changed most."""
    several_nodes = len({each.where for each in check.results}) > 1
    marks = [
        Mark(
            f"{each.case} · {each.how.partition(' ')[0]}" + f" · {each.where}" * several_nodes,
            *(each.speedup, each.low, each.high),
            f"{format_change(each.speedup)}: {each.verdict}",
            _COLOURS.get(each.verdict, GREY),
            f"/series/{each.series_id}",
        )
        for each in check.results
        if each.speedup
    ]
    marks.sort(key=lambda mark: -max(mark.value, 1 / mark.value))
    shown = sorted(marks[:_MAX_SERIES], key=lambda mark: mark.value)
    return row_charts.ratio_dots(shown, SPEEDUP_TITLE) if shown else None
