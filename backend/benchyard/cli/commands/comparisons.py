"""The commands that compare stored results: `compare`, `check` and `rank`."""

from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

import typer

from benchyard.cli.comparison_output import exit_with_verdict, print_comparison, print_ranking
from benchyard.cli.options import JSON, UNITS, Repeated, argument, flag, option
from benchyard.cli.output import note, print_json, print_json_or_text
from benchyard.cli.remote import connect, given
from benchyard.core.units import ByteUnits

if TYPE_CHECKING:
    from benchyard.cli.client import Client

app = typer.Typer()
THRESHOLD = option("Ignore a loss of speed smaller than this.", default="5", metavar="PERCENT")
BRANCH = option("Use the latest results of this branch, and not those of the default branch.")
_GRACE_SECONDS = 30  # For a pair to start, and to finish its last round.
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
        "What to compare. The default is whatever you named several of, or else hardware."
    ),
    hardware: Repeated = option(f"Use only this hardware class (an id or a name). {_REPEATABLE}"),
    node: Repeated = option(f"Use only this node (an id or a host name). {_REPEATABLE}"),
    backend: Repeated = option(f"Use only this backend. {_REPEATABLE}"),
    runtime: Repeated = option(f"Use only this runtime. {_REPEATABLE}"),
    branch: str | None = BRANCH,
    baseline: str | None = option("The side to compare the others with. The default is the first."),
    workload: str | None = option("Compare only the cases of this workload."),
    param: Repeated = option(
        "Compare only cases with these values of a parameter.", "--param", "-p", metavar="KEY=V1,V2"
    ),
    shape: Repeated = option("Compare only layers of this shape, such as 196x512x512."),
    network: str | None = option("Compare only the layers of a network, such as 'MobileNet v2'."),
    source: str | None = option("Compare the results imported from this tool, such as criterion."),
    sort: Literal["case", "worst", "best"] | None = option(
        "How to sort the rows: by the case's name, or with the worst or the best change first."
    ),
    as_json: bool = JSON,
    units: ByteUnits = UNITS,
) -> None:
    """Each of the things compared is a side, and has one column. One side is the baseline."""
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
def check(
    run: int = argument("The id of the run to check."),
    baseline: str | None = option(
        "Compare with this run id, branch or commit, or with the latest run that has this tag "
        "(KEY=VALUE). By default, a run on a branch is compared with its merge base, and a run on "
        "the default branch with the history before it.",
    ),
    threshold: str | None = option(
        "Ignore a loss smaller than this. The default is 5, or any loss at all for an exactly "
        "constant series, such as a count.",
        metavar="PERCENT",
    ),
    wait: bool = flag(
        "--wait",
        "Wait until the run has finished. If the check is then inconclusive, measure what would "
        "decide it, where a node can.",
    ),
    time: int = option(
        "With --wait, measure for about this long at most. With 0, measure nothing.",
        default=300,
        min=0,
        max=86_400,
        metavar="SECONDS",
    ),
    as_json: bool = JSON,
) -> None:
    """The report is printed as Markdown.

    The exit status is 0 for a pass, 1 for a regression or a failed job, and 3 if inconclusive.
    """
    if baseline == "":  # This happens when a CI variable is unset.
        raise typer.BadParameter(
            "must be a run's id, a branch, a commit or a tag", param_hint="--baseline"
        )
    if threshold == "":
        raise typer.BadParameter("must be a percentage", param_hint="--threshold")
    api = connect()
    query = {"baseline": baseline, "threshold": threshold and threshold.removesuffix("%")}
    if wait:
        api.wait_for(api.call("GET", f"/runs/{run}"))
    report = api.call("GET", f"/checks/{run}", **given(query))
    can_measure = any(step["is_automatic"] for step in report["next_steps"])
    if wait and time and (can_measure or report["measuring_run_ids"]):
        _measure_doubts(api, report, given(query), time)
        report = api.call("GET", f"/checks/{run}", **given(query))
    print_json_or_text(report, report["markdown"], as_json)
    exit_with_verdict(report["verdict"])


def _measure_doubts(api: "Client", report: Any, query: dict[str, Any], seconds: int) -> None:
    from benchyard_worker.agent.api_client import Refused

    deadline = monotonic() + seconds + _GRACE_SECONDS
    try:
        report = api.call("POST", f"/checks/{report['run_id']}/measure", {"time": seconds}, **query)
    except Refused as refusal:  # The token may only read, or the queue is full.
        note(f"Cannot measure what would decide the check: {refusal}")
    for run_id in report["measuring_run_ids"]:
        run = api.call("GET", f"/runs/{run_id}")
        note(f"{run['name']}: {api.url}/runs/{run_id}")
        api.wait_for(run, deadline)


@app.command()
def rank(
    hardware: str | None = argument(
        "A hardware class's id or name. The default is the class with the most nodes.", default=None
    ),
    run: int | None = option("Use this run's results in place of each node's latest results."),
    branch: str | None = BRANCH,
    threshold: str = THRESHOLD,
    as_json: bool = JSON,
) -> None:
    """Each node is compared with the median of its hardware class.

    The exit status is 1 if a node is slow or failed, 3 if one lacks results or is inconclusive,
    and otherwise 0.
    """
    query = {"hardware": hardware, "run": run, "branch": branch}
    query["threshold"] = threshold.removesuffix("%")
    ranking = connect().call("GET", "/rankings", **given(query))
    if as_json:
        print_json(ranking)
    else:
        print_ranking(ranking)
    exit_with_verdict(*({node["verdict"] for node in ranking["nodes"]} or {"missing"}))
