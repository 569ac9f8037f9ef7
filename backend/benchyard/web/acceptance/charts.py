from benchyard.acceptance.ranking_schemas import RankedCase, Ranking
from benchyard.core.change_wording import format_change
from benchyard.web.charts import Figure
from benchyard.web.comparing import row_charts
from benchyard.web.comparing.row_charts import Mark
from benchyard.web.node_styles import NodeStyles


def ranking_chart(ranking: Ranking, case: RankedCase | None, styles: NodeStyles) -> Figure | None:
    """Plot each node's ratio in one case, or its mean with the range over all cases."""
    points = []
    for index, node in enumerate(ranking.nodes):
        ratios = [ratio for each in ranking.cases if (ratio := each.ratios[index])]
        if ratio := case.ratios[index] if case else node.ratio:
            low, high = (None, None) if case else (min(ratios), max(ratios))
            text = f"{format_change(ratio)}: {case.verdicts[index] if case else node.verdict}"
            link = f"/series?node_id={node.node_id}"
            colour, symbol = styles[node.node_id]
            points.append((Mark(node.name, ratio, low, high, text, colour, link), symbol))
    if len(points) < 2:
        return None
    points.sort(key=lambda pair: pair[0].value)
    title = "Against the median node"
    figure = row_charts.ratio_dots([mark for mark, _ in points], title)
    figure["data"][0]["marker"]["symbol"] = [symbol for _, symbol in points]
    return figure
