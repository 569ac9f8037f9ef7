"""Prints the API's comparisons, pairs and rankings as tables, and sets the exit status."""

from collections import Counter
from typing import Any

import typer

from benchyard.cli.options import EXIT_FAILED, EXIT_INCONCLUSIVE
from benchyard.cli.output import Columns, note, print_rows, print_table
from benchyard.core.change_wording import format_change, format_interval, unit_for_words
from benchyard.core.differences import Difference
from benchyard.core.statistic_names import describe_values
from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_duration, format_metric
from benchyard.core.units import SECONDS, Unit, unit_of
from benchyard.core.wording import plural


def exit_with_verdict(*verdicts: str) -> None:
    """Exits with the status of the worst verdict, unless all are good."""
    if {"regression", "slow", "failed", "fail"}.intersection(verdicts):
        raise typer.Exit(EXIT_FAILED)
    if {"inconclusive", "missing"}.intersection(verdicts):
        raise typer.Exit(EXIT_INCONCLUSIVE)


def _change(speedup: Any, unit: Unit = SECONDS) -> str:
    if not speedup:
        return UNKNOWN
    return format_change(speedup["ratio"], unit, speedup["low"], speedup["high"])


def _interval(speedup: Any, unit: Unit = SECONDS) -> str:
    return (speedup and format_interval(speedup["low"], speedup["high"], unit)) or UNKNOWN


def _for_the_money(ratio: float | None) -> str:
    return "reference" if ratio == 1 else format_change(ratio)


def _differences(found: list[Any]) -> str:
    return ", ".join(str(Difference(x["name"], x["reference"], x["value"])) for x in found)


def _cell(row: Any, side: str, units: ByteUnits) -> str:
    if not (cell := row["cells"].get(side)):
        return str(row["absent"][side])
    speedup = f" ({_change(cell['speedup'], unit_of(row['metric']))})" if cell["speedup"] else ""
    return format_metric(row["metric"], cell["value"], units) + speedup + _contention(cell)


def _contention(flagged: Any) -> str:
    return " contended" * ("contended" in flagged["flags"])


def _print_cases(rows: list[Any], sides: list[Any], units: ByteUnits) -> None:
    cells = ([row["case"], *(_cell(row, side["key"], units) for side in sides)] for row in rows)
    print_rows(["Case", *(side["label"] for side in sides)], cells)
    if statistics := {
        (c["statistic"], row["metric"]) for row in rows for c in row["cells"].values()
    }:
        print(f"Values are {describe_values(statistics)}.")


def _print_means(comparison: Any) -> None:
    sides, baseline, case_count = comparison["sides"], comparison["baseline"], comparison["total"]
    has_only_speeds = all(unit_of(row["metric"]).is_speed for row in comparison["items"])
    if not has_only_speeds:
        print("A change from or to zero has no percentage.")
    mean = "Geometric mean" + ("" if has_only_speeds else f" of {comparison['mean_of']}")
    print(f"\n{mean} over the cases that each side shares with the baseline:")
    unit = unit_for_words(comparison["mean_of"] == "speed")
    columns: Columns = {
        "Side": lambda s: s["label"] + _contention(s),
        "Overall": lambda s: "baseline" if s["key"] == baseline else _change(s["speedup"], unit),
        "95% interval": lambda side: _interval(side["speedup"], unit),
        "For the money": lambda side: _for_the_money(side["speed_for_price"]),
        "Cases": lambda side: f"{side['shared_cases']} of {case_count}",
        "Changed": lambda side: _differences(side["environment"]),
    }
    print_table(columns, sides, numeric=list(columns)[1:-1])
    if confined := comparison["confined"]:
        print(f"The mean leaves out {plural(confined, 'case')} that ran on one NUMA node.")
    for side in sides:
        if side["lacks_most_cases"] and side["speedup"]:
            whose = "every mean here covers" if side["key"] == baseline else "its mean covers"
            print(f"{side['label']} lacks most cases, so {whose} only the few that it has.")


