"""Turns the figures that a parser has found into results, in any unit."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, GitInfo
from benchyard.core.results import (
    MAX_FACTS,
    MAX_NAME,
    Params,
    Result,
    RunLabel,
    SampleSet,
    Times,
    is_valid_value,
)
from benchyard.core.units import BYTES, FLOPS, SECONDS, Unit
from benchyard.formats.documents import describe_error
from benchyard.formats.parsed_file import File, ParsedFile, clean_text

Model = TypeVar("Model", bound=BaseModel)
_MAX_PARAMS = MAX_FACTS - 4  # A parser may add a few of its own, such as `occurrence`.


class Figures:
    """`where` is a line's number, or a JSON string to look for. `fields` are those of `Result`."""

    def __init__(self, file: File, parsed: ParsedFile, source: str) -> None:
        self._file, self._parsed, self._source = file, parsed, source

    def add(
        self,
        where: int | str,
        name: str,
        value: float,
        unit: Unit = SECONDS,
        seconds: Times | None = None,
        **fields: Any,
    ) -> None:
        """`value` is in the base unit. Without `seconds`, a time counts as a mean."""
        seconds = seconds or (Times(mean=value) if unit is SECONDS else Times())
        source = self._source
        result = Result(name, source, source, value, seconds, metric=unit.metric, **fields)
        if unit is BYTES:
            result.bytes_per_second = value
        elif unit is FLOPS:
            result.flops_per_second = value
        self._parsed.add(self._file, where, result)

    def add_median(
        self,
        where: int | str,
        name: str,
        processes: Sequence[list[float]],
        unit: Unit = SECONDS,
        **fields: Any,
    ) -> None:
        """The figure is the median of the samples of all processes."""
        values = processes[0] if len(processes) == 1 else [v for each in processes for v in each]
        if not values:
            return self.skip(where, name, "it has no values")
        for value in values:
            if not is_valid_value(unit, value):
                return self.skip(where, name, f"{value:g} is not a valid measurement")
        if len(values) > 1:
            fields["samples"] = tuple(SampleSet(each, unit.metric) for each in processes if each)
        times = Times.of(values) if unit is SECONDS else Times()
        figure = times.median or median(values)
        return self.add(where, name, figure, unit, times, sample_count=len(values), **fields)

    def add_counters(
        self, where: int | str, name: str, counters: Mapping[str, list[float]], **fields: Any
    ) -> None:
        """Adds a result for each of these further figures that the user has asked to follow."""
        for counter in self._parsed.counters:
            if values := [each * counter.scale for each in counters.get(counter.name, ())]:
                self._parsed.found_counters.add(counter.name)
                self.add_median(where, f"{name} [{counter.name}]", [values], counter.unit, **fields)

    def validated(self, model: type[Model], entry: Any, where: str) -> Model | None:
        """Skips an entry of a JSON file that does not fit the model."""
        try:
            return model.model_validate(entry)
        except ValidationError as error:
            self.skip(where, where, describe_error(error))
            return None

    def skip(self, where: int | str, name: str, reason: str) -> None:
        self._parsed.skip(self._file, where, f"{name[:300]}: {reason}")


def sample_sets(processes: Sequence[list[float]], unit: Unit) -> tuple[SampleSet, ...]:
    """No samples are kept if one is unusable, as the time of a very quick call may be zero."""
    if not all(is_valid_value(unit, value) for each in processes for value in each):
        return ()
    return tuple(SampleSet(each, unit.metric) for each in processes if each)


def as_params(pairs: Mapping[str, object]) -> Params:
    """Cleans the pairs. A whole number is the same parameter whether or not it was quoted."""
    params: Params = {}
    for key, value in pairs.items():
        name, text = clean_text(key), "" if value is None else clean_text(value, MAX_NAME)
        if name and text and len(params) < _MAX_PARAMS:
            is_number = text.isdecimal() and len(text) < 19 and str(int(text)) == text
            params[name] = int(text) if is_number else text
    return params


def as_hardware(name: object) -> str | None:
    return " ".join(clean_text(name or "").split()) or None


def run_of_commit(
    commit: object, committed_at: datetime | None = None, branch: object = None
) -> RunLabel | None:
    """For `Result.run`, if a file names the commit that it measured."""
    tags = {COMMIT_TAG: clean_text(commit or ""), BRANCH_TAG: clean_text(branch or "")}
    if not (tags := {key: value for key, value in tags.items() if value}):
        return None
    git = None
    if COMMIT_TAG in tags:
        git = GitInfo(commit=tags[COMMIT_TAG], committed_at=committed_at)
    return RunLabel(0, next(iter(tags.values())), tags, git=git)
