"""A run's results as tables, from the API's replies."""

from collections.abc import Sequence
from typing import Any

from benchyard.cli.output import print_table
from benchyard.core.cases import describe_params
from benchyard.core.catalogue import shown_workload
from benchyard.core.figures import figure_heading
from benchyard.core.job_results import JobResult
from benchyard.core.measurements import FLAG_MEANINGS
from benchyard.core.units import ByteUnits, format_metric, format_seconds
from benchyard.core.wording import format_percent
from benchyard.core.workload import Workload, as_text

_TIMES = ("min", "median", "mean", "max")


def print_job_results(jobs: Sequence[Any], units: ByteUnits) -> None:
    measured = [job for job in jobs if job["results"]]
    for job in measured:
        params = describe_params(job["workload"], job["resolved_params"])
        print(f"{job['workload']} on {job['resolved_backend']}: {params}")
        print(f"{job['hostname']}: {job['hardware_name']}")
        workload = shown_workload(job["workload"])
        columns = ("Result", *workload.headings, *map(str.capitalize, _TIMES), "Spread", "Flags")
        rows = [_job_row(workload, job, result, units) for result in job["results"]]
        print_table(columns, rows, numeric=columns[1:-1])
        print()
    _explain_flags([result for job in measured for result in job["results"]])


def _job_row(workload: Workload, job: Any, result: Any, units: ByteUnits) -> list[str]:
    figures = workload.format_figures(JobResult(**result), units)
    return [
        result["name"],
        *(figures if result["valid"] else ["WRONG"] * len(figures)),
        *(format_seconds(result["seconds"][name]) for name in _TIMES),
        format_percent(result["spread"]),
        " ".join([*_marks(result), *["job-failed"] * (job["state"] == "failed")]),
    ]


def print_imported_results(results: Sequence[Any], units: ByteUnits) -> None:
    columns = ("Result", "Figure", "Statistic", "Case", "Hardware", "Flags")
    rows = (
        [
            each["name"],
            format_metric(each["metric"], each["value"], units) if each["valid"] else "INVALID",
            figure_heading(each["statistic"], each["metric"]).lower(),
            " ".join(
                [each["backend"], *(f"{k}={as_text(v)}" for k, v in each["params"].items())]
            ).strip(),
            each["hardware"] or "",
            " ".join(_marks(each)),
        ]
        for each in results
    )
    print_table(columns, rows, numeric=["Figure"])
    _explain_flags(results)


def _marks(result: Any) -> list[str]:
    return [*result["flags"], *["excluded"] * result["is_excluded"]]


def _explain_flags(results: Sequence[Any]) -> None:
    for flag in sorted({flag for result in results for flag in result["flags"]}):
        print(f"{flag}: {FLAG_MEANINGS[flag]}")
