"""Results as CSV, in base units."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from benchyard.core.cases import describe_params

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(map(str, value))
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def to_csv(rows: Iterable[Mapping[str, Any]]) -> str:
    """The first row's keys are the header."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for index, row in enumerate(rows):
        if index == 0:
            writer.writerow(row)
        writer.writerow(map(_cell, row.values()))
    return text.getvalue()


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
        }
        for job in jobs
        for result in job["results"]
    )