def print_comparison(comparison: Any, units: ByteUnits) -> None:
    if sides := comparison["sides"]:
        print(comparison["sentence"], end="\n\n")
        _print_cases(comparison["items"], sides, units)
        _print_means(comparison)
    columns: Columns = {
        "Hardware": lambda entry: entry["hardware_name"] + _contention(entry),
        "Measured by": "tool",
        "How": "how",
        "Rate": lambda entry: format_metric("bytes", entry["bytes_per_second"], units),
    }
    for ranking in comparison["memory"]:
        print(f"\nMemory bandwidth: triad, {ranking['method']}")
        print_table(columns, ranking["entries"], numeric=["Rate"])
    for lacking in (*comparison["without_results"], *comparison["unmeasured_shapes"]):
        note(f"No results for {lacking}.")
    if not (sides or comparison["memory"]):
        note("No results match.")


def print_precisions(view: Any) -> None:
    print(f"{view['sentence']} {view['basis']}".strip())
    columns: Columns = {
        "Hardware": lambda gain: gain["hardware_name"] + _contention(gain),
        "Backend": "backend",
        "Precision": "precision",
        "Gain": lambda gain: _change(gain["speedup"]),
        "95% interval": lambda gain: _interval(gain["speedup"]),
        "Cases": "counted_cases",
        "Instructions": lambda gain: gain["instructions"] or UNKNOWN,
        "Error": lambda gain: UNKNOWN if gain["error"] is None else f"{gain['error']:.2g}",
    }
    if view["gains"]:
        print()
        print_table(columns, view["gains"], numeric=["Gain", "95% interval", "Error"])
        print("Gains are over float32. Errors are against float64, relative to the largest output.")
        if view["unmeasured"]:
            note(f"There is no gain yet for {'; '.join(view['unmeasured'])}.")
    if view["commands"]:
        note("\n  ".join(["To measure every precision, run:", *view["commands"]]))


def print_pair(pair: Any, units: ByteUnits) -> None:
    subject = f"{pair['workload']} {pair['shared']}".strip()
    duration = f", measured for {format_duration(pair['seconds'])}" if pair["results"] else ""
    sides = f"A: {pair['a'] or 'the same as B'}\nB: {pair['b'] or 'the same as A'}"
    print_pair_results(pair, f"{subject} on {pair['where']}{duration}\n{sides}", units)


def print_pair_results(pair: Any, heading: str, units: ByteUnits) -> None:
    results = pair["results"]
    print(pair["sentence"])
    for result in results if pair["verdict"] and len(results) > 1 else ():
        if result["verdict"] != "no difference":
            print(f"  {result['title']}: {result['sentence']}")
    print(f"\n{heading}")
    columns: Columns = {
        "Result": "title",
        "A": lambda result: format_metric(result["metric"], result["a"], units),
        "B": lambda result: format_metric(result["metric"], result["b"], units),
        "B is": lambda result: _change(result["speedup"], unit_of(result["metric"])),
        "99% interval": lambda result: _interval(result["speedup"], unit_of(result["metric"])),
        "Rounds": lambda result: len(result["rounds"]),
        "Verdict": lambda result: result["verdict"] if pair["verdict"] else UNKNOWN,
    }
    if results:
        print_table(columns, results, numeric=list(columns)[1:-1])
    for text in dict.fromkeys(filter(None, (result["note"] for result in results))):
        titles = ", ".join(result["title"] for result in results if result["note"] == text)
        note(f"{titles}: {text}")


def print_ranking(ranking: Any) -> None:
    if not ranking["nodes"]:
        note(ranking["sentence"])
        return
    print(ranking["sentence"], end="\n\n")
    compared = sum(case["median"] is not None for case in ranking["cases"])
    print(f"{ranking['hardware_name']}, against the median in {plural(compared, 'case')}")
    rows = []
    for index, node in enumerate(ranking["nodes"]):
        counts = Counter(case["verdicts"][index] for case in ranking["cases"])
        del counts[None], counts["typical"]
        cases = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        speed, differences = format_change(node["ratio"]), _differences(node["differences"])
        rows.append([node["name"], node["verdict"] + _contention(node), speed, cases, differences])
    print_rows(("Node", "Verdict", "Overall", "Cases", "Differs from the class"), rows, ["Overall"])
    for node in ranking["nodes"]:
        if node["notes"]:
            print(f"{node['name']}:", *node["notes"])
    for case in ranking["cases"]:
        if case["fails_on_most"]:
            print(f"Failed on most nodes, so the cause is probably the case: {case['title']}")
    for other in ranking["other_classes"]:
        if other["verdict"] not in (None, "typical"):
            name, class_id = other["hardware_name"], other["hardware_id"]
            print(f"{name} needs attention. To see its nodes, run: benchyard rank {class_id}")
