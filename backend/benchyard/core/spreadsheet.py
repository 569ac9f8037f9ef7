"""Writes CSV files. All files of results pick from one table of columns, in base units."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from operator import attrgetter
from typing import Any

from benchyard.core.cases import describe_params
from benchyard.core.catalogue import shown_workload
from benchyard.core.git import BRANCH_TAG, normal_branch
from benchyard.core.job_results import JobResult
from benchyard.core.result_schemas import ResultSchema
from benchyard.core.results import Result, RunLabel, Times, describe
from benchyard.core.statistic_names import statistic_of

_RATES = ("bytes_per_second", "flops_per_second")
_TIMES = ("seconds_min", "seconds_median", "seconds_mean", "seconds_max")
# Users' programs read these files, so add new columns only at the end.
EXPORT_COLUMNS = (
    *("measured_at", "series_id", "source", "workload", "name", "params", "backend", "hardware"),
    *("hostname", "device", "metric", "value", *_RATES, *_TIMES, "seconds_estimate"),
    *("sample_count", "spread", "valid", "flags", "is_repeat", "is_excluded"),
    *("run_id", "tags", "statistic", "unit", "better", "branch", "commit", "author"),
    "runtime",
)
HISTORY_COLUMNS = (
    *("series_id", "measured_at", "job_id", "value", *_RATES, *_TIMES),
    *("flags", "is_repeat", "spread", "statistic", "unit", "better", "commit", "branch"),
)
_RUN_COLUMNS = (
    *("hostname", "hardware", "workload", "params", "backend", "name", *_RATES, *_TIMES),
    *("spread", "valid", "flags", "is_excluded", "job_state", "rate_statistic", "runtime"),
)
# How each column is read from a result. Most are the attribute of the same name.
_COLUMNS: dict[str, Callable[[Any], object]] = {
    **{name: attrgetter(name) for name in (*EXPORT_COLUMNS, *HISTORY_COLUMNS)},
    **{name: attrgetter(name.replace("_", ".")) for name in (*_TIMES, "seconds_estimate")},
    "measured_at": lambda result: result.measured_at and result.measured_at.isoformat(),
    "params": lambda result: describe(result.params),
    "run_id": lambda result: result.run and result.run.id,
    "tags": lambda result: result.run and describe(result.run.tags),
    "branch": lambda result: result.run and _branch_of(result.run),
    "commit": lambda result: result.run and result.run.git and result.run.git.commit,
    "author": lambda result: result.run and result.run.author,
    "statistic": lambda r: statistic_of(r.source, r.params, r.metric, r.seconds),
}
_RATE_STATISTICS = {"min": "best", "median": "median"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _branch_of(run: RunLabel) -> str | None:
    return run.git.branch if run.git else normal_branch(run.tags.get(BRANCH_TAG, ""))


def _cell(value: object) -> object:
    if isinstance(value, (list, tuple)):
        value = " ".join(map(str, value))
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def to_csv(rows: Iterable[Mapping[str, Any]]) -> str:
    """The first row's keys are the header."""
    remaining = iter(rows)
    if (first := next(remaining, None)) is None:
        return ""
    return csv_lines(chain([first, first.values()], (row.values() for row in remaining)))


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    # A StringIO would use up to four bytes of memory for each character.
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "utf-8", newline="")
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    text.flush()
    return content.getvalue().decode()


def result_row(
    columns: Iterable[str], result: Result | ResultSchema, **given: object
) -> dict[str, object]:
    """`given` has the cells that the result's schema lacks, such as those of its job or series."""
    return {name: given[name] if name in given else _COLUMNS[name](result) for name in columns}


def results_csv(jobs: Iterable[Mapping[str, Any]]) -> str:
    """The results of a run. `jobs` are as the API's JSON has them."""
    return to_csv(
        result_row(
            _RUN_COLUMNS,
            JobResult.model_construct(**result | {"seconds": Times(**result["seconds"])}),
            hostname=job["hostname"],
            hardware=job["hardware_name"],
            workload=job["workload"],
            params=describe_params(job["workload"], job["resolved_params"]),
            backend=job["resolved_backend"],
            runtime=job["runtime"],
            job_state=job["state"],
            rate_statistic=_RATE_STATISTICS[shown_workload(job["workload"]).headline],
        )
        for job in jobs
        for result in job["results"]
    )


def rounds_csv(results: Iterable[Mapping[str, Any]]) -> str:
    """The rounds of a pair. `results` are as the API's JSON has them."""
    return to_csv(
        {"name": result["name"], "metric": result["metric"], "round": number, "a": a, "b": b}
        | {"statistic": "median", "case": result["title"]}
        for result in results
        for number, (a, b) in enumerate(result["rounds"], 1)
    )
