"""Says in a sentence or two which nodes of a ranking are slow, failed or lack results."""

from collections.abc import Sequence

from benchyard.acceptance.ranking_schemas import Ranking, Verdict
from benchyard.core.change_wording import format_change
from benchyard.core.units import unit_of
from benchyard.core.wording import all_of, plural
from benchyard.stats.verdicts.outliers import MIN_NODES

NO_NODES = "There is no node to rank."
_MAX_NAMED = 3
# For one node, and for several.
_OTHER_VERDICTS: dict[Verdict, tuple[str, str]] = {
    "failed": ("has a failed job", "have failed jobs"),
    "missing": ("lacks results", "lack results"),
    "inconclusive": ("needs another measurement", "need another measurement"),
}


def describe_ranking(ranking: Ranking, threshold: float) -> str:
    """`threshold` is in percent."""
    nodes, measured = ranking.nodes, sum(bool(node.ratio) for node in ranking.nodes)
    if not nodes:
        return NO_NODES
    of_class = f"{plural(len(nodes), 'node')} of {ranking.hardware_name}"
    slow = [_slow_node(ranking, at) for at, node in enumerate(nodes) if node.verdict == "slow"]
    if slow:
        verb = "is" if len(slow) == 1 else "are"
        sentences = [f"Of the {of_class}, {len(slow):,} {verb} slow: {_listed(slow)}."]
    elif measured < MIN_NODES:
        sentences = [
            f"It takes {MIN_NODES} nodes of one hardware class to tell which is slow, and "
            f"{ranking.hardware_name} has {plural(measured, 'node')} with results."
        ]
    else:
        which = "" if measured == len(nodes) else f"the {measured:,} measured ones among "
        limit = f"more than {threshold:g}% below the median speed"
        sentences = [f"None of {which}the {of_class} is clearly {limit}."]
    for verdict, (of_one, of_several) in _OTHER_VERDICTS.items():
        own = [node for node in nodes if node.verdict == verdict]
        if own and (verdict == "failed" or measured >= MIN_NODES):
            names = [node.name + " (drained)" * node.is_drained for node in own]
            sentences.append(f"{_listed(names)} {of_one if len(own) == 1 else of_several}.")
    return " ".join(sentences)


def describe_classes(shown: Ranking, others: Sequence[Ranking]) -> str:
    """Joins the classes' own sentences, slow nodes first, and counts the unremarkable classes."""
    flagged = [each for each in others if each.verdict not in (None, "typical")]
    ordered = sorted([shown, *flagged], key=_urgency)
    sentences = [each.sentence for each in ordered[:_MAX_NAMED]]
    counts = {
        "nodes that need attention": sum(each in flagged for each in ordered[_MAX_NAMED:]),
        "no slow node": sum(each.verdict == "typical" for each in others),
        "too few nodes with results to tell": sum(each.verdict is None for each in others),
    }
    for what, count in counts.items():
        if count:
            classes = "class has" if count == 1 else "classes have"
            sentences.append(f"{count:,} other hardware {classes} {what}.")
    return " ".join(sentences)


def _urgency(ranking: Ranking) -> tuple[bool, bool]:
    return all(node.verdict != "slow" for node in ranking.nodes), ranking.verdict != "failed"


def _slow_node(ranking: Ranking, index: int) -> str:
    node, cases = ranking.nodes[index], ranking.cases_where(index, "slow")
    if not cases:
        return f"{node.name} ({format_change(node.ratio)} overall)"
    change = format_change(cases[0].ratios[index], unit_of(cases[0].metric))
    return f"{node.name} ({'up to ' * (len(ranking.cases) > 1)}{change})"


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMED + 1:
        names = [*names[:_MAX_NAMED], f"{len(names) - _MAX_NAMED:,} more"]
    return all_of(names)
