"""The commands that compare stored results: `compare`, `precisions` and `rank`."""

from typing import Any, Literal

import typer

from benchyard.cli.comparison_output import (
    exit_with_verdict,
    print_comparison,
    print_precisions,
    print_ranking,
)
from benchyard.cli.options import JSON, UNITS, Repeated, argument, option
from benchyard.cli.output import print_json
from benchyard.cli.remote import connect, given
from benchyard.core.unit_formatting import ByteUnits

app = typer.Typer()
THRESHOLD = option(
    "Call a node slow only if it falls behind the others by at least this much.",
    default="5",
    metavar="PERCENT",
)
BRANCH = option("Use the latest results of this branch instead of the default branch.")
_MAX_PAGE_SIZE = 10_000
_REPEATABLE = "Repeat the option to compare several."


@app.command()
def compare(
    runs: list[int] | None = argument(
        "The ids of the runs to compare. With one id, compare that run with the previous run.",
        "RUN",
        default=None,
    ),
    by: Literal["hardware", "node", "backend", "runtime", "run"] | None = option(
        "What the columns compare. If you give --backend twice, for example, the default is "
        "backend. Otherwise it is hardware."
    ),
    hardware: Repeated = option(f"Use only this hardware class (an id or a name). {_REPEATABLE}"),
    node: Repeated = option(f"Use only this node (an id or a host name). {_REPEATABLE}"),
    backend: Repeated = option(f"Use only this backend. {_REPEATABLE}"),
    runtime: Repeated = option(f"Use only this runtime. {_REPEATABLE}"),
    branch: str | None = BRANCH,
    baseline: str | None = option(
        "Compare the other columns with this one, such as numpy. The default is the first column."
    ),
    workload: str | None = option("Compare only the cases of this workload."),
    param: Repeated = option(
        "Compare only cases with these values of a parameter.", "--param", "-p", metavar="KEY=V1,V2"
    ),
    shape: Repeated = option(
        "Compare only fully-connected layers of this shape, such as 196x512x512 "
        "(batch x inputs x outputs)."
    ),
    network: str | None = option("Compare only the layers of a network, such as 'MobileNet v2'."),
    source: str | None = option("Compare the results imported from this tool, such as criterion."),
    sort: Literal["case", "worst", "best"] | None = option(
        "How to sort the rows: by the case's name, or with the worst or the best change first."
    ),
    as_json: bool = JSON,
    units: ByteUnits = UNITS,
) -> None:
    """The table has a row for each result, and a column for each thing that is compared. Nothing
    new is measured. To decide a small difference, use `benchyard pair`.

    Examples:
        # Compare all hardware classes by their latest results.
        benchyard compare
        # Compare two backends.
        benchyard compare --backend numpy --backend numba
        # Compare run 57 with run 41.
        benchyard compare 41 57
    """
    query: dict[str, Any] = {
        **{"run": runs, "by": by, "hardware": hardware, "node": node, "backend": backend},
        **{"baseline": baseline, "workload": workload, "network": network, "source": source},
        **{"branch": branch, "runtime": runtime},
        **{"params": " ".join(param or []), "shapes": " ".join(shape or []), "sort": sort},
    }
    api, query = connect(), given(query) | {"limit": _MAX_PAGE_SIZE}
    comparison = api.call("GET", "/comparisons", **query)
    while cursor := comparison["next"]:
        page = api.call("GET", "/comparisons", **query, cursor=cursor)
        comparison |= {"items": comparison["items"] + page["items"], "next": page["next"]}
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison, units)


@app.command()
def precisions(
    workload: str | None = option(
        "Show this workload. The default is fully-connected, if it was measured in several "
        "precisions."
    ),
    hardware: Repeated = option(f"Use only this hardware class (an id or a name). {_REPEATABLE}"),
    node: Repeated = option(f"Use only this node (an id or a host name). {_REPEATABLE}"),
    backend: Repeated = option(f"Use only this backend. {_REPEATABLE}"),
    run: int | None = option("Use this run's results instead of each node's latest results."),
    branch: str | None = BRANCH,
    as_json: bool = JSON,
) -> None:
    """Each figure compares two results from the same node that differ only in the parameter dtype.

    Examples:
        # Measure a layer in three precisions, and then show the speedups.
        benchyard submit fully-connected -p dtype=float32,bfloat16,int8 --wait
        benchyard precisions
    """
    query: dict[str, Any] = {"workload": workload, "hardware": hardware, "node": node}
    query |= {"backend": backend, "run": run, "branch": branch}
    view = connect().call("GET", "/precisions", **given(query))
    if as_json:
        print_json(view)
    else:
        print_precisions(view)


@app.command()
def rank(
    hardware: str | None = argument(
        "The id or name of the hardware class to rank. Without one, every class is judged, and "
        "the table shows the class with the most nodes.",
        default=None,
    ),
    run: int | None = option("Use this run's results instead of each node's latest results."),
    branch: str | None = BRANCH,
    threshold: str = THRESHOLD,
    as_json: bool = JSON,
) -> None:
    """Each node is compared with the median of its hardware class.

    The exit status is 1 if a node is slow or has failed, 3 if a node lacks results or is
    inconclusive, and otherwise 0.

    Examples:
        # Measure every node, and then rank the nodes of one class.
        benchyard submit --suite standard --on all --wait
        benchyard rank "AMD EPYC 9654"
    """
    query = {"hardware": hardware, "run": run, "branch": branch}
    query["threshold"] = threshold.removesuffix("%")
    ranking = connect().call("GET", "/rankings", **given(query))
    if as_json:
        print_json(ranking)
    else:
        print_ranking(ranking)
    verdicts = {node["verdict"] for node in ranking["nodes"]} or {"missing"}
    exit_with_verdict(*verdicts, *(other["verdict"] for other in ranking["other_classes"]))
