"""The command `pair`, which measures two sides in turn, through the server or on this machine."""

from pathlib import Path
from typing import Any

import typer
from pydantic import ValidationError

from benchyard.cli import repo_options, requests
from benchyard.cli.comparison_output import exit_with_verdict, print_pair
from benchyard.cli.git.option import GIT, read_git
from benchyard.cli.options import JSON, UNITS, Repeated, flag, key_values, option
from benchyard.cli.output import note, print_json, print_json_or_text, progress_bar
from benchyard.cli.remote import connect, given
from benchyard.core.errors import BadInput, as_bad_input, quote
from benchyard.core.pair_requests import PairQuestion, as_variant, expand_pair
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.suites import SUITES
from benchyard.core.text import parse_pairs
from benchyard.core.unit_formatting import ByteUnits

app = typer.Typer()


@app.command(cls=requests.GitWorkloadCommand)
def pair(
    workload: str | None = requests.WORKLOAD_OR_SUITE,
    suite: str | None = requests.SUITE,
    repo: str | None = repo_options.REPO,
    a: Repeated = key_values(
        "A setting of side A, the baseline, such as backend=numpy. The key is a parameter of the "
        "workload, or backend, runtime or rev.",
        "-a",
    ),
    b: Repeated = key_values("A setting of side B, such as backend=numba or threads=2.", "-b"),
    param: Repeated = key_values(
        "A setting that both sides share, such as batch=64.", "--param", "-p"
    ),
    threshold: str = option(
        "Ignore a difference that is smaller than this.", default="2", metavar="PERCENT"
    ),
    time: float | None = option(
        "Stop after this long, even without a verdict. The default is 30 for each case, and at "
        "least 60.",
        metavar="SECONDS",
    ),
    rounds: int | None = option(
        "Measure exactly this many rounds, even if the verdict is clear earlier. Each round starts "
        "a new process for each side.",
        metavar="N",
    ),
    local: bool = repo_options.LOCAL,
    device: str | None = option(
        "With --local, measure on this device: cpu, or a GPU such as gpu0."
    ),
    on: str | None = repo_options.ON,
    tag: Repeated = requests.TAGS,
    git: Path | None = GIT,
    name: str | None = requests.NAME,
    time_limit: float | None = requests.TIME_LIMIT,
    dry_run: bool = flag(
        "--dry-run", "Check the settings and estimate the time, but measure nothing."
    ),
    benchmark: Repeated = repo_options.BENCHMARKS,
    profile: bool = repo_options.PROFILE,
    profile_dir: Path | None = repo_options.PROFILE_DIR,
    as_json: bool = JSON,
    units: ByteUnits = UNITS,
) -> None:
    """The two variants are side A and side B. They take turns on one device, so noise affects both
    alike. Benchyard stops as soon as it can say how B compares with A.

    The exit status is 0 if there is a verdict, 1 if the job failed, and 3 if the result is
    inconclusive.

    Examples:
        # Is the numba backend faster than numpy on this machine?
        benchyard pair rnn -a backend=numpy -b backend=numba --local
        # Does another numpy version change the speed? See `benchyard runtimes`.
        benchyard pair --suite quick -p backend=numpy -b runtime=numpy-2.3
        # Compare two revisions of your own code.
        benchyard pair --repo . -a rev=v1.2 -b rev=main --local
    """
    of_server = {"--on": on, "--tag": tag, "--git": git, "--name": name, "--dry-run": dry_run}
    repo_options.refuse_given(of_server if local else {}, repo_options.NEEDS_SERVER)
    if repo:
        from benchyard.cli.repo_output import prepare_profile_dir, print_paired

        of_workloads = {"WORKLOAD": workload, "--suite": suite, "--device": device, "--git": git}
        repo_options.refuse_given(of_workloads, repo_options.NOT_WITH_REPO)
        prepare_profile_dir(profile_dir)
        own = {"benchmarks": benchmark, "profile": profile or bool(profile_dir)}
        task = repo_options.make_task(
            "pair", threshold, time, rounds, **own, **_revisions(a, b, param)
        )
        if dry_run:
            from benchyard.cli.remote_repo import print_estimate

            request = repo_options.server_request(repo, task, time_limit, on, tag, name)
            return print_estimate(request, as_json)
        outcome = repo_options.carry_out(repo, task, local, time_limit, on, tag, name)
        return print_paired(outcome, as_json, units, profile_dir)
    of_repos = {"--benchmark": benchmark, "--profile": profile, "--profile-dir": profile_dir}
    repo_options.refuse_given(of_repos, repo_options.NEEDS_REPO)
    requests.require_one_source(workload, suite)
    if not (a or b):
        note("Neither -a nor -b is given, so both sides are the same, and only noise is measured.")
    run = requests.run_request(workload, None, suite, "auto", on or "any", tag, name, time_limit)
    fields = {field: run.get(field) for field in ("workload", "suite", "cases")}
    fields |= {"a": _side(a, "-a"), "b": _side(b, "-b"), **_side(param, "--param")}
    fields |= {"threshold": threshold.removesuffix("%"), "time": time, "rounds": rounds}
    try:
        question = PairQuestion.model_validate(fields)
    except ValidationError as error:
        raise as_bad_input(error.errors()) from None
    question.require_one_source()
    if local:
        repo_options.refuse_given({"--time-limit": time_limit}, repo_options.NEEDS_SERVER)
        findings, log = _measure_here(question, device)
    elif device:
        raise BadInput.at("--device", "can only be used with --local; on a server, use --on")
    else:
        request = question.model_dump(mode="json", exclude_defaults=True)
        request |= {field: run[field] for field in ("on", "tags", "name", "time_limit_seconds")}
        request |= given({"git": read_git(git, run["tags"])})
        if dry_run:
            estimate = connect().call("POST", "/pairs/estimate", request)
            return print_json_or_text(estimate, f"{estimate['summary']}.", as_json)
        findings, log = _measure_on_server(request)
    if as_json:
        print_json(findings)
    else:
        print_pair(findings, units)
    if findings["error"]:
        note(f"{findings['error']}\n{log}".rstrip())
    return exit_with_verdict(findings["outcome"])


