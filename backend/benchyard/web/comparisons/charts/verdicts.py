"""The charts of checks, paired runs and rankings."""

from benchyard.acceptance.rankings import RankedCase, Ranking
from benchyard.checks.service import Check
from benchyard.core.units import ByteUnits, axis_scale
from benchyard.pairs.service import PairResult
from benchyard.stats.verdicts.pairs import turns
from benchyard.stats.verdicts.wording import format_change
from benchyard.web.charts import Figure, axis_title, themed
from benchyard.web.comparisons.charts import rows
from benchyard.web.comparisons.charts.compare import SPEEDUP_TITLE
from benchyard.web.comparisons.charts.rows import FASTER, GREY, SLOWER, Mark
from benchyard.web.node_styles import NodeStyles

_MOST_CHARTED = 20
_COLOURS = {"regression": SLOWER, "improvement": FASTER}


def check_chart(check: Check) -> Figure | None:
    """The series that moved most."""
    several_places = len({each.where for each in check.results}) > 1
    marks = [
        Mark(
            f"{each.case} · {each.how.partition(' ')[0]}" + f" · {each.where}" * several_places,
            *(each.speedup, each.low, each.high),
            f"{format_change(each.speedup)}: {each.verdict}",
            _COLOURS.get(each.verdict, GREY),
            f"/series/{each.series_id}",
        )
        for each in check.results
        if each.speedup
    ]
    marks.sort(key=lambda mark: -max(mark.value, 1 / mark.value))
    shown = sorted(marks[:_MOST_CHARTED], key=lambda mark: mark.value)
    return rows.ratio_dots(shown, SPEEDUP_TITLE) if shown else None


def ranking_chart(ranking: Ranking, case: RankedCase | None, styles: NodeStyles) -> Figure | None:
    """Each node in one case, or over all of them with the range from its worst to its best."""
    placed = []
    for index, node in enumerate(ranking.nodes):
        own = [ratio for each in ranking.cases if (ratio := each.ratios[index])]
        if ratio := case.ratios[index] if case else node.ratio:
            low, high = (None, None) if case else (min(own), max(own))
            text = f"{format_change(ratio)}: {case.verdicts[index] if case else node.verdict}"
            link = f"/series?node_id={node.node_id}"
            colour, symbol = styles[node.node_id]
            placed.append((Mark(node.name, ratio, low, high, text, colour, link), symbol))
    if len(placed) < 2:
        return None
    placed.sort(key=lambda pair: pair[0].value)
    title = "Over the median (higher is better)"
    figure = rows.ratio_dots([mark for mark, _ in placed], title)
    figure["data"][0]["marker"]["symbol"] = [symbol for _, symbol in placed]
    return figure


def pair_chart(result: PairResult, units: ByteUnits) -> Figure:
    """In the order of the turns, which shows any drift."""
    divisor, unit = axis_scale(result.metric, max(map(max, result.rounds)), units)
    order = turns(len(result.rounds))
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [turn for turn, each in enumerate(order, 1) if each == side],
            "y": [rows.rounded(both[side] / divisor) for both in result.rounds],
            "hovertemplate": f"%{{y:.4~g}} {unit}",
            "line": {"width": 1},
            "marker": {"symbol": symbol},
        }
        for side, (name, symbol) in enumerate([("A", "circle"), ("B", "square")])
    ]
    figure = themed(traces, axis_title(result.metric, unit), {"title": {"text": "Turn"}})
    figure["layout"]["height"] = 280
    return figure
