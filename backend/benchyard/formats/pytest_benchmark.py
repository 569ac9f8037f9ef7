"""pytest-benchmark's JSON. Its times are seconds for one call."""

from pydantic import BaseModel, ValidationError

from benchyard.core.results import MAX_NAME, Amount, Result, SampleSet, Times, is_in_range
from benchyard.formats.dates import date_in_file
from benchyard.formats.documents import Samples, benchmarks_of, describe_error, documents, value_at
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SOURCE = "pytest-benchmark"
SIGNATURES = ('"machine_info" ?:', '"hd15iqr" ?:', '"fullname" ?:')
# Left out are `node`, which is a host name, and `processor`, which is often only the architecture.
_MACHINE = ("python_implementation", "python_version", "python_compiler", "system", "release")


class _Stats(BaseModel, defer_build=True):
    min: float | None = None
    median: float
    mean: float | None = None
    max: float | None = None
    rounds: Amount | None = None
    data: Samples = []


class _Benchmark(BaseModel, defer_build=True):
    name: str
    fullname: str = ""
    stats: _Stats


def parse(file: File, parsed: ParsedFile) -> None:
    for _, document in documents(file):
        cpu = value_at(document, "machine_info", "cpu")
        hardware = clean_text(value_at(cpu, "brand_raw") or value_at(cpu, "brand") or "")
        if hardware.lower() == "unknown":  # What it writes where it could not ask the CPU.
            hardware = ""
        date = date_in_file(parsed, document.get("datetime"))
        environment = as_facts(
            {key: value_at(document, "machine_info", key) for key in _MACHINE}
            | {SOURCE: document.get("version"), "commit": value_at(document, "commit_info", "id")}
        )
        occurrences = Occurrences(parsed)
        for row in benchmarks_of(document):
            where = str(value_at(row, "fullname") or value_at(row, "name") or "benchmarks")
            occurrence = occurrences.count(where, str(value_at(row, "name")))
            try:
                result = _result(_Benchmark.model_validate(row), value_at(row, "group"))
            except ValidationError as error:
                parsed.skip(file, where, f"{where}: {describe_error(error)}")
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
    has_samples = stats.data and all(map(is_in_range, stats.data))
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