def _revisions(a: Repeated, b: Repeated, shared: Repeated) -> dict[str, Any]:
    """The fields of a task that pairs two revisions or runtimes of a repository."""
    both = parse_pairs(shared or [], "--param")
    sides = {"a": both | parse_pairs(a or [], "-a"), "b": both | parse_pairs(b or [], "-b")}
    for side, settings in sides.items():
        if unknown := settings.keys() - {"rev", "runtime"}:
            problem = f"with --repo, the key must be rev or runtime; got {quote(min(unknown))}"
            raise BadInput.at(f"-{side}", problem)
    runtimes = {side: own.get("runtime", DEFAULT_RUNTIME) for side, own in sides.items()}
    return {"base": sides["a"].get("rev"), "rev": sides["b"].get("rev"), "runtimes": runtimes}


def _side(settings: Repeated, option_name: str) -> dict[str, Any]:
    return as_variant(parse_pairs(settings or [], option_name))


def _measure_on_server(request: dict[str, Any]) -> tuple[Any, str]:
    """Returns the pair, and its log if it failed."""
    api = connect()
    run_id = api.call("POST", "/pairs", request)["id"]
    note(f"Run {run_id}: {api.url}/pairs/{run_id}")
    [job] = api.wait_for(api.call("GET", f"/runs/{run_id}"))["jobs"]
    return api.call("GET", f"/pairs/{run_id}"), job.get("log", "")


def _measure_here(question: PairQuestion, device: str | None) -> tuple[Any, str]:
    from benchyard.cli.local import pair_here
    from benchyard.stats.verdicts.pair_findings import describe_progress, pair_findings

    if question.suite and question.suite not in SUITES:
        known = f"{', '.join(SUITES)} or a TOML file"
        raise BadInput.at(
            "--suite", f"with --local it must be {known}; got {quote(question.suite)}"
        )
    entries = SUITES[question.suite].cases if question.suite else question.cases
    cases = expand_pair(question, entries, is_for_gpu=(device or "").startswith("gpu"))
    asked = question.spec_of(cases)
    with progress_bar() as show:
        show("Measuring the first round.", 0)
        done = pair_here(
            [(case.a, case.b) for case in cases],
            threshold=asked.threshold,
            seconds=asked.seconds,
            rounds=asked.rounds,
            device=device,
            show=lambda now: show(describe_progress(now), now.seconds / asked.allowed_seconds),
        )
    failure = done.outcome.failure
    findings = pair_findings(
        asked, done.report, "failed" if failure else "succeeded", done.where, failure
    )
    return findings.model_dump(mode="json"), done.outcome.log
