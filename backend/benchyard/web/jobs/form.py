"""Reads the submit form, whose fields come from the workload's parameter model."""

from typing import Any

from benchyard.core.burn_in import parse_duration
from benchyard.core.catalogue import find_workload
from benchyard.core.errors import BadInput
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.text import parse_pairs, split_values, sweep_values
from benchyard.jobs.requests import RunRequest
from benchyard.schedules.service import ScheduleRequest
from benchyard.web.forms import Entries, validated

# The dot keeps these fields apart from a workload's own parameters.
_GIT_FIELDS = {"git.branch": BRANCH_TAG, "git.commit": COMMIT_TAG}
_BURN_IN = "run.burn_in"
_COMMON = dict.fromkeys(("name", "tags", *_GIT_FIELDS, "time_limit_seconds", _BURN_IN, "cron"), "")
_COMMON |= {"backend": "auto", "runtime": DEFAULT_RUNTIME, "on": "any", "time_zone": "UTC"}


def blank_entries(workload_name: str | None) -> dict[str, str]:
    """With no workload, the form is for a suite."""
    if workload_name is None:
        return _COMMON | {"suite": "quick"}
    fields = find_workload(workload_name).fields
    return _COMMON | {"workload": workload_name} | {n: f.default_text for n, f in fields.items()}


def filled_entries(workload_name: str | None, given: Entries) -> dict[str, str]:
    """The blank form with the values of an address, which may be written as on the command line."""
    blank = blank_entries(workload_name)
    entries = blank | {name: given[name] for name in blank if given.get(name)}
    entries["runtime"] = ",".join(split_values(entries["runtime"]))
    for name, field in find_workload(workload_name).fields.items() if workload_name else ():
        if field.is_subset:
            words = split_values(entries[name])
            entries[name] = ",".join(field.choices if words == ["all"] else words)
    return entries


def run_entries(entries: Entries) -> dict[str, str]:
    """What was typed about the run, which a suite cannot hold: where, when and under which name."""
    names = [name for name in _COMMON if name not in ("backend", "runtime", _BURN_IN)]
    return {name: entries[name] for name in names if entries.get(name)}


def read_schedule(entries: Entries) -> ScheduleRequest:
    when = {name: entries.get(name) for name in ("cron", "time_zone")}
    return validated(ScheduleRequest, run=dict(read_entries(entries)), **when)


def read_tags(text: str, separator: str = ",") -> dict[str, str]:
    return parse_pairs(filter(str.strip, text.split(separator)), "tags")


def read_entries(entries: Entries) -> RunRequest:
    workload = entries.get("workload")
    return validated(
        RunRequest,
        workload=workload,
        suite=None if workload else entries.get("suite"),
        params=_read_params(workload, entries) if workload else {},
        backend=_one_or_all(split_values(entries.get("backend") or "auto")),
        runtime=_one_or_all(split_values(entries.get("runtime") or DEFAULT_RUNTIME)),
        on=entries.get("on") or "any",
        name=entries.get("name") or None,
        tags=_read_tags_and_git(entries),
        time_limit_seconds=entries.get("time_limit_seconds") or None,
        burn_in=_read_burn_in(entries),
    )


def _read_burn_in(entries: Entries) -> str | None:
    if not (text := entries.get(_BURN_IN)):
        return None
    try:
        parse_duration(text)
    except ValueError as error:
        raise BadInput.at(_BURN_IN, str(error)) from None
    return text


def _read_tags_and_git(entries: Entries) -> dict[str, str]:
    """The fields for the branch and the commit set the tags of those names."""
    tags = read_tags(entries.get("tags", ""))
    for field, name in _GIT_FIELDS.items():
        if (value := entries.get(field)) and tags.setdefault(name, value) != value:
            raise BadInput.at(field, f"differs from the tag {name}; give only one of them")
    return tags


def _read_params(workload: str, entries: Entries) -> dict[str, Any]:
    """Defaults are left out, so that the matching commands say only what was chosen."""
    params: dict[str, Any] = {}
    for name, field in find_workload(workload).fields.items():
        text = entries.get(name, "")
        if field.is_subset and not text:  # Ticking nothing is refused, not taken as the default.
            params[name] = []
        elif text and text != field.default_text:
            words = sweep_values(text, name)
            values = words if field.is_text or field.is_subset else list(map(_as_json, words))
            params[name] = values if field.is_subset else _one_or_all(values)
    return params


def _as_json(word: str) -> object:
    if word.isascii() and word.isdigit() and len(word) < 20:
        return int(word)
    return {"true": True, "false": False}.get(word, word)


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
