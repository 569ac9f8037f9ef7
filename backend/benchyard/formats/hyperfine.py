"""The JSON of `hyperfine --export-json`. The figure is the median time of a command."""

from typing import Any

from pydantic import BaseModel

from benchyard.core.results import MAX_NAME, Times
from benchyard.core.units import SECONDS
from benchyard.formats.documents import Samples, documents, items_of, value_at
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures, as_params, sample_sets
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SOURCE = "hyperfine"
SIGNATURES = (
    r'"command" ?: ?"(?:[^"\\]|\\.)*+",\s*+"(?:mean|exit_codes)"',
    '"exit_codes" ?:',
    '"time_wall_clock" ?:',
)
_WALL_CLOCK = "time_wall_clock"


class _Command(BaseModel, defer_build=True):
    command: str
    mean: float | None = None
    median: float | None = None  # The first versions have none.
    min: float | None = None
    max: float | None = None
    user: float | None = None
    system: float | None = None
    times: Samples | None = None
    exit_codes: list[int | None] = []  # It is null if a signal ended the command.
    parameters: dict[str, Any] = {}
    parameter: Any = None  # Before there could be several.


def parse(file: File, parsed: ParsedFile) -> None:
    figures = Figures(file, parsed, SOURCE)
    for _, document in documents(file, "results"):
        occurrences = Occurrences(parsed)
        for entry in items_of(document.get("results")):
            where = str(value_at(entry, "command") or value_at(entry, "name") or "")
            if where and (command := figures.validated(_Command, _as_version_1(entry), where)):
                _add(figures, command, occurrences)


def _as_version_1(entry: dict[str, Any]) -> dict[str, Any]:
    """Version 2 lists each run's measurements, and keeps a command's name apart from its text."""
    if not entry.keys() & {"measurements", "summary"}:
        return entry
    runs = [each for each in items_of(entry.get("measurements")) if isinstance(each, dict)]
    summary, given = value_at(entry, "summary", _WALL_CLOCK), entry.get("parameters")
    return {
        **(summary if isinstance(summary, dict) else {}),
        "command": entry.get("name") or entry.get("command"),
        "times": [value_at(each, _WALL_CLOCK, "value") for each in runs if _WALL_CLOCK in each],
        "exit_codes": [each.get("exit_code", 0) for each in runs],
        "user": value_at(entry, "summary", "time_user", "mean"),
        "system": value_at(entry, "summary", "time_system", "mean"),
        "parameters": {
            key: value_at(each, "value") or each
            for key, each in (given.items() if isinstance(given, dict) else ())
        },
    }


def _add(figures: Figures, command: _Command, occurrences: Occurrences) -> None:
    where, name = command.command, clean_text(command.command, MAX_NAME)
    params = as_params(command.parameters or {"parameter": command.parameter})
    params |= occurrences.count(name, repr(params))
    if failed := [code for code in command.exit_codes if code != 0]:
        cause = "a signal" if failed[0] is None else f"exit code {failed[0]}"
        runs = f"{len(failed)} of {len(command.exit_codes)} runs"
        return figures.skip(where, name, f"it failed with {cause} in {runs}")
    samples = sample_sets([command.times or []], SECONDS)
    median = command.median
    if median is None and samples:
        median = Times.of(samples[0].values).median
    if (figure := command.mean if median is None else median) is None:
        return figures.skip(where, name, "it has no time")
    return figures.add(
        where,
        name,
        figure,
        seconds=Times(command.min or None, median, command.mean, command.max),
        params=params,
        samples=samples,
        sample_count=len(command.times or ()) or None,
        details=as_facts({"user (s)": command.user, "system (s)": command.system}),
    )
