"""The options of the commands that measure a repository, and the task that is built from them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from benchyard.cli.options import Repeated, flag, option
from benchyard.cli.requests import run_request
from benchyard.core.errors import BadInput, as_bad_input, quote

if TYPE_CHECKING:
    from benchyard.core.repo_tasks import RepoOutcome, RepoTask

REPO = option(
    "Measure the benchmarks of this git repository. With --local, give the folder of a checkout. "
    "Otherwise give a name that `benchyard repos` lists.",
    metavar="PATH|NAME",
)
REV = option(
    "With --repo, measure this branch, tag or commit. For a checkout, the default is its working "
    "tree, with your uncommitted changes."
)
BENCHMARKS = option(
    "With --repo, run only the benchmarks with this name, such as 'sort*', where * is a wildcard. "
    "This option can be repeated.",
    "--benchmark",
    metavar="NAME",
)
PROFILE = flag(
    "--profile", "With --repo, show the functions whose time grew most, and save a flame graph."
)
PROFILE_DIR = option(
    "Do the same as --profile, but save the flame graphs in this folder, not a temporary one.",
    metavar="FOLDER",
)
ON = option(
    "Choose the node that measures, such as node1 or label:ci. `benchyard submit --help` lists all "
    "forms. This option needs a server.",
    metavar="TARGET",
)
LOCAL = flag("--local", "Measure on this machine, without a server. The results are not stored.")
TIME_LIMIT = option(
    "With --repo, stop and fail after this long, including the builds.", metavar="SECONDS"
)
NEEDS_SERVER = "needs a server, so it cannot be combined with --local"
NEEDS_REPO = "can only be used with --repo"
NOT_WITH_REPO = "cannot be combined with --repo"
_OPTION_OF_FIELD = {"seconds": "--time", "benchmarks": "--benchmark", "runtimes": "runtime"}


def refuse_given(options: Mapping[str, object], reason: str) -> None:
    """`options` has each option's value by its name. Those that were left out are false."""
    for name, value in options.items():
        if value:
            raise BadInput.at(name, reason)


def make_task(
    kind: str,
    threshold: str | None = None,
    seconds: float | None = None,
    rounds: int | None = None,
    **fields: Any,
) -> "RepoTask":
    """`threshold` is a percentage. Fields that are None get their defaults."""
    from pydantic import ValidationError

    from benchyard.core.pairing import DEFAULT_THRESHOLD, MAX_THRESHOLD, MIN_THRESHOLD
    from benchyard.core.repo_tasks import RepoTask

    try:
        fraction = DEFAULT_THRESHOLD if threshold is None else float(threshold.rstrip("% ")) / 100
    except ValueError:
        fraction = 0
    if not MIN_THRESHOLD <= fraction <= MAX_THRESHOLD:
        limits = f"{100 * MIN_THRESHOLD:g} to {100 * MAX_THRESHOLD:g}"
        raise BadInput.at("--threshold", f"must be a percentage from {limits}")
    fields = {name: value for name, value in fields.items() if value is not None}
    fields["limits"] = {"threshold": fraction, "seconds": seconds, "rounds": rounds}
    try:
        return RepoTask.model_validate(fields | {"kind": kind})
    except ValidationError as error:
        items = [item | {"loc": [_option_of(item["loc"])]} for item in map(dict, error.errors())]
        raise as_bad_input(items) from None


def _option_of(path: Any) -> str:
    field = path[1] if path[0] == "limits" else path[0]
    return _OPTION_OF_FIELD.get(field, f"--{field}")


def carry_out(
    repo: str,
    task: "RepoTask",
    is_local: bool,
    time_limit: float | None = None,
    on: str | None = None,
    tags: Repeated = None,
    name: str | None = None,
) -> "RepoOutcome":
    if is_local:
        from benchyard.cli.local_repo import run_here

        refuse_given({"--on": on, "--tag": tags, "--name": name}, NEEDS_SERVER)
        return run_here(repo, task, time_limit)
    from benchyard.cli.remote_repo import run_on_server

    return run_on_server(server_request(repo, task, time_limit, on, tags, name))


def server_request(
    repo: str,
    task: "RepoTask",
    time_limit: float | None,
    on: str | None,
    tags: Repeated,
    name: str | None,
) -> dict[str, Any]:
    if "/" in repo or repo.startswith("."):
        advice = "give a name from `benchyard repos`, or use --local (or `bench`) for a folder"
        raise BadInput.at("--repo", f"the server cannot read {quote(repo)}; {advice}")
    run = run_request(None, None, None, "auto", on or "any", tags, name, time_limit)
    shared = {field: run[field] for field in ("on", "tags", "name", "time_limit_seconds")}
    return {"repo": repo, **task.model_dump(mode="json"), **shared}
