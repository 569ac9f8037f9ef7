"""The commands that measure: `bench` on this machine, and `submit` through the server."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli import repo_options, requests
from benchyard.cli.git.option import GIT, read_git
from benchyard.cli.options import CSV, JSON, UNITS, WAIT, Repeated, flag, option
from benchyard.cli.output import note, print_json_or_text
from benchyard.cli.remote import connect, given
from benchyard.cli.reporting import Reporter
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.expectations import parse_references
from benchyard.core.text import parse_pairs
from benchyard.core.unit_formatting import ByteUnits
from benchyard.formats.babelstream_layout import Layout

if TYPE_CHECKING:
    from benchyard.core.repo_tasks import RepoTask

app = typer.Typer()
LAYOUT = option("Print STREAM results in the layout of BabelStream's table or CSV.")


@app.command(cls=requests.WorkloadCommand)
def bench(
    workload: str | None = requests.WORKLOAD_OR_SUITE,
    param: Repeated = requests.PARAMS,
    suite: str | None = requests.SUITE,
    output: Path | None = option(
        "Append the results to this file, which `benchyard accept` and `benchyard import` read.",
        metavar="FILE.jsonl",
    ),
    burn_in: str | None = requests.BURN_IN,
    reference: Repeated = requests.REFERENCES,
    tag: Repeated = requests.TAGS,
    name: str | None = requests.NAME,
    backend: str = requests.BACKEND,
    runtime: Repeated = requests.RUNTIMES,
    device: str | None = option("The device to measure on: cpu, or a GPU such as gpu0."),
    repo: str | None = option(
        "Measure the benchmarks of the git checkout in this folder. See `benchyard init`.",
        metavar="PATH",
    ),
    rev: str | None = repo_options.REV,
    benchmark: Repeated = repo_options.BENCHMARKS,
    time_limit: float | None = repo_options.TIME_LIMIT,
    local: bool = flag(
        "--local", "This has no effect, because `bench` is always local.", hidden=True
    ),
    as_json: bool = JSON,
    as_csv: bool = CSV,
    layout: Layout | None = LAYOUT,
    units: ByteUnits = UNITS,
) -> None:
    """The results are printed, and not stored. To keep a history, use `benchyard submit`.

    Examples:
        # Measure memory bandwidth.
        benchyard bench stream
        # Measure a GRU network on one thread, with the numpy backend.
        benchyard bench rnn -p cell=gru -p threads=1 --backend numpy
        # Run a whole suite, and save its results in a file.
        benchyard bench --suite standard --output node1.jsonl
        # Run the benchmarks of the git checkout in the current folder.
        benchyard bench --repo .
    """
    reporter = Reporter(as_json, as_csv, units, layout, workload)
    if not output:
        repo_options.refuse_given({"--tag": tag, "--name": name}, "can only be used with --output")
    of_suites = {
        "--suite": suite,
        "--output": output,
        "--burn-in": burn_in,
        "--reference": reference,
    }
    if repo:
        of_workloads = {"WORKLOAD": workload, "--param": param, "--backend": backend != "auto"}
        others = of_suites | {"--device": device}
        repo_options.refuse_given(of_workloads | others, repo_options.NOT_WITH_REPO)
        return _bench_repo(repo, rev, benchmark, runtime, time_limit, reporter)
    of_repos = {"--rev": rev, "--benchmark": benchmark, "--time-limit": time_limit}
    repo_options.refuse_given(of_repos, repo_options.NEEDS_REPO)
    requests.require_one_source(workload, suite)
    if suite and param:
        raise BadInput.at("--param", "cannot be combined with --suite")
    params, runtimes = parse_pairs(param or [], "--param"), requests.runtime_names(runtime)
    if not workload or any(of_suites.values()):
        from benchyard.cli import local_suite

        chosen = local_suite.choose_suite(
            suite, workload, params, backend, runtimes, device, burn_in
        )
        run = local_suite.new_run(name or workload or f"{Path(suite or '').stem} suite", tag)
        jobs = local_suite.measure_suite(chosen, reference, device, run, output)
        return reporter.report_jobs(jobs, reply={"jobs": jobs})
    from benchyard.cli.local import measure_here

    cases = [Case.parse(workload, params, backend, name) for name in runtimes]
    jobs = measure_here(cases, device)
    reporter.report_jobs(jobs, reply={"jobs": jobs} if len(jobs) > 1 else jobs[0])
    return None


def _measuring_task(rev: str | None, benchmarks: Repeated, runtimes: Repeated) -> "RepoTask":
    runtime, *others = requests.runtime_names(runtimes)
    if others:
        raise BadInput.at(
            "--runtime", "takes only one name with --repo; to compare two, use `benchyard pair`"
        )
    both = {"a": runtime, "b": runtime}
    return repo_options.make_task("measure", rev=rev, benchmarks=benchmarks, runtimes=both)


def _bench_repo(
    repo: str,
    rev: str | None,
    benchmarks: Repeated,
    runtimes: Repeated,
    time_limit: float | None,
    reporter: Reporter,
) -> None:
    from benchyard.cli.repo_output import print_measured

    task = _measuring_task(rev, benchmarks, runtimes)
    outcome = repo_options.carry_out(repo, task, is_local=True, time_limit=time_limit)
    print_measured(outcome, reporter.as_json, reporter.as_csv, reporter.units)


@app.command(cls=requests.GitWorkloadCommand)
def submit(
    workload: str | None = requests.WORKLOAD_OR_SUITE,
    param: Repeated = requests.PARAMS,
    suite: str | None = requests.SUITE,
    repo: str | None = option(
        "Measure the benchmarks of this repository, as `benchyard repos` lists it.", metavar="NAME"
    ),
    rev: str | None = option(
        "With --repo, measure this branch, tag or commit instead of the default branch. A range "
        "such as v1.0..main measures each of its commits that has no results yet."
    ),
    benchmark: Repeated = repo_options.BENCHMARKS,
    backend: str = requests.BACKEND,
    runtime: Repeated = requests.RUNTIMES,
    on: str = requests.ON,
    tag: Repeated = requests.TAGS,
    git: Path | None = GIT,
    name: str | None = requests.NAME,
    time_limit: float | None = requests.TIME_LIMIT,
    burn_in: str | None = requests.BURN_IN,
    reference: Repeated = requests.REFERENCES,
    dry_run: bool = flag(
        "--dry-run", "Count the jobs and estimate their time, but submit nothing."
    ),
    wait: bool = WAIT,
    as_json: bool = JSON,
    as_csv: bool = CSV,
    layout: Layout | None = LAYOUT,
    units: ByteUnits = UNITS,
) -> None:
    """The server queues the jobs, and the nodes run them. Several values, as in -p threads=1,2,4,
    make a sweep: one job for each combination of values.

    Examples:
        # Measure memory bandwidth on one and on two threads, and print the results.
        benchyard submit stream -p threads=1,2 --wait
        # Run the suite "quick" on every node.
        benchyard submit --suite quick --on all
    """
    reporter = Reporter(as_json, as_csv, units, layout, workload)
    if (as_csv or layout) and not wait:
        raise BadInput.at("--csv" if as_csv else "--layout", "prints results, so it needs --wait")
    if repo:
        of_workloads = {"WORKLOAD": workload, "--param": param, "--backend": backend != "auto"}
        others = {"--suite": suite, "--git": git, "--burn-in": burn_in, "--reference": reference}
        repo_options.refuse_given(of_workloads | others, repo_options.NOT_WITH_REPO)
        task = _measuring_task(rev, benchmark, runtime)
        request = repo_options.server_request(repo, task, time_limit, on, tag, name)
    else:
        repo_options.refuse_given({"--rev": rev, "--benchmark": benchmark}, repo_options.NEEDS_REPO)
        requests.require_one_source(workload, suite)
        request = requests.run_request(
            workload, param, suite, backend, on, tag, name, time_limit, runtime
        )
        request |= _git_field(git, request["tags"])
        request |= given(
            {"burn_in": burn_in, "references": parse_references(reference or []) or None}
        )
    api, path = connect(), "/repos/runs" if repo else "/runs"
    estimate = api.call("POST", f"{path}/estimate", request)
    if dry_run:
        print_json_or_text(estimate, f"{estimate['summary']}.", as_json)
    else:
        note(f"{estimate['summary']}.")
        reporter.report_new_run(api, api.call("POST", path, request), wait)


def _git_field(path: Path | None, tags: dict[str, str]) -> dict[str, Any]:
    return given({"git": read_git(path, tags)})
