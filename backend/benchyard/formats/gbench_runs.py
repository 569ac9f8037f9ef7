"""Combines Google Benchmark's repetitions and aggregates into results, for JSON and console."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from math import fsum
from statistics import median

from benchyard.core.results import (
    MAX_NAME,
    Params,
    Result,
    SampleSet,
    Times,
    is_in_range,
    is_valid_value,
)
from benchyard.core.text import is_printable
from benchyard.formats.duplicate_names import Occurrences, Programs
from benchyard.formats.gbench_counters import SOURCE, FollowedCounter
from benchyard.formats.memory_limits import MAX_ROWS
from benchyard.formats.parsed_file import File, ParsedFile

COMPLEXITY = "a fitted complexity (BigO or RMS) is not a measurement"
_USUAL_AGGREGATES = ("median", "stddev", "cv")
# Rows whose times differ by more than this factor are repetitions only if the file says so.
_MAX_REPETITION_RATIO = 4


@dataclass(slots=True)
class Entry:
    """One row. `seconds` is the real time of one iteration, and None for a percentage."""

    where: int | str
    name: str
    iterations: float = 0
    seconds: float | None = None
    bytes_per_second: float | None = None
    flops_per_second: float | None = None
    details: dict[str, str | None] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)  # Only the followed ones.
    # The aggregate, such as "mean". It is "" for a repetition, and None if only the name can tell.
    aggregate: str | None = None
    instance: object = None  # Tells apart two benchmarks of one name, in newer JSON.
    has_failed: bool = False  # It gives no result, but counts as an occurrence of its name.


@dataclass(slots=True)
class _Benchmark:
    name: str
    instance: object
    repetitions: list[Entry] = field(default_factory=list)
    aggregates: dict[str, Entry] = field(default_factory=dict)


@dataclass(slots=True)
class Run:
    """Takes the rows of one run of one program, and holds only the current benchmark's.

    The rows of a benchmark come together: its repetitions, then its aggregates.
    """

    file: File
    parsed: ParsedFile
    programs: Programs
    program: str  # Its path, or "".
    date: datetime | None
    environment: dict[str, str | None]
    # In console output, aggregates follow all repetitions unless the log is cut short.
    is_console: bool = False
    # Without a table's heading, nothing shows where one run ends and the next begins.
    may_be_several_runs: bool = False
    _occurrences: Occurrences = field(init=False)
    _waiting: Entry | None = None  # The next row may be needed to tell what it is.
    _current: _Benchmark | None = None

    def __post_init__(self) -> None:
        self._occurrences = Occurrences(self.parsed)

    def add(self, entry: Entry) -> None:
        if self._waiting:
            self._add_to_benchmark(self._waiting, following=entry)
        self._waiting = entry

    def finish(self) -> None:
        if self._waiting:
            self._add_to_benchmark(self._waiting, following=None)
        self._end_benchmark(may_be_cut=True)

    def _add_to_benchmark(self, entry: Entry, following: Entry | None) -> None:
        current, aggregate = self._current, entry.aggregate
        if aggregate is None:
            aggregate = "" if entry.has_failed else _aggregate_by_name(entry, current, following)
        name = entry.name.removesuffix(f"_{aggregate}") if aggregate else entry.name
        if (
            current is None
            or len(current.repetitions) + len(current.aggregates) >= MAX_ROWS
            or (current.name, current.instance) != (name, entry.instance)
            or (aggregate in current.aggregates if aggregate else current.aggregates)
        ):
            self._end_benchmark(may_be_cut=False)
            self._current = current = _Benchmark(name, entry.instance)
        if aggregate:
            current.aggregates[aggregate] = entry
        else:
            current.repetitions.append(entry)

    def _end_benchmark(self, may_be_cut: bool) -> None:
        if not (current := self._current):
            return
        if self.may_be_several_runs and current.name in self._occurrences:
            self._occurrences = Occurrences(self.parsed)
        is_whole = self.is_console and not may_be_cut
        benchmarks = _separate(current, is_whole) if len(current.repetitions) > 1 else [current]
        for benchmark in benchmarks:
            params = self.programs.params(benchmark.name, self.program)
            self._add_result(benchmark, params | self._occurrences.count(benchmark.name))

    def _add_result(self, benchmark: _Benchmark, params: Params) -> None:
        file, parsed, aggregates = self.file, self.parsed, benchmark.aggregates
        repetitions = [entry for entry in benchmark.repetitions if not entry.has_failed]
        if not (repetitions or aggregates):
            return None
        first = (repetitions or list(aggregates.values()))[0]
        samples = [entry.seconds or 0.0 for entry in repetitions]
        for sample in samples:
            if not is_in_range(sample):
                reason = f"{benchmark.name}: a time of {sample:g} is not a valid measurement"
                return parsed.skip(file, first.where, reason)
        times = Times.of(samples) if samples else Times()
        # The console rounds each row, so its own aggregates are the more exact.
        for statistic, entry in aggregates.items():
            if entry.seconds and statistic in ("min", "median", "mean", "max"):
                setattr(times, statistic, entry.seconds)
        value = times.median or times.mean
        if value is None:
            reason = f"{benchmark.name}: there is no mean or median time"
            return parsed.skip(file, first.where, reason)
        typical = aggregates.get("mean") or aggregates.get("median")
        rate_rows = [typical] if typical else repetitions
        result = Result(
            name=benchmark.name,
            source=SOURCE,
            workload=SOURCE,
            params=params,
            measured_at=self.date,
            value=value,
            seconds=times,
            sample_count=len(samples) or None,
            bytes_per_second=_mean_rate(rate_rows, "bytes_per_second"),
            flops_per_second=_mean_rate(rate_rows, "flops_per_second"),
            details=rate_rows[0].details,
            environment=self.environment,
            samples=(SampleSet(samples),) if len(samples) > 1 else (),
        )
        parsed.add(file, first.where, result)
        for counter in parsed.counters:
            self._add_counter(counter, benchmark, params, first.where)
        return None

    def _add_counter(
        self, counter: FollowedCounter, benchmark: _Benchmark, params: Params, where: int | str
    ) -> None:
        def values_in(rows: Iterable[Entry | None]) -> list[float]:
            found = (row.counters.get(counter.name) for row in rows if row)
            return [value * counter.scale for value in found if value is not None]

        samples = values_in(benchmark.repetitions)
        # A file of aggregates alone has no samples. A memory manager's fields have no aggregates.
        values = samples or values_in(map(benchmark.aggregates.get, ("median", "mean")))[:1]
        if not values:
            return None
        self.parsed.found_counters.add(counter.name)
        name, metric = f"{benchmark.name} [{counter.name}]", counter.unit.metric
        if not (len(name) <= MAX_NAME and is_printable(name)):
            reason = f"a name and its counter's name may have up to {MAX_NAME} printable characters"
            return self.parsed.skip(self.file, where, reason)
        for value in values:
            if not is_valid_value(counter.unit, value):
                reason = f"{name}: {value:g} is not a valid measurement"
                return self.parsed.skip(self.file, where, reason)
        result = Result(
            name=name,
            source=SOURCE,
            workload=SOURCE,
            params=params,
            measured_at=self.date,
            metric=metric,
            value=median(values),
            seconds=Times(),
            sample_count=len(samples) or None,
            environment=self.environment,
            samples=(SampleSet(samples, metric),) if len(samples) > 1 else (),
        )
        return self.parsed.add_validated(result)


def _mean_rate(rows: list[Entry], name: str) -> float | None:
    known = [rate for row in rows if (rate := getattr(row, name)) and is_in_range(rate)]
    return fsum(known) / len(known) if known else None


def _separate(rows: _Benchmark, is_whole: bool) -> Iterator[_Benchmark]:
    """Neighbouring rows of one name are either repetitions or different benchmarks.

    Repetitions have the same number of iterations, and are followed by aggregates. `is_whole` says
    that no aggregates can have been cut off.
    """
    if rows.instance is not None:
        yield rows
        return
    others, repeated = rows.repetitions, None
    if rows.aggregates:
        start = _first_repetition(rows)
        others = rows.repetitions[:start]
        repeated = _Benchmark(rows.name, None, rows.repetitions[start:], rows.aggregates)
    for _, group in groupby(others, key=lambda entry: (entry.has_failed, entry.iterations)):
        alike = list(group)
        times = [entry.seconds or 0.0 for entry in alike]
        differ_widely = max(times) > _MAX_REPETITION_RATIO * min(times)
        if not alike[0].has_failed and (is_whole or repeated or differ_widely):
            yield from (_Benchmark(rows.name, None, [entry]) for entry in alike)
        else:
            yield _Benchmark(rows.name, None, alike)
    if repeated:
        yield repeated


def _first_repetition(rows: _Benchmark) -> int:
    """An aggregate's iterations are the number of repetitions, except in old versions."""
    count = next(iter(rows.aggregates.values())).iterations
    measured = [index for index, entry in enumerate(rows.repetitions) if not entry.has_failed]
    is_old = all(rows.repetitions[index].iterations == count for index in measured)
    return measured[-int(count)] if 1 < count < len(measured) and not is_old else 0


def _aggregate_by_name(entry: Entry, current: _Benchmark | None, following: Entry | None) -> str:
    """A benchmark may itself be called `reduce_mean` or `reduce_max`, so the neighbours decide."""
    stem, _, suffix = entry.name.rpartition("_")
    if following and following.name == entry.name:
        return ""
    if suffix == "mean" and (
        (
            following
            and following.name in (f"{stem}_median", f"{stem}_stddev")
            # Old versions print 0 iterations for the deviation.
            and following.iterations in (entry.iterations, 0)
        )
        or (current and current.name == stem and len(current.repetitions) > 1)
        or (current and not following and not current.repetitions)
    ):
        return suffix
    if current and "mean" in current.aggregates and entry.name.startswith(f"{current.name}_"):
        suffix = entry.name.removeprefix(f"{current.name}_")
        if suffix in _USUAL_AGGREGATES or entry.iterations == current.aggregates["mean"].iterations:
            return suffix
    return ""
