"""What BabelStream and McCalpin's STREAM share: a run's facts, and how its rows become results."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.measurements import Check, Flag
from benchyard.core.precisions import PRECISIONS
from benchyard.core.results import MAX_VALUE, Result, Times
from benchyard.formats.dates import date_in_file
from benchyard.formats.parsed_file import File, ParsedFile, clean_text

# Files seldom name the caches. Both tools' default sizes lie above this, and arrays below it fit
# the caches of many servers.
MIN_MEMORY_ARRAY_BYTES = 75_000_000
# An MPI rank has at least one core, whose share of the caches holds much of a smaller array.
_MIN_ARRAY_BYTES_PER_RANK = 8_000_000
KERNEL_NAMES = {name: name for name in KERNELS} | {
    "scale": "mul",
    # The labels of STREAM's first versions.
    "assignment": "copy",
    "scaling": "mul",
    "summing": "add",
    "saxpying": "triad",
}
# Each precision, with the other names that the tools' ports print for it.
_SYNONYMS = {"float32": ("float", "single", "real32"), "float64": ("double", "real64")}
DTYPES = {PRECISIONS[name].item_bytes: name for name in _SYNONYMS}
ITEM_BYTES = {word: size for size, name in DTYPES.items() for word in (name, *_SYNONYMS[name])}
_ARRAYS_MOVED = {name: len(kernel.reads + kernel.writes) for name, kernel in KERNELS.items()}
_ARRAYS_HELD = {name: len(kernel.arrays) for name, kernel in KERNELS.items()}
_FAILED = "(?:validation failed|failed validation)"
# This does not match a script's own message, such as "token validation failed".
FAILURE = re.compile(rf"{_FAILED} (?:on|of) (\w+)|^\W{{0,9}}(?:error\W{{1,9}})?{_FAILED}", re.I)
TOO_MANY_CELLS = "the row has more cells than the header; are there decimal commas?"


class Row(NamedTuple):
    line: int
    name: str
    bytes_per_second: float
    seconds: Times


@dataclass(slots=True)
class RunFacts:
    """What the lines around a table say about its run. None means that they do not say."""

    source: str
    backend: str = ""
    hardware: str | None = None
    device: str = ""
    date: str | None = None
    item_bytes: int | None = None
    elements: int | None = None
    threads: int | None = None
    ranks: int = 1  # The number of MPI ranks. `elements` counts those of all ranks.
    is_one_of_several_ranks: bool = False
    repeats: int | None = None
    cache_bytes: float = 0
    is_mean_rate: bool = False
    environment: dict[str, str | None] = field(default_factory=dict)
    details: dict[str, str | None] = field(default_factory=dict)


class Run:
    """Turns the rows of runs with these facts into results."""

    def __init__(self, file: File, parsed: ParsedFile, facts: RunFacts) -> None:
        self._file, self._parsed, self._facts = file, parsed, facts
        item_bytes = facts.item_bytes or 8
        self._array_bytes = (facts.elements or 0) * item_bytes
        self._cache_bytes = 0 if facts.device.startswith("gpu") else facts.cache_bytes
        self._date = date_in_file(parsed, facts.date)
        stated = {"elements": facts.elements, "threads": facts.threads}
        self._params: dict[str, Any] = {"dtype": DTYPES[item_bytes]}
        self._params |= {name: value for name, value in stated.items() if value}
        if facts.is_mean_rate:
            self._params["rate"] = "mean"
        is_multi_rank = facts.ranks > 1 or facts.is_one_of_several_ranks
        self._flags: tuple[Flag, ...] = ("multi-rank",) if is_multi_rank else ()
        self._min_array_bytes = max(MIN_MEMORY_ARRAY_BYTES, facts.ranks * _MIN_ARRAY_BYTES_PER_RANK)
        self._details = facts.details
        if facts.item_bytes is None:
            parsed.note("The precision is not stated, so the tool's default, float64, is assumed.")
            self._details = facts.details | {"precision": "not stated"}

    def add(self, row: Row, failures: list[str]) -> None:
        line, name, rate, seconds = row
        if not 0 < rate < MAX_VALUE:
            reason = f"{name}: a rate of {rate:g} is not a valid measurement"
            return self._parsed.skip(self._file, line, reason)
        facts, problem = self._facts, _problem(name, failures) if failures else None
        result = Result(
            name=name,
            source=facts.source,
            workload="stream",
            backend=facts.backend,
            params=self._params,
            hardware=facts.hardware,
            device=facts.device,
            measured_at=self._date,
            metric="bytes",
            value=rate,
            seconds=seconds,
            sample_count=facts.repeats - 1 if facts.repeats else None,  # Without the first pass.
            bytes=self._array_bytes * _ARRAYS_MOVED[name] or None,
            bytes_per_second=rate,
            valid=problem is None,
            check=Check(error=None, tolerance=0, problem=problem) if problem else None,
            flags=("in-cache", *self._flags) if self._is_in_cache(row) else self._flags,
            details=self._details,
            environment=facts.environment,
        )
        return self._parsed.add(self._file, line, result)

    def _is_in_cache(self, row: Row) -> bool:
        size: float = self._array_bytes
        if not size:
            # Even a time that was rounded to zero shows that the arrays were small.
            seconds = row.seconds.min or row.seconds.mean or 0
            size = row.bytes_per_second * seconds / _ARRAYS_MOVED[row.name]
        return size < self._min_array_bytes or size * _ARRAYS_HELD[row.name] < 4 * self._cache_bytes


def is_cut_kernel_name(file: File, number: int, line: str) -> bool:
    """Whether the file ends within a kernel's name."""
    return number == file.unterminated_line and any(
        name.startswith(line.lower()) for name in KERNEL_NAMES
    )


def note_failure(failures: list[str], line: str) -> None:
    """Keeps the first message about the sum and the first about an array."""
    if all(_is_about_sum(known) != _is_about_sum(line) for known in failures):
        failures.append(line)


def _is_about_sum(line: str) -> bool:
    found = FAILURE.search(line)
    return bool(found and (found[1] or "").lower() == "sum")


def _problem(kernel: str, failures: list[str]) -> str | None:
    """A wrong sum concerns the dot product alone; a wrong array concerns every kernel."""
    return next((clean_text(f) for f in failures if kernel == "dot" or not _is_about_sum(f)), None)


def elements_of(size: str, unit_bytes: float, item_bytes: int) -> int | None:
    """The length of an array from its rounded size. Prefers a power of two, as most runs use."""
    elements = float(size) * unit_bytes / item_bytes
    if not 1 <= elements < 2**48:
        return None
    rounding = 0.5 * 10.0 ** -len(size.partition(".")[2]) * unit_bytes / item_bytes
    power = 2 ** round(math.log2(elements))
    return int(power) if abs(power - elements) <= rounding else round(elements)
