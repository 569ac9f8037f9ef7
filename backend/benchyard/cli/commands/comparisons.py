"""The commands that compare and decide."""

from typing import Annotated, Any, Literal

import typer

from benchyard.cli.options import (
    EXIT_FAILED,
    EXIT_INCONCLUSIVE,
    Json,
    Params,
    RunName,
    Tags,
    Units,
    WithParameters,
)

Threshold = Annotated[str, typer.Option(metavar="PERCENT", help="The loss of speed that matters.")]
_EXIT = {"regression": EXIT_FAILED, "failed": EXIT_FAILED, "inconclusive": EXIT_INCONCLUSIVE}
_LARGEST_PAGE = 10_000


def _several(what: str) -> Any:
    return typer.Option(help=f"{what} Give it once to narrow, or several times for the sides.")


def _get(path: str, **query: Any) -> Any:
    from benchyard.cli import remote

    return remote.connect().call("GET", path, **{k: v for k, v in query.items() if v is not None})


def compare(
    runs: Annotated[
        list[int] | None, typer.Argument(metavar="[RUN]...", help="One alone meets the run before.")
    ] = None,
    by: Annotated[
        Literal["hardware", "node", "backend", "run"] | None,
        typer.Option(
            help="What the sides are. Otherwise what is given several times, or hardware."
        ),
    ] = None,
    hardware: Annotated[list[str] | None, _several("A class's id or name.")] = None,
    node: Annotated[list[str] | None, _several("A node's id or host name.")] = None,
    backend: Annotated[list[str] | None, _several("A backend.")] = None,
    baseline: Annotated[str | None, typer.Option(help="A side. Otherwise the first.")] = None,
    workload: Annotated[str | None, typer.Option(help="Only this workload.")] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="KEY=V1,V2", help="Only these.")
    ] = None,
    shape: Annotated[list[str] | None, typer.Option(help="A layer, such as 196x512x512.")] = None,
    network: Annotated[str | None, typer.Option(help="The layers of, say, 'MobileNet v2'.")] = None,
    source: Annotated[str | None, typer.Option(help="Another tool's results.")] = None,
    sort: Annotated[Literal["case", "worst", "best"] | None, typer.Option(help="Of rows.")] = None,
    as_json: Json = False,
    units: Units = "MB",
) -> None:
    """Compare runs, hardware classes, nodes or backends against a baseline."""
    from benchyard.cli import comparison_output, output

    query = {
        **{"run": runs, "by": by, "hardware": hardware, "node": node, "backend": backend},
        **{"baseline": baseline, "workload": workload, "network": network, "source": source},
        **{"params": " ".join(param or []), "shapes": " ".join(shape or []), "sort": sort},
    }
    comparison = _get("/comparisons", **query, limit=_LARGEST_PAGE)
    while cursor := comparison["next"]:
        page = _get("/comparisons", **query, limit=_LARGEST_PAGE, cursor=cursor)
        comparison |= {"items": comparison["items"] + page["items"], "next": page["next"]}
    if as_json:
        output.print_json(comparison)
    else:
        comparison_output.print_comparison(comparison, units)


def check(
    run: Annotated[int, typer.Argument(help="The run's id.")],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="RUN|KEY=VALUE", help="A run or a tag. Otherwise the history."),
    ] = None,
    threshold: Threshold = "5",
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run to finish.")] = False,
    as_json: Json = False,
) -> None:
    """Say in Markdown whether a run got slower.

    Exit status: 0 pass, 1 a regression or a failed job, 3 inconclusive.
    """
    from benchyard.cli import output, remote

    if baseline == "":  # As from a variable that CI left unset.
        raise typer.BadParameter("must be a run's id or a tag", param_hint="--baseline")
    if wait:
        api = remote.connect()
        remote.wait_for(api, api.call("GET", f"/runs/{run}"))
    found = _get(f"/checks/{run}", baseline=baseline, threshold=threshold.removesuffix("%"))
    if as_json:
        output.print_json(found)
    else:
        print(found["markdown"], end="")
    raise typer.Exit(_EXIT.get(found["verdict"], 0))


def pair(
    workload: str,
    a: Annotated[
        list[str] | None,
        typer.Option("-a", metavar="KEY=VALUE", help="A parameter of case A, or backend=NAME."),
    ] = None,
    b: Annotated[list[str] | None, typer.Option("-b", metavar="KEY=VALUE", help="Of B.")] = None,
    param: Params = None,
    rounds: Annotated[int, typer.Option(help="Each case runs once in a round.")] = 10,
    on: Annotated[str, typer.Option(help="As for submit. One node runs it all.")] = "any",
    tag: Tags = None,
    name: RunName = None,
    as_json: Json = False,
    units: Units = "MB",
) -> None:
    """Alternate two cases on one node, and print their ratio with an interval.

    Exit status: 0 decided, 1 a failed job, 3 inconclusive.
    """
    from benchyard.cli import comparison_output, output, remote
    from benchyard.core.text import parse_pairs

    def case(words: list[str] | None, option: str) -> dict[str, Any]:
        params = parse_pairs(words or [], option)
        return ({"backend": params.pop("backend")} if "backend" in params else {}) | {
            "params": params
        }

    request = {
        "workload": workload,
        "a": case(a, "-a"),
        "b": case(b, "-b"),
        **case(param, "--param"),
    }
    request |= {"rounds": rounds, "on": on, "name": name, "tags": parse_pairs(tag or [], "--tag")}
    api = remote.connect()
    queued = api.call("POST", "/pairs", request)
    output.note(f"Run {queued['id']} on {queued['where']}: {api.url}/pairs/{queued['id']}")
    run = remote.wait_for(api, api.call("GET", f"/runs/{queued['id']}"))
    found = api.call("GET", f"/pairs/{run['id']}")
    if as_json:
        output.print_json(found)
    else:
        comparison_output.print_pair(found, units)
    for error in dict.fromkeys(job["error"] for job in run["jobs"] if job["error"]):
        output.note(f"A job failed: {error}")
    raise typer.Exit(_EXIT.get(found["outcome"], 0))


def rank(
    hardware: Annotated[
        str | None, typer.Argument(help="A class's id or name. Otherwise the largest.")
    ] = None,
    run: Annotated[int | None, typer.Option(help="Otherwise each node's latest results.")] = None,
    threshold: Threshold = "5",
    as_json: Json = False,
) -> None:
    """Rank a hardware class's nodes against their median.

    Exit status: 0 all are sound, 1 one is slow or failed, 3 one is missing or inconclusive.
    """
    from benchyard.cli import comparison_output, output

    found = _get("/rankings", hardware=hardware, run=run, threshold=threshold.removesuffix("%"))
    if as_json:
        output.print_json(found)
    else:
        comparison_output.print_ranking(found)
    verdicts = {node["verdict"] for node in found["nodes"]} or {"missing"}
    if verdicts & {"slow", "failed"}:
        raise typer.Exit(EXIT_FAILED)
    raise typer.Exit(EXIT_INCONCLUSIVE if verdicts & {"missing", "inconclusive"} else 0)


def register(app: typer.Typer) -> None:
    for command in (compare, check, rank):
        app.command()(command)
    app.command(cls=WithParameters)(pair)
