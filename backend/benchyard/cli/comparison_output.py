"""Comparisons, pairs and rankings as tables, from the API's replies."""

from collections import Counter
from typing import Any

from benchyard.cli.output import note, print_table
from benchyard.core.differences import Difference
from benchyard.core.figures import describe_figures
from benchyard.core.units import UNKNOWN, ByteUnits, format_metric
from benchyard.core.wording import format_change, format_ratio


def _interval(speedup: Any) -> str:
    if not speedup or speedup["low"] is None:
        return UNKNOWN
    return f"{format_ratio(speedup['low'])} to {format_ratio(speedup['high'])}"


def _differences(found: list[Any]) -> str:
    return ", ".join(str(Difference(x["name"], x["reference"], x["value"])) for x in found)


def _cell(row: Any, side: str, units: ByteUnits) -> str:
    if not (cell := row["cells"].get(side)):
        return str(row["absent"][side])
    speedup = f" ({format_ratio(cell['speedup']['ratio'])})" if cell["speedup"] else ""
    return format_metric(row["metric"], cell["value"], units) + speedup + _contention(cell)


def _contention(flagged: Any) -> str:
    return " contended" * ("contended" in flagged["flags"])


def print_comparison(comparison: Any, units: ByteUnits) -> None:
    sides = comparison["sides"]
    if sides:
        labels = [side["label"] for side in sides]
        rows = (
            [row["case"], *(_cell(row, side["key"], units) for side in sides)]
            for row in comparison["items"]
        )
        print_table(["Case", *labels], rows)
        items = comparison["items"]
        if figures := {
            (c["statistic"], row["metric"]) for row in items for c in row["cells"].values()
        }:
            print(f"Figures are {describe_figures(figures)}.")
        print("\nGeometric mean over the cases that each side shares with the baseline:")
        columns = ("Side", "Speed", "95% interval", "For the money", "Cases", "Changed")
        overall = (
            [
                side["label"]
                + " (baseline)" * (side["key"] == comparison["baseline"])
                + _contention(side),
                format_ratio(side["speedup"] and side["speedup"]["ratio"]),
                _interval(side["speedup"]),
                format_ratio(side["speed_for_price"]),
                f"{side['shared_cases']} of {comparison['total']}",
                _differences(side["environment"]),
            ]
            for side in sides
        )
        print_table(columns, overall, numeric=columns[1:5])
        for side in sides:
            if side["lacks_most_cases"] and side["speedup"]:
                is_baseline = side["key"] == comparison["baseline"]
                whose = "every mean here rests" if is_baseline else "its mean rests"
                print(f"{side['label']} lacks most cases, and {whose} on the few that it has.")
    for ranking in comparison["memory"]:
        print(f"\nMemory bandwidth: triad, {ranking['method']}")
        entries = (
            [
                e["hardware_name"] + _contention(e),
                e["tool"],
                e["how"],
                format_metric("bytes", e["bytes_per_second"], units),
            ]
            for e in ranking["entries"]
        )
        print_table(("Hardware", "Measured by", "How", "Rate"), entries, numeric=["Rate"])
    for lacking in (*comparison["without_results"], *comparison["unmeasured_shapes"]):
        note(f"No results for {lacking}.")
    if not (sides or comparison["memory"]):
        note("No results match.")


def print_pair(pair: Any, units: ByteUnits) -> None:
    print(f"{pair['workload']} {pair['shared']}".strip() + f" on {pair['where']}")
    print(f"A: {pair['a'] or 'the same as B'}\nB: {pair['b'] or 'the same as A'}")
    columns = ("Result", "A", "B", "B's speed over A's", "99% interval", "B is")
    rows = (
        [
            result["name"],
            *(format_metric(result["metric"], result[side], units) for side in "ab"),
            format_ratio(result["speedup"]["ratio"]),
            _interval(result["speedup"]),
            result["verdict"],
        ]
        for result in pair["results"]
    )
    print_table(columns, rows, numeric=columns[1:-1])
    note("Each turn gives its median. A and B are the geometric means of their turns.")
    for result in pair["results"]:
        if result["note"]:
            note(f"{result['name']}: {result['note']}")


def print_ranking(ranking: Any) -> None:
    if not ranking["nodes"]:
        note("There is no node to rank.")
        return
    compared = sum(case["median"] is not None for case in ranking["cases"])
    print(f"{ranking['hardware_name']}, against the median in {compared} cases")
    rows = []
    for index, node in enumerate(ranking["nodes"]):
        counts = Counter(case["verdicts"][index] for case in ranking["cases"])
        cases = ", ".join(
            f"{n} {word}" for word, n in counts.items() if word not in (None, "typical")
        )
        speed, differences = format_change(node["ratio"]), _differences(node["differences"])
        rows.append([node["name"], node["verdict"] + _contention(node), speed, cases, differences])
    print_table(("Node", "Verdict", "Speed", "Cases", "Differs from the class"), rows, ["Speed"])
    for case in ranking["cases"]:
        if case["fails_on_most"]:
            print(f"Failed on most nodes, so the cause is probably the case: {case['title']}")
