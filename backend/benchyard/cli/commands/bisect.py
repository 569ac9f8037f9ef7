"""The command `bisect`, which finds the commit that made a repository's benchmark slower."""

from pathlib import Path

import typer

from benchyard.cli import repo_options, requests
from benchyard.cli.options import JSON, Repeated, argument, option

app = typer.Typer()


@app.command()
def bisect(
    good: str = argument("A branch, tag or commit from before the slowdown.", "GOOD"),
    bad: str = argument("A later branch, tag or commit that is slow.", "BAD"),
    repo: str | None = repo_options.REPO,
    local: bool = repo_options.LOCAL,
    on: str | None = repo_options.ON,
    tag: Repeated = requests.TAGS,
    benchmark: Repeated = repo_options.BENCHMARKS,
    threshold: str = option(
        "Ignore a slowdown that is smaller than this.", default="2", metavar="PERCENT"
    ),
    time: float | None = option(
        "Stop comparing two commits after this long, even if it is not clear which is faster.",
        metavar="SECONDS",
    ),
    time_limit: float | None = requests.TIME_LIMIT,
    profile: bool = repo_options.PROFILE,
    profile_dir: Path | None = repo_options.PROFILE_DIR,
    as_json: bool = JSON,
) -> None:
    """Benchyard compares GOOD with BAD, picks the benchmark that slowed down most, and searches
    the commits between them. It skips commits that do not build.

    The exit status is 0 if there is an answer, 1 if BAD fails to build or run, and 3 if the search
    is inconclusive.

    Examples:
        # Find which commit since the tag v1.2 made this checkout slower.
        benchyard bisect --repo . v1.2 main --local
    """
    from benchyard.cli.repo_output import prepare_profile_dir, print_bisection

    prepare_profile_dir(profile_dir)
    revisions = {"base": good, "rev": bad, "benchmarks": benchmark}
    task = repo_options.make_task(
        "bisect", threshold, time, None, profile=profile or bool(profile_dir), **revisions
    )
    outcome = repo_options.carry_out(repo or ".", task, local, time_limit, on, tag)
    print_bisection(outcome, as_json, profile_dir)
