"""One benchmark of a repository, and the results that a reading of it gives."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from benchyard.core.errors import BadInput
from benchyard.core.repo_config import BenchmarkEntry
from benchyard.core.repo_outcomes import MAX_RESULTS, REPO_SOURCE, RepoFailure, title_of
from benchyard.core.results import MAX_FACTS, Result, Times, is_valid_value
from benchyard.core.text import as_label
from benchyard.core.units import MAX_UNIT_LENGTH, MEMORY, SPELLINGS, Better, Unit, parse_unit

_COMMAND_TIMEOUT_SECONDS, _FUNCTION_TIMEOUT_SECONDS = 600, 60  # The second is asv's.
_MAX_RESULTS_OF_COMMAND = 1000
_HIGHER_IS_BETTER = re.compile(r"(/| per )(s|sec|second)$|higher is better", re.IGNORECASE)

Kind = Literal["command", "read", "time", "timeraw", "peakmem", "track", "mem"]


class Skipped(Exception):
    """The benchmark asked not to be run. The message is its reason."""


class FoundFunction(BaseModel):
    """What the runner says of a Python benchmark with one set of parameters."""

    name: str = Field(min_length=1, max_length=1000)
    module: str
    kind: Kind
    params: dict[str, str] = Field(max_length=MAX_FACTS)
    unit: str
    timeout: float | None
    cache: str | None
    cache_timeout: float | None


class Discovery(BaseModel):
    python: str
    benchmarks: list[FoundFunction] = Field(max_length=MAX_RESULTS)


class Reading(NamedTuple):
    """What one run of a benchmark that reports its own values has given."""

    results: dict[str, Result]  # By their titles.
    unusable: list[str]  # Why rows of its output gave no result. Each starts with the row's name.
    all_names: list[str]  # Of its results, with those that the patterns leave out.


@dataclass(frozen=True)
class Listed:
    entry: BenchmarkEntry
    function: FoundFunction | None = None
    environment: dict[str, str | None] = field(default_factory=dict)

    @property
    def kind(self) -> Kind:
        return self.function.kind if self.function else "read" if self.entry.read else "command"

    @property
    def is_timed(self) -> bool:
        """Whether Benchyard times it. Any other benchmark reports its own values."""
        return self.kind in ("command", "time", "timeraw")

    @property
    def name(self) -> str:
        if not self.function:
            return self.entry.title
        return as_label(".".join(filter(None, [self.entry.name, self.function.name])))

    @property
    def params(self) -> dict[str, Any]:
        given = self.function.params if self.function else {}
        return {as_label(name) or "param": as_label(value) for name, value in given.items()}

    @property
    def title(self) -> str:
        return title_of(self.name, self.function.params if self.function else {})

    @property
    def timeout(self) -> float:
        if not self.function:
            return self.entry.timeout or _COMMAND_TIMEOUT_SECONDS
        return self.function.timeout or self.entry.timeout or _FUNCTION_TIMEOUT_SECONDS

    def result(self, unit: Unit, value: float, name: str | None = None) -> Result:
        """Whoever stores it puts the repository's name into `workload`."""
        return Result(
            name=name or self.name,
            source=REPO_SOURCE,
            workload=REPO_SOURCE,
            params=self.params,
            value=value,
            metric=unit.metric,
            seconds=Times(median=value) if unit.is_time else Times(),
            environment=self.environment,
        )

    def reading_of(self, reply: dict[str, Any]) -> Reading:
        """`reply` is the runner's to `read`."""
        if self.function:
            return Reading(
                {self.title: self._tracked(self.function, reply["value"])}, [], [self.name]
            )
        rows = defaultdict(list)
        parsed, unusable = _parse(reply["files"])
        for row in parsed:
            params = row.params | ({"backend": row.backend} if row.backend else {})
            params |= {"of": self.entry.name} if self.entry.name else {}
            own = replace(row, source=REPO_SOURCE, workload=REPO_SOURCE, backend="", params=params)
            rows[title_of(own.name, params)].append(own)
        if len(rows) > _MAX_RESULTS_OF_COMMAND:
            raise RepoFailure(f"It reports over {_MAX_RESULTS_OF_COMMAND:,} results, the limit.")
        results = {title: _middle(repeats) for title, repeats in rows.items()}
        return Reading(results, unusable, [each.name for each in results.values()])

    def _tracked(self, function: FoundFunction, value: float) -> Result:
        """Lower is better, as in asv, unless the unit says otherwise, as "rows/s" does."""
        text = as_label(function.unit)[:MAX_UNIT_LENGTH].strip() or "unit"
        better: Better = "higher" if _HIGHER_IS_BETTER.search(function.unit) else "lower"
        unit, scale = parse_unit(text, None if text in SPELLINGS else better)
        if function.kind == "peakmem":
            unit, scale = MEMORY, 1
        if math.isnan(value):
            raise Skipped("It returned NaN.")
        if not is_valid_value(unit, value * scale):
            raise Skipped(f"It returned {value:g}, and only values from 0 to 1e24 are compared.")
        return self.result(unit, value * scale)


def _parse(files: dict[str, str]) -> tuple[list[Result], list[str]]:
    from benchyard.formats.parsed_file import Upload  # Imported late, as the parsers take a while.
    from benchyard.formats.recognition import read_uploads

    try:
        parsed = read_uploads(
            [Upload(name, text.encode("latin-1")) for name, text in files.items()]
        )
    except BadInput as error:
        raise RepoFailure(f"Its results cannot be read: {error}") from None
    results = [result for file in parsed for result in file.results]
    if wrong := next((result for result in results if not result.valid), None):
        raise RepoFailure(f"It reports that {wrong.name} failed its validation.")
    return results, [row.reason for file in parsed for row in file.skipped]


def _middle(repeats: list[Result]) -> Result:
    """Of a result that the tool has repeated, the one nearest to the median."""
    center = median(each.value for each in repeats)
    return min(repeats, key=lambda each: abs(each.value - center))
