"""The command `check`, which says whether a stored run or a revision got slower."""

from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli import repo_options, requests
from benchyard.cli.comparison_output import exit_with_verdict
from benchyard.cli.options import JSON, Repeated, argument, flag, option
from benchyard.cli.output import note, print_json_or_text
from benchyard.cli.remote import connect, given
from benchyard.core.errors import BadInput

if TYPE_CHECKING:
    from benchyard.cli.client import Client

app = typer.Typer()
_WAIT_SECONDS = 300
_GRACE_SECONDS = 30  # For a pair to start, and to finish its last round.


@app.command()
def check(
    run: int | None = argument(
        "The id of the stored run to check. Leave this out if you give --repo.", default=None
    ),
    baseline: str | None = option(
        "Compare with this run id, branch or commit, or with the latest run that has this tag "
        "(KEY=VALUE). By default, a run on a branch is compared with its merge base, and a run on "
        "the default branch with the history before it.",
    ),
    threshold: str | None = option(
        "Ignore a slowdown that is smaller than this. The default is 5, or 2 with --repo. For a "
        "series that never varies, such as a count, any change for the worse counts by default.",
        metavar="PERCENT",
    ),
    wait: bool = flag(
        "--wait",
        "Wait until the run has finished. If the check is then inconclusive, take more "
        "measurements to decide it, if a node can run them.",
    ),
    time: int | None = option(
        "Stop measuring after about this long, even without a verdict. With --repo, the default is "
        f"30 for each benchmark, and at least 60. With --wait, the default is {_WAIT_SECONDS}, "
        "and 0 takes no more measurements.",
        min=0,
        max=86_400,
        metavar="SECONDS",
    ),
    repo: str | None = repo_options.REPO,
    base: str | None = option(
        "With --repo, name the branch that the change will be merged into, such as main.",
        metavar="BRANCH",
    ),
    rev: str | None = repo_options.REV,
    local: bool = flag("--local", "With --repo, measure on this machine, without a server."),
    on: str | None = repo_options.ON,
    tag: Repeated = requests.TAGS,
    benchmark: Repeated = repo_options.BENCHMARKS,
    profile: bool = repo_options.PROFILE,
    profile_dir: Path | None = repo_options.PROFILE_DIR,
    time_limit: float | None = repo_options.TIME_LIMIT,
    as_json: bool = JSON,
) -> None:
    """With --repo, Benchyard measures your change and the commit that it branched from. With a
    run's id, it compares that run's stored results with earlier ones. The report is Markdown.

    The exit status is 0 for a pass, 1 for a regression or a failed job, and 3 if the check is
    inconclusive.

    Examples:
        # Check whether your changes since the branch main made anything slower.
        benchyard check --repo . --base main --local
        # Check run 57 once it has finished, and ignore slowdowns below 10%.
        benchyard check 57 --wait --threshold 10
    """
    if repo:
        from benchyard.cli.repo_output import prepare_profile_dir, print_check

        repo_options.refuse_given({"RUN": run, "--baseline": baseline}, repo_options.NOT_WITH_REPO)
        if not base:
            raise BadInput.at("--base", "name the branch to compare with, such as main")
        prepare_profile_dir(profile_dir)
        own = {"benchmarks": benchmark, "profile": profile or bool(profile_dir)}
        task = repo_options.make_task("check", threshold, time, None, base=base, rev=rev, **own)
        outcome = repo_options.carry_out(repo, task, local, time_limit, on, tag)
        print_check(outcome, as_json, profile_dir)
        return
    of_repos = {"--base": base, "--rev": rev, "--local": local, "--benchmark": benchmark}
    profiling = {"--profile": profile, "--profile-dir": profile_dir, "--time-limit": time_limit}
    repo_options.refuse_given(
        of_repos | profiling | {"--on": on, "--tag": tag}, repo_options.NEEDS_REPO
    )
    if run is None:
        raise BadInput.at(
            "RUN", "give the id of a run, or check a repository with --repo . --base main --local"
        )
    _check_run(run, baseline, threshold, wait, _WAIT_SECONDS if time is None else time, as_json)


def _check_run(
    run: int, baseline: str | None, threshold: str | None, wait: bool, time: int, as_json: bool
) -> None:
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
    if not report["results"] or report["verdict"] == "failed":
        _check_repository_pair(api, run, as_json)
    can_measure = any(step["is_automatic"] for step in report["next_steps"])
    if wait and time and (can_measure or report["measuring_run_ids"]):
        _measure_doubts(api, report, given(query), time)
        report = api.call("GET", f"/checks/{run}", **given(query))
    print_json_or_text(report, report["markdown"], as_json)
    exit_with_verdict(report["verdict"])


def _check_repository_pair(api: "Client", run_id: int, as_json: bool) -> None:
    """A finished pair of two revisions has no series, but its own verdict. That is printed."""
    run = api.call("GET", f"/runs/{run_id}/summary")
    if run["repo_kind"] in ("pair", "check") and run["state"] not in ("queued", "running"):
        from benchyard.cli.remote_repo import outcome_of
        from benchyard.cli.repo_output import print_check

        print_check(outcome_of(api, run_id), as_json, None)
        raise typer.Exit


def _measure_doubts(api: "Client", report: Any, query: dict[str, Any], seconds: int) -> None:
    from benchyard_worker.agent.api_client import Refused

    deadline = monotonic() + seconds + _GRACE_SECONDS
    try:
        report = api.call("POST", f"/checks/{report['run_id']}/measure", {"time": seconds}, **query)
    except Refused as refusal:  # The token may only read, or the queue is full.
        note(f"Cannot take more measurements to decide the check: {refusal}")
    for run_id in report["measuring_run_ids"]:
        run = api.call("GET", f"/runs/{run_id}")
        note(f"{run['name']}: {api.url}/runs/{run_id}")
        api.wait_for(run, deadline)
