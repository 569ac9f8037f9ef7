"""The options that describe a run, and the API request that is built from them."""

import math
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from benchyard.cli.git.option import GitCommand
from benchyard.cli.options import argument, key_values, option
from benchyard.core.cases import runtime_axis
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, quote
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.suite_toml import parse_suite
from benchyard.core.suites import SUITES, Suite
from benchyard.core.text import decode, parse_pairs, split_values, sweep_values

_MAX_SUITE_BYTES = 1_000_000

WORKLOAD_OR_SUITE = argument(
    "One of the workloads below. Leave it out with --suite or --repo.", default=None
)
PARAMS = key_values("Set one of the workload's parameters, listed below.", "--param", "-p")
SUITE = option("Run a suite in place of a workload. Give its name or a TOML file.")
BACKEND = option("The backend to measure. 'auto' picks the device's fastest.", default="auto")
RUNTIMES = option(
    "The runtime to measure in; see `benchyard runtimes`. Several make a sweep.",
    metavar="NAME",
)
ON = option(
    "Where to run: any, cpu, gpu, gpu:MODEL, class:NAME, label:NAME, NODE or NODE:gpu0. Each picks "
    "one matching device. To run on every match, use 'all' or a prefix, as in all:gpu.",
    default="any",
    metavar="TARGET",
)
TAGS = key_values("Tag the run, as in branch=main.")
NAME = option("Give the run a name.")
TIME_LIMIT = option("Fail any job that runs for longer than this.", metavar="SECONDS")
BURN_IN = option("Repeat the cases on each node for this long, such as 8h.", metavar="TIME")
REFERENCES = option(
    "The run, or without a server the file, that expectations such as '>= 95% of golden' refer "
    "to. With several references, repeat this option as NAME=RUN.",
    metavar="RUN|FILE",
)


class WorkloadCommand(TyperCommand):
    """A command whose help ends with every workload's parameters."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        for workload in WORKLOADS.values():
            with formatter.section(f"Workload {workload.name}"):
                backends = ", ".join(workload.backends)
                formatter.write_text(f"{workload.description} Backends: {backends}.")
                formatter.write_paragraph()
                rows = []
                for name, field in workload.fields.items():
                    limits = f"[{field.allowed}; default: {field.default_text}]"
                    rows.append((name, f"{field.description} {limits}".strip()))
                formatter.write_dl(rows)


class GitWorkloadCommand(GitCommand, WorkloadCommand):
    def is_argument(self, word: str) -> bool:
        return word in WORKLOADS or not ("/" in word or Path(word).is_dir())


def run_request(
    workload: str | None,
    params: list[str] | None,
    suite: str | None,
    backend: str,
    on: str,
    tags: list[str] | None,
    name: str | None,
    time_limit: float | None,
    runtimes: list[str] | None = None,
) -> dict[str, Any]:
    if time_limit is not None and not math.isfinite(time_limit):
        raise BadInput.at("--time-limit", "must be a number of seconds")
    pairs = parse_pairs(params or [], "--param")
    request: dict[str, Any] = {
        "workload": workload,
        "suite": suite,
        "params": {key: sweep_values(values, key) for key, values in pairs.items()},
        "backend": split_values(backend),
        "on": on,
        "tags": parse_pairs(tags or [], "--tag"),
        "name": name,
        "time_limit_seconds": time_limit,
    }
    if runtimes:
        request["runtime"] = runtime_names(runtimes)
    if suite and is_suite_file(suite):
        request |= read_suite(Path(suite))
        request.pop("description")
        request |= {"suite": None, "name": name or f"{Path(suite).stem} suite"}
    return request


def runtime_names(option_values: list[str] | None) -> list[str]:
    """--runtime may be repeated, and may hold several names with commas."""
    return runtime_axis(split_values(",".join(option_values or [DEFAULT_RUNTIME])))


def is_suite_file(name_or_path: str) -> bool:
    return name_or_path.lower().endswith(".toml") or "/" in name_or_path


def load_suite(name_or_path: str) -> Suite:
    """For commands that work without a server."""
    if is_suite_file(name_or_path):
        return _parse_file(Path(name_or_path), is_for_server=False)
    if name_or_path not in SUITES:
        known = f"without a server, it is a TOML file or one of {', '.join(SUITES)}"
        advice = "`benchyard suites show NAME` prints a saved suite as TOML"
        raise BadInput.at("--suite", f"{known}; {advice}; got {quote(name_or_path)}")
    return SUITES[name_or_path]


def read_suite(path: Path) -> dict[str, Any]:
    return _parse_file(path).model_dump(mode="json")


def _parse_file(path: Path, is_for_server: bool = True) -> Suite:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_SUITE_BYTES + 1)
    except OSError as error:
        raise BadInput.at(str(path), f"cannot be read: {error.strerror}") from None
    if len(content) > _MAX_SUITE_BYTES:
        raise BadInput.at(str(path), "is over 1 MB, the limit for a suite")
    return parse_suite(decode(content), str(path), is_for_server)
