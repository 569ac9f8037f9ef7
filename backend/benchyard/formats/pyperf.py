"""The JSON of pyperf and pyperformance. The figure is the median of all values but warm-ups."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from benchyard.core.errors import quote
from benchyard.core.units import MEMORY, SECONDS, unit_of
from benchyard.formats.dates import date_in_file
from benchyard.formats.documents import Samples, benchmarks_of, documents, value_at
from benchyard.formats.figures import Figures, as_hardware, run_of_commit
from benchyard.formats.parsed_file import File, ParsedFile, as_facts

SOURCE = "pyperf"
SIGNATURES = (r'"runs" ?: ?\[\s*+\{\s*+"(?:metadata|values|warmups|samples)"', '"perf_version" ?:')
_UNITS = {"second": SECONDS, "byte": MEMORY, "integer": unit_of("count:lower")}
# Left out are the host's name and the paths, which can be personal.
_ENVIRONMENT = ("python_implementation", "python_version", "python_compiler", "platform", "aslr")


class _Process(BaseModel, defer_build=True):
    metadata: dict[str, Any] = {}
    values: Samples = Field([], validation_alias=AliasChoices("values", "samples"))


class _Benchmark(BaseModel, defer_build=True):
    metadata: dict[str, Any] = Field(
        {}, validation_alias=AliasChoices("metadata", "common_metadata")
    )
    runs: list[_Process] = Field(min_length=1, fail_fast=True)


def parse(file: File, parsed: ParsedFile) -> None:
    figures = Figures(file, parsed, SOURCE)
    for _, document in documents(file):
        common = document.get("metadata")
        for entry in benchmarks_of(document):
            if value_at(entry, "runs") is None:
                continue
            where = str(value_at(entry, "metadata", "name") or value_at(common, "name") or "runs")
            if not (benchmark := figures.validated(_Benchmark, entry, where)):
                continue
            # What all processes or all benchmarks have in common is stored once, further up.
            facts = (common if isinstance(common, dict) else {}) | benchmark.metadata
            facts |= benchmark.runs[0].metadata
            name, unit = str(facts.get("name") or ""), str(facts.get("unit", "second"))
            if unit not in _UNITS:
                figures.skip(where, name, f"its unit {quote(unit)} is unknown")
                continue
            committed_at = date_in_file(parsed, facts.get("commit_date"))
            figures.add_median(
                where,
                name,
                [process.values for process in benchmark.runs],
                _UNITS[unit],
                hardware=as_hardware(facts.get("cpu_model_name")),
                measured_at=date_in_file(parsed, facts.get("date")),
                environment=as_facts({key: facts.get(key) for key in _ENVIRONMENT}),
                run=run_of_commit(facts.get("commit_id"), committed_at, facts.get("commit_branch")),
            )
