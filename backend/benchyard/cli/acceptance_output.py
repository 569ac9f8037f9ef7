"""Prints the answer of `accept`: the verdict, the margins, and why a node does not pass."""

from benchyard.acceptance.presentation import Presentation, format_margin
from benchyard.cli.output import Columns, print_table
from benchyard.core.wording import plural
from benchyard.stats.acceptance.schemas import Acceptance, JudgedNode

_MAX_NODES, _MAX_REASONS = 30, 5


def print_acceptance(answer: Acceptance) -> None:
    view = Presentation(answer)
    print(answer.sentence, *answer.notes, "", sep="\n")
    if len(answer.nodes) == 1:
        _print_results(view, answer.nodes[0])
    elif answer.nodes:
        _print_requirements(view)
    shown = answer.nodes[:_MAX_NODES]
    if len(shown) > 1 or (shown and answer.burn_in):
        print()
        _print_nodes(view, shown)
    if hidden := len(answer.nodes) - len(shown):
        print(f"These are the worst {len(shown)}. --report and --csv have the other {hidden:,}.")
    for node in shown:
        if reasons := [*(problem.text for problem in node.problems), *node.warnings]:
            print(f"\n{node.name}:", *reasons[:_MAX_REASONS], sep="\n  ")
        if len(reasons) > _MAX_REASONS:
            print(f"  and {plural(len(reasons) - _MAX_REASONS, 'other reason')}")


def _print_results(view: Presentation, node: JudgedNode) -> None:
    wanted = view.answer.requirements
    columns: Columns = {
        "Result": view.title,
        "Verdict": lambda result: result.verdict,
        "Measured": lambda result: view.format_value(wanted[result.requirement], result.value),
        "Expected": lambda result: view.expected(wanted[result.requirement]),
        "Margin": lambda result: format_margin(result.margin),
    }
    if node.burn_in:
        columns["Drift"] = lambda result: format_margin(result.drift)
    print_table(columns, node.results, numeric=("Measured", "Margin", "Drift"))


def _print_requirements(view: Presentation) -> None:
    columns: Columns = {
        "Result": lambda each: each.title,
        "Expected": view.expected,
        "Median": lambda each: view.format_value(each, each.median),
        "Worst": lambda each: view.format_value(each, each.worst),
        "Pass": lambda each: f"{each.counts['pass']:,} of {sum(each.counts.values()):,}",
    }
    print_table(columns, view.answer.requirements, numeric=("Median", "Worst", "Pass"))


def _print_nodes(view: Presentation, nodes: list[JudgedNode]) -> None:
    columns: Columns = {
        "Node": lambda node: node.name,
        "Verdict": lambda node: node.verdict + ", outlier" * node.is_outlier,
        "Smallest margin": lambda node: format_margin(node.margin),
    }
    if view.answer.burn_in:
        columns["Burn-in"] = view.burn_in_time
        columns["Slowdown in burn-in"] = view.burn_in_slowdown
        columns["Throttled"] = lambda node: node.burn_in.throttled
        columns["Wrong answers"] = lambda node: node.burn_in.wrong_answers
    print_table(columns, nodes, numeric=list(columns)[2:])
