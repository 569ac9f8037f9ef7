"""Criterion's result folders and cargo-criterion's messages, which hold the same estimates."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from benchyard.core.results import FIRST_ERROR, Amount, Result, SampleSet, Times, is_figure
from benchyard.core.units import SECONDS_IN
from benchyard.formats.criterion_console import SOURCE
from benchyard.formats.documents import documents, explain, member
from benchyard.formats.numbers import no_time
from benchyard.formats.parsed_file import File, ParsedFile

SIGNATURES = ('"reason" ?: ?"(?:benchmark|group)-complete"',)
FOLDER_FILES = ("benchmark.json", "estimates.json", "sample.json")
# Criterion numbers benchmarks that share an id in their titles, which its other outputs print.
_NUMBERED_TITLE = re.compile(r" #\d{1,9}$")


class _Estimate(BaseModel):
    model_config = ConfigDict(defer_build=True)

    point: float = Field(validation_alias=AliasChoices("estimate", "point_estimate"))


class _Throughput(BaseModel):
    model_config = ConfigDict(defer_build=True)

    per_iteration: Amount
    unit: str


class _Benchmark(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str
    unit: str
    typical: _Estimate
    mean: _Estimate
    median: _Estimate
    iteration_count: Annotated[list[float], FIRST_ERROR] = []
    # Each is the total of its iterations.
    measured_values: Annotated[list[float], FIRST_ERROR] = []
    throughput: Annotated[list[_Throughput], FIRST_ERROR] | None = None


def parse_messages(file: File, parsed: ParsedFile) -> None:
    for line, message in documents(file):
        if message.get("reason") == "benchmark-complete":
            _add(file, parsed, line, message)


def parse_folder(files: dict[str, File], parsed: ParsedFile) -> None:
    """One benchmark's files, by their names. They state no unit: Criterion's own is nanoseconds."""
    named, estimates = (_document(files[name]) for name in FOLDER_FILES[:2])
    estimates = {key.lower(): value for key, value in estimates.items()}  # Capitalised until 0.3.
    parts = (named.get(key) for key in ("group_id", "function_id", "value_str"))
    name = str(named.get("full_id") or "/".join(str(part) for part in parts if part))
    if (number := _NUMBERED_TITLE.search(str(named.get("title")))) and named["title"] != name:
        name += number[0]
    # Until 0.3.3 the samples were a pair of lists, which `documents` passes over.
    sample = next(documents(files["sample.json"]), (0, {}))[1] if "sample.json" in files else {}
    amounts = named.get("throughput")
    message = estimates | {
        "id": name,
        "unit": "ns",
        "typical": estimates.get("slope") or estimates.get("mean"),
        "iteration_count": sample.get("iters", []),
        "measured_values": sample.get("times", []),
        "throughput": [
            {"unit": "bytes", "per_iteration": count}
            for path in (["Bytes"], ["BytesDecimal"], ["ElementsAndBytes", "bytes"])
            if (count := member(amounts, *path))
        ],
    }
    _add(files["estimates.json"], parsed, 1, message)


def _document(file: File) -> dict[str, Any]:
    for _, document in documents(file):
        return document
    raise file.error(1, "the file is empty, or is no JSON object")


def _add(file: File, parsed: ParsedFile, line: int, message: dict[str, Any]) -> None:
    try:
        benchmark = _Benchmark.model_validate(message)
    except ValidationError as error:
        return parsed.skip(file, line, f"{message.get('id')}: {explain(error)}")
    if benchmark.unit not in SECONDS_IN:
        return parsed.skip(file, line, f"{benchmark.id}: {no_time(benchmark.unit)}")
    scale = SECONDS_IN[benchmark.unit]
    pairs = zip(benchmark.measured_values, benchmark.iteration_count, strict=False)
    samples = [total / count * scale if count else 0.0 for total, count in pairs]
    if not all(map(is_figure, samples)):
        parsed.note("Some samples are no times, so only their benchmarks' estimates are kept.")
        samples = []
    estimate = benchmark.typical.point * scale
    amounts = benchmark.throughput or ()
    moved = next((each.per_iteration for each in amounts if each.unit == "bytes"), None)
    result = Result(
        name=benchmark.id,
        source=SOURCE,
        workload=SOURCE,
        value=estimate,  # As on the console, so that both make one line.
        seconds=Times(
            min=min(samples, default=None),
            median=benchmark.median.point * scale,
            mean=benchmark.mean.point * scale,
            max=max(samples, default=None),
            estimate=estimate,
        ),
        sample_count=len(samples) or None,
        bytes=moved,
        bytes_per_second=moved / estimate if moved and estimate else None,
        samples=(SampleSet(samples),) if samples else (),
    )
    return parsed.add(file, line, result)
