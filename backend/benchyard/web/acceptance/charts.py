"""The chart of a class's nodes against their median."""

from benchyard.acceptance.service import RankedCase, Ranking
from benchyard.core.wording import format_change
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import Mark
from benchyard.web.node_styles import NodeStyles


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
    figure = row_charts.ratio_dots([mark for mark, _ in placed], title)
    figure["data"][0]["marker"]["symbol"] = [symbol for _, symbol in placed]
    return figure
