"""A file of asv's results folder: all benchmarks of one commit, machine and environment."""

import math
import re
from itertools import product
from typing import Any

from pydantic import BaseModel, field_validator

from benchyard.core.results import MAX_NAME, Times
from benchyard.core.units import MEMORY, SECONDS, Unit, unit_of
from benchyard.formats.dates import date_of_timestamp
from benchyard.formats.documents import Samples, documents, items_of, value_at
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures, as_hardware, run_of_commit, sample_sets
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SOURCE = "asv"
SIGNATURES = ('"commit_hash" ?:',)
OTHER_FILES = ("benchmarks.json", "machine.json", "asv.conf.json")  # They hold no results.
_KIND = re.compile(r"(?:^|\.)(?i:(timeraw|time|mem|peakmem|track))(?:_|[A-Z])[^.]*+$")
_UNITS = {"time": SECONDS, "timeraw": SECONDS, "mem": MEMORY, "peakmem": MEMORY}
_TRACKED = unit_of("unit:lower")  # asv's default. Only benchmarks.json has a benchmark's own unit.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]++(?=>)")  # In a parameter, it differs in every run.


class _Benchmark(BaseModel, defer_build=True):
    """The lists have an item for each combination of the parameters."""

    result: list[float | None]
    params: list[list[Any]] | None = None
    samples: list[Samples | None] | None = None
    stats_repeat: list[int | None] | None = None
    stats: Any = None
    version: Any = None
    started_at: Any = None

    @field_validator("result", mode="before")
    @classmethod
    def _as_list(cls, result: Any) -> Any:
        return result if isinstance(result, list) else [result]


def parse(file: File, parsed: ParsedFile) -> None:
    figures = Figures(file, parsed, SOURCE)
    for _, document in documents(file, "results"):
        if "commit_hash" not in document:
            continue
        committed_at = date_of_timestamp(parsed, document.get("date"), per_second=1000)
        machine = {key: value_at(document, "params", key) for key in ("cpu", "arch", "os", "ram")}
        shared = {
            "hardware": as_hardware(value_at(document, "params", "machine")),
            "backend": _environment_name(document),
            "environment": as_facts(machine),
            "run": run_of_commit(document["commit_hash"], committed_at),
        }
        for pair in items_of(document.get("results")):
            if not isinstance(pair, tuple):
                break
            name, fields = pair[0], _fields(document, *pair)
            if benchmark := figures.validated(_Benchmark, fields, name):
                started_at = date_of_timestamp(parsed, benchmark.started_at, per_second=1000)
                dated = shared | {"measured_at": started_at or committed_at}
                _add(figures, parsed, name, benchmark, dated)


def _environment_name(document: dict[str, Any]) -> str:
    """For example py3.12-numpy2.0. Old files lack asv's own name, so it is always made here."""
    parts = [f"py{python}"] if (python := document.get("python")) else []
    for key in ("requirements", "env_vars"):
        if isinstance(pairs := document.get(key), dict):
            parts += sorted(f"{name}{value}" for name, value in pairs.items() if value is not None)
    return clean_text("-".join(parts), MAX_NAME)


def _fields(document: dict[str, Any], name: str, entry: Any) -> dict[str, Any]:
    """Version 2 has a row of columns. Version 1 has an object, or only the number."""
    if isinstance(columns := document.get("result_columns"), list) and isinstance(entry, list):
        return {"result": None} | dict(zip(map(str, columns), entry, strict=False))
    return {
        "version": value_at(document, "benchmark_version", name),
        "started_at": value_at(document, "started_at", name),
        **(entry if isinstance(entry, dict) else {"result": entry}),
    }


def _unit(parsed: ParsedFile, name: str, benchmark: _Benchmark) -> Unit:
    kind = found[1].lower() if (found := _KIND.search(name[-MAX_NAME:])) else None
    if kind in _UNITS:
        return _UNITS[kind]
    if not kind and (benchmark.stats_repeat or benchmark.stats):  # Only times have statistics.
        return SECONDS
    parsed.note("The file gives no unit for tracked values. As in asv, lower counts as better.")
    return _TRACKED


def _add(
    figures: Figures, parsed: ParsedFile, name: str, benchmark: _Benchmark, shared: dict[str, Any]
) -> None:
    if benchmark.result == [None]:
        return figures.skip(name, name, "it failed")
    axes = benchmark.params or []
    if math.prod(map(len, axes)) != len(benchmark.result):
        return figures.skip(name, name, "its results do not match its parameters")
    unit, occurrences = _unit(parsed, name, benchmark), Occurrences(parsed)
    # asv changes a benchmark's version when its code changes, which explains a step.
    details = as_facts({"version": str(benchmark.version or "")[:12]})
    for index, (value, values) in enumerate(zip(benchmark.result, product(*axes), strict=True)):
        title = f"{name}({_ADDRESS.sub('', ', '.join(map(str, values)))})" if axes else name
        params = occurrences.count(title)
        if value is None or math.isnan(value):
            figures.skip(name, title, "it failed" if value is None else "it was skipped")
            continue
        samples = (benchmark.samples or [])[index : index + 1]
        figures.add(
            name,
            title,
            value,
            unit,
            Times(median=value if unit is SECONDS else None),
            params=params,
            samples=sample_sets([each for each in samples if each], unit),
            details=details,
            **shared,
        )
    return None
