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
from benchyard.core.workload import Workload

_MAX_SUITE_BYTES = 1_000_000

WORKLOAD_OR_SUITE = argument(
    "The benchmark to run, such as stream. The workloads are listed below. Leave this out if you "
    "give --suite or --repo.",
    default=None,
)
PARAMS = key_values("Set a parameter of the workload, such as threads=1.", "--param", "-p")
SUITE = option(
    "Run a suite (a list of cases) instead of one workload. Give its name, such as quick, or a "
    "TOML file.",
    metavar="NAME|FILE",
)
BACKEND = option(
    "The implementation to measure, such as numba or numpy. 'auto' picks the one that is usually "
    "fastest on the device.",
    default="auto",
)
RUNTIMES = option(
    "Measure in this Python environment, as `benchyard runtimes` lists it. Repeat the option to "
    "measure in each of several.",
    metavar="NAME",
)
ON = option(
    "Where to run the jobs: any, cpu, gpu, gpu:MODEL, class:NAME, label:NAME, NODE or NODE:gpu0. "
    "Each job runs on one device that matches. To run it on every match, write all, or put all: "
    "in front, as in all:label:new.",
    default="any",
    metavar="TARGET",
)
TAGS = key_values("Tag the run, as in branch=main.")
NAME = option("Give the run a name.")
TIME_LIMIT = option("Stop and fail any job that runs for longer than this.", metavar="SECONDS")
BURN_IN = option(
    "Keep repeating the cases on each node for this long, such as 8h, to find faults that only "
    "show under lasting load.",
    metavar="TIME",
)
REFERENCES = option(
    "If the suite expects '>= 95% of golden', this option says which results 'golden' means. Give "
    "a run, or a file if you use no server. For several references, repeat it as NAME=RUN.",
    metavar="RUN|FILE",
)


class WorkloadCommand(TyperCommand):
    """A command whose help lists every workload's parameters."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        rows = {name: _parameter_rows(workload) for name, workload in WORKLOADS.items()}
        first, *others = rows.values()
        shared = [row for row in first if all(row in each for each in others)]
        for name, workload in WORKLOADS.items():
            with formatter.section(f"Workload {name}"):
                backends = ", ".join(workload.backends)
                formatter.write_text(f"{workload.description} Backends: {backends}.")
                if own := [row for row in rows[name] if row not in shared]:
                    formatter.write_paragraph()
                    formatter.write_dl(own)
        if shared:
            with formatter.section("Parameters of every workload"):
                formatter.write_dl(shared)


def _parameter_rows(workload: Workload) -> list[tuple[str, str]]:
    return [
        (name, f"{field.description} [{field.allowed}; default: {field.default_text}]".strip())
        for name, field in workload.fields.items()
    ]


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


def require_one_source(workload: str | None, suite: str | None) -> None:
    """For a command that was not given --repo."""
    if workload and suite:
        raise BadInput.at("WORKLOAD", "cannot be combined with --suite")
    if not (workload or suite):
        raise BadInput.at("WORKLOAD", "name a workload, such as stream, or give --suite or --repo")
    if workload in SUITES and workload not in WORKLOADS:
        raise BadInput.at("WORKLOAD", f"{workload} is a suite, so write --suite {workload}")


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
        known = f"without a server, must be a TOML file or one of {', '.join(SUITES)}"
        advice = "`benchyard suites show NAME` prints a saved suite as TOML"
        raise BadInput.at("--suite", f"{known}; got {quote(name_or_path)} ({advice})")
    return SUITES[name_or_path]


def read_suite(path: Path) -> dict[str, Any]:
    return _parse_file(path).model_dump(mode="json")


def _parse_file(path: Path, is_for_server: bool = True) -> Suite:
    return parse_suite(read_suite_text(path), str(path), is_for_server)


def read_suite_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_SUITE_BYTES + 1)
    except OSError as error:
        raise BadInput.at(str(path), f"cannot be read: {error.strerror}") from None
    if len(content) > _MAX_SUITE_BYTES:
        raise BadInput.at(str(path), "is over 1 MB, the limit for a suite")
    return decode(content)
