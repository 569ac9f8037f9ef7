"""Criterion's result folders and cargo-criterion's messages, which hold the same estimates."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field

from benchyard.core.results import FIRST_ERROR, Amount, Result, SampleSet, Times, is_in_range
from benchyard.formats.criterion_console import SOURCE
from benchyard.formats.documents import Samples, describe_error, documents, value_at
from benchyard.formats.numbers import seconds_in
from benchyard.formats.parsed_file import File, ParsedFile

SIGNATURES = ('"reason" ?: ?"(?:benchmark|group)-complete"',)
FOLDER_FILES = ("benchmark.json", "estimates.json", "sample.json")
# Criterion numbers benchmarks that share an id in their titles, which its other outputs print.
_NUMBERED_TITLE = re.compile(r" #\d{1,9}$")


class _Estimate(BaseModel, defer_build=True):
    point: float = Field(validation_alias=AliasChoices("estimate", "point_estimate"))


class _Throughput(BaseModel, defer_build=True):
    per_iteration: Amount
    unit: str


class _Benchmark(BaseModel, defer_build=True):
    id: str
    unit: str
    typical: _Estimate
    mean: _Estimate
    median: _Estimate
    iteration_count: Samples = []
    measured_values: Samples = []  # Each is the total time of that many iterations.
    throughput: Annotated[list[_Throughput], FIRST_ERROR] | None = None


def parse(file: File, parsed: ParsedFile) -> None:
    for line, message in documents(file):
        if message.get("reason") == "benchmark-complete":
            _add(file, parsed, line, message)


def parse_folder(files: dict[str, File], parsed: ParsedFile) -> None:
    """Parses one benchmark's files. They give no unit, and Criterion's default is nanoseconds."""
    benchmark_info, estimates = (_document(files[name]) for name in FOLDER_FILES[:2])
    estimates = {key.lower(): value for key, value in estimates.items()}  # Capitalised until 0.3.
    parts = (benchmark_info.get(key) for key in ("group_id", "function_id", "value_str"))
    name = str(benchmark_info.get("full_id") or "/".join(str(part) for part in parts if part))
    title = str(benchmark_info.get("title"))
    if title != name and (number := _NUMBERED_TITLE.search(title)):
        name += number[0]
    # Until 0.3.3 the samples were a pair of lists, which `documents` ignores.
    sample = next(documents(files["sample.json"]), (0, {}))[1] if "sample.json" in files else {}
    amounts = benchmark_info.get("throughput")
    message = estimates | {
        "id": name,
        "unit": "ns",
        "typical": estimates.get("slope") or estimates.get("mean"),
        "iteration_count": sample.get("iters", []),
        "measured_values": sample.get("times", []),
        "throughput": [
            {"unit": "bytes", "per_iteration": count}
            for path in (["Bytes"], ["BytesDecimal"], ["ElementsAndBytes", "bytes"])
            if (count := value_at(amounts, *path))
        ],
    }
    _add(files["estimates.json"], parsed, 1, message)


def _document(file: File) -> dict[str, Any]:
    for _, document in documents(file):
        return document
    raise file.error(1, "the file is empty, or is not a JSON object")


def _add(file: File, parsed: ParsedFile, line: int, message: dict[str, Any]) -> None:
    try:
        benchmark = _Benchmark.model_validate(message)
        scale = seconds_in(benchmark.unit)
    except ValueError as error:
        return parsed.skip(file, line, f"{message.get('id')}: {describe_error(error)}")
    pairs = zip(benchmark.measured_values, benchmark.iteration_count, strict=False)
    samples = [total / count * scale if count else 0.0 for total, count in pairs]
    if not all(map(is_in_range, samples)):
        parsed.note(
            "Some samples are not valid times. For those benchmarks, only the estimates are kept."
        )
        samples = []
    estimate = benchmark.typical.point * scale
    amounts = benchmark.throughput or ()
    byte_count = next((each.per_iteration for each in amounts if each.unit == "bytes"), None)
    result = Result(
        name=benchmark.id,
        source=SOURCE,
        workload=SOURCE,
        value=estimate,  # The console prints this too, so both formats give the same history.
        seconds=Times(
            min=min(samples, default=None),
            median=benchmark.median.point * scale,
            mean=benchmark.mean.point * scale,
            max=max(samples, default=None),
            estimate=estimate,
        ),
        sample_count=len(samples) or None,
        bytes=byte_count,
        bytes_per_second=byte_count / estimate if byte_count and estimate else None,
        samples=(SampleSet(samples),) if samples else (),
    )
    return parsed.add(file, line, result)
