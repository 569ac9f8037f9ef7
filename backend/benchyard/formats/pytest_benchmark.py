"""pytest-benchmark's JSON. Its times are seconds for one call."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, ValidationError

from benchyard.core.results import (
    FIRST_ERROR,
    MAX_NAME,
    Amount,
    Result,
    SampleSet,
    Times,
    is_figure,
)
from benchyard.formats.dates import date_in_file
from benchyard.formats.documents import benchmarks_of, documents, explain, member
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SOURCE = "pytest-benchmark"
SIGNATURES = ('"machine_info" ?:', '"hd15iqr" ?:', '"fullname" ?:')
# Not `node`, which is a host name, nor `processor`, which is often only the architecture.
_MACHINE = ("python_implementation", "python_version", "python_compiler", "system", "release")


class _Stats(BaseModel):
    model_config = ConfigDict(defer_build=True)

    min: float | None = None
    median: float
    mean: float | None = None
    max: float | None = None
    rounds: Amount | None = None
    data: Annotated[list[float], FIRST_ERROR] = []


class _Benchmark(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str
    fullname: str = ""
    stats: _Stats


def parse(file: File, parsed: ParsedFile) -> None:
    for _, document in documents(file):
        cpu = member(document, "machine_info", "cpu")
        hardware = clean_text(member(cpu, "brand_raw") or member(cpu, "brand") or "")
        if hardware.lower() == "unknown":  # What it writes where it could not ask the CPU.
            hardware = ""
        date = date_in_file(parsed, document.get("datetime"))
        environment = as_facts(
            {key: member(document, "machine_info", key) for key in _MACHINE}
            | {SOURCE: document.get("version"), "commit": member(document, "commit_info", "id")}
        )
        occurrences = Occurrences(parsed)
        for row in benchmarks_of(document):
            where = str(member(row, "fullname") or member(row, "name") or "benchmarks")
            occurrence = occurrences.count(where, str(member(row, "name")))
            try:
                result = _result(_Benchmark.model_validate(row), member(row, "group"))
            except ValidationError as error:
                parsed.skip(file, where, f"{where}: {explain(error)}")
                continue
            result.params |= occurrence
            result.hardware = " ".join(hardware.split()) or None
            result.measured_at, result.environment = date, environment
            parsed.add(file, where, result)


def _result(benchmark: _Benchmark, group: object) -> Result:
    stats = benchmark.stats
    # Tests of one name in two files or classes are two series.
    place = clean_text(benchmark.fullname.removesuffix(benchmark.name).removesuffix("::"), MAX_NAME)
    # A call quicker than the clock's tick is timed as zero.
    has_samples = stats.data and all(map(is_figure, stats.data))
    return Result(
        name=benchmark.name,
        source=SOURCE,
        workload=SOURCE,
        params={"in": place} if place else {},
        value=stats.median,
        seconds=Times(stats.min or None, stats.median, stats.mean, stats.max),
        sample_count=stats.rounds,
        details=as_facts({"group": group}),
        samples=(SampleSet(stats.data),) if has_samples else (),
    )
