"""The JSON of JMH's `-rf json`."""

from typing import Any

from pydantic import BaseModel, Field

from benchyard.formats.documents import Samples, documents
from benchyard.formats.figures import Figures, as_params, sample_sets
from benchyard.formats.jmh_scores import SOURCE, score_params, score_unit
from benchyard.formats.parsed_file import File, ParsedFile, as_facts

SIGNATURES = ('"primarymetric" ?:',)
# Left out are the paths of the JVM and those in its arguments, which can be personal.
_ENVIRONMENT = ("jmhVersion", "jdkVersion", "vmName", "vmVersion")


class _Metric(BaseModel, defer_build=True):
    score: float
    unit: str = Field(alias="scoreUnit")
    forks: list[Samples] = Field([], alias="rawData")  # The mode `sample` has histograms instead.


class _Benchmark(BaseModel, defer_build=True):
    benchmark: str
    mode: str
    threads: int = 1
    batch: int = Field(1, alias="measurementBatchSize")
    params: dict[str, Any] | None = None
    primary: _Metric = Field(alias="primaryMetric")
    secondary: dict[str, _Metric] = Field({}, alias="secondaryMetrics")


def parse(file: File, parsed: ParsedFile) -> None:
    figures = Figures(file, parsed, SOURCE)
    for _, entry in documents(file):
        where = str(entry.get("benchmark") or "primaryMetric")
        if "primaryMetric" in entry and (benchmark := figures.validated(_Benchmark, entry, where)):
            _add(figures, benchmark, as_facts({key: entry.get(key) for key in _ENVIRONMENT}))


def _add(figures: Figures, benchmark: _Benchmark, environment: dict[str, str | None]) -> None:
    name, primary = benchmark.benchmark, benchmark.primary
    try:
        unit, scale = score_unit(primary.unit)
    except ValueError as error:
        return figures.skip(name, name, str(error))
    params = score_params(benchmark.params or {}, benchmark.mode, benchmark.threads)
    if benchmark.batch != 1:  # The score is then that of a whole batch.
        params = as_params({"batch": benchmark.batch}) | params
    # Before version 1.37, the names of profilers' figures start with a dot.
    others = {key.lstrip("·"): each for key, each in benchmark.secondary.items()}
    details = {key: f"{each.score:.6g} {each.unit}" for key, each in others.items()}
    figures.add(
        name,
        name,
        primary.score * scale,
        unit,
        params=params,
        samples=sample_sets([[each * scale for each in fork] for fork in primary.forks], unit),
        sample_count=sum(map(len, primary.forks)) or None,
        details=as_facts(details),
        environment=environment,
    )
    counters = {key: [each.score] for key, each in others.items()}
    return figures.add_counters(name, name, counters, params=params, environment=environment)
