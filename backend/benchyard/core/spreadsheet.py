"""Results as CSV, in base units."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from benchyard.core.cases import describe_params
from benchyard.core.catalogue import shown_workload

_RATE_STATISTICS = {"min": "best", "median": "median"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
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
    # StringIO would keep up to four bytes a character.
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "utf-8", newline="")
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    text.flush()
    return content.getvalue().decode()


def results_csv(jobs: Iterable[Mapping[str, Any]]) -> str:
    """From jobs as the API gives them."""
    return to_csv(
        {
            "hostname": job["hostname"],
            "hardware": job["hardware_name"],
            "workload": job["workload"],
            "params": describe_params(job["workload"], job["resolved_params"]),
            "backend": job["resolved_backend"],
            "name": result["name"],
            "bytes_per_second": result["bytes_per_second"],
            "flops_per_second": result["flops_per_second"],
            **{f"seconds_{name}": value for name, value in result["seconds"].items()},
            "spread": result["spread"],
            "valid": result["valid"],
            "flags": result["flags"],
            "is_excluded": result["is_excluded"],
            "job_state": job["state"],
            "rate_statistic": _RATE_STATISTICS[shown_workload(job["workload"]).headline],
        }
        for job in jobs
        for result in job["results"]
    )
