"""Prints the results in the API's replies as tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchyard.cli.output import Columns, print_rows, print_table
from benchyard.core.cases import describe_each_case
from benchyard.core.catalogue import shown_workload
from benchyard.core.job_results import JobResult
from benchyard.core.machine import SHORT_NODE_ID_LENGTH
from benchyard.core.measurements import FLAG_MEANINGS
from benchyard.core.results import Times, describe
from benchyard.core.runtimes import with_runtime
from benchyard.core.statistic_names import statistic_of, value_heading
from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_metric, format_seconds
from benchyard.core.wording import format_percent
from benchyard.core.workload import Workload, as_text

_TIMES = ("min", "median", "mean", "max")


def print_job_results(jobs: Sequence[Any], units: ByteUnits) -> None:
    measured = [job for job in jobs if job["results"]]
    described = describe_each_case([(job["workload"], job["resolved_params"]) for job in measured])
    for job, params, place in zip(measured, described, name_devices(measured), strict=True):
        backend = with_runtime(job["resolved_backend"], job["runtime"])
        print(f"{job['workload']} on {backend}: {params}")
        print(f"{place}: {job['hardware_name']}")
        workload = shown_workload(job["workload"])
        columns = ("Result", *workload.headings, *map(str.capitalize, _TIMES), "Spread", "Flags")
        rows = [_job_row(workload, job, result, units) for result in job["results"]]
        print_rows(columns, rows, numeric=columns[1:-1])
        print()
    _explain_flags([result for job in measured for result in job["results"]])


def name_devices(jobs: Sequence[Any]) -> list[str]:
    """Such as "box:gpu0", or "box (1a2b3c)" if two nodes are called box. Empty before a start."""
    hosts = Counter(host for host, _ in {(job["hostname"], job.get("node_id")) for job in jobs})
    names = []
    for job in jobs:
        name = job["hostname"] or ""
        if name and hosts[name] > 1:
            name += f" ({job['node_id'][:SHORT_NODE_ID_LENGTH]})"
        names.append(f"{name}:{job['device']}" if name and job["device"] != "cpu" else name)
    return names


def _job_row(workload: Workload, job: Any, result: Any, units: ByteUnits) -> list[str]:
    values = workload.format_values(JobResult(**result), units)
    return [
        result["name"],
        *(values if result["valid"] else ["WRONG"] * len(values)),
        *(format_seconds(result["seconds"][name]) for name in _TIMES),
        format_percent(result["spread"]),
        _flags(result, *["job-failed"] * (job["state"] == "failed")),
    ]


def print_imported_results(results: Sequence[Any], units: ByteUnits) -> None:
    """For a run's stored results. An invalid result shows no value."""
    columns: Columns = {
        "Result": "name",
        "Value": lambda each: _value(each, units) if each["valid"] else "INVALID",
        "Statistic": lambda each: value_heading(each["statistic"], each["metric"]).lower(),
        "Case": _case,
        "Hardware": "hardware",
        "Flags": _flags,
    }
    print_table(columns, results, numeric=["Value"])
    _explain_flags(results)


def print_repo_results(run: Any, units: ByteUnits) -> None:
    """For the stored results of a repository's revision."""
    columns: Columns = {
        "Benchmark": lambda each: f"{each['name']} {describe(each['params'])}".strip(),
        "Value": lambda each: _value(each, units) if each["valid"] else "INVALID",
        "Spread": lambda each: format_percent(each["spread"]),
        "Node": "hostname",
        "Flags": _flags,
    }
    if run["results"]:
        print(run["name"])
        print_table(columns, run["results"], numeric=["Value", "Spread"])
        _explain_flags(run["results"])
        print()


def print_import_preview(results: Sequence[Any], units: ByteUnits) -> None:
    """For results as they were read from a file."""
    columns: Columns = {
        "Result": "name",
        "Value": lambda each: _value(each, units),
        "Statistic": _statistic,
        "Case": _case,
        "Hardware": lambda each: each["hardware"] or UNKNOWN,
        "Date": lambda each: (each["measured_at"] or UNKNOWN)[:10],
        "Flags": lambda each: _flags(each, *["INVALID"] * (not each["valid"])),
    }
    print_table(columns, results, numeric=["Value"])


def _value(result: Any, units: ByteUnits) -> str:
    return format_metric(result["metric"], result["value"], units)


def _statistic(result: Any) -> str:
    metric, seconds = result["metric"], Times(**result["seconds"])
    statistic = statistic_of(result["source"], result["params"], metric, seconds)
    return value_heading(statistic, metric).lower()


def _case(result: Any) -> str:
    params = (f"{key}={as_text(value)}" for key, value in result["params"].items())
    return " ".join([with_runtime(result["backend"], result["runtime"]), *params]).strip()


def _flags(result: Any, *others: str) -> str:
    return " ".join([*result["flags"], *others, *["excluded"] * result["is_excluded"]])


def _explain_flags(results: Sequence[Any]) -> None:
    for flag in sorted({flag for result in results for flag in result["flags"]}):
        print(f"{flag}: {FLAG_MEANINGS[flag]}")
