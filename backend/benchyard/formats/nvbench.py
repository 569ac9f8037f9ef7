"""The JSON of NVBench's `--json`. The figure is the mean GPU time of isolated launches."""

from typing import Any

from benchyard.core.errors import quote
from benchyard.core.results import Times, is_in_range
from benchyard.formats.documents import benchmarks_of, documents, items_of, value_at
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures, as_hardware, as_params
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SOURCE = "nvbench"
SIGNATURES = ('"axis_values" ?:', '"type_config_index" ?:')
# The first that a state has is used. Each has the parameter that sets its series apart.
_TIMINGS = {"nv/cold/time/gpu": None, "nv/cpu_only/time/cpu": "cpu", "nv/batch/time/gpu": "batch"}
# Before version 1.0 of the JSON, a summary had a name in place of a tag.
_OLD_TAGS = {
    "Average GPU Time (Cold)": "nv/cold/time/gpu/mean",
    "Average GPU Time (Batch)": "nv/batch/time/gpu/mean",
    "Number of Samples (Cold)": "nv/cold/sample_size",
    "Average Global Memory Throughput": "nv/cold/bw/global/bytes_per_second",
}
_DETAILS = {
    "nv/cold/time/gpu/stdev/relative": "noise",
    "nv/cold/time/cpu/mean": "CPU time (s)",
    "nv/batch/time/gpu/mean": "batch time (s)",
    "nv/cold/bw/item_rate": "items/s",
}


def parse(file: File, parsed: ParsedFile) -> None:
    figures = Figures(file, parsed, SOURCE)
    for _, document in documents(file, "states"):
        devices = _by_key(document.get("devices"), "id")
        version = value_at(document, "meta", "version", "nvbench", "string")
        environment, occurrences = as_facts({SOURCE: version}), Occurrences(parsed)
        for benchmark in benchmarks_of(document):
            name = str(value_at(benchmark, "name") or "")
            for state in items_of(value_at(benchmark, "states")):
                state = state[1] if isinstance(state, tuple) else state  # Old files name them.
                device = str(value_at(state, "device"))
                axes = _by_key(value_at(state, "axis_values"), "name")
                params = as_params({key: value_at(each, "value") for key, each in axes.items()})
                fields = {
                    "params": params | occurrences.count(name, f"{device} {params}"),
                    "hardware": as_hardware(value_at(devices, device, "name")),
                    "device": clean_text(f"cuda:{device}") if device in devices else "",
                    "environment": environment,
                }
                _add(figures, name, state, fields)


def _add(figures: Figures, name: str, state: Any, fields: dict[str, Any]) -> None:
    title = f"{name} {value_at(state, 'name') or ''}".strip()
    if value_at(state, "is_skipped"):
        reason = quote(value_at(state, "skip_reason"))
        return figures.skip(name, title, f"it failed or was skipped with {reason}")
    found = _summaries(state)
    if not (timing := next((each for each in _TIMINGS if f"{each}/mean" in found), None)):
        return figures.skip(name, title, "it has no mean time")
    fields["params"] |= as_params({"timing": _TIMINGS[timing]})
    mean, kind = found[f"{timing}/mean"], timing.partition("/time")[0]
    return figures.add(
        name,
        name,
        mean,
        seconds=Times(found.get(f"{timing}/min"), None, mean, found.get(f"{timing}/max")),
        sample_count=int(min(found.get(f"{kind}/sample_size", 0), 2**62)) or None,
        bytes_per_second=found.get(f"{kind}/bw/global/bytes_per_second"),
        details={label: f"{found[tag]:.6g}" for tag, label in _DETAILS.items() if tag in found},
        **fields,
    )


def _summaries(state: Any) -> dict[str, float]:
    """The usable numbers, by their tags. NVBench writes numbers as strings."""
    numbers = {}
    for tag, summary in _by_key(value_at(state, "summaries"), "tag").items():
        data = _by_key(value_at(summary, "data") or summary, "name")
        try:
            if is_in_range(number := float(value_at(data, "value", "value"))):
                numbers[_OLD_TAGS.get(tag, tag)] = number
        except (TypeError, ValueError, OverflowError):
            continue
    return numbers


def _by_key(entries: Any, key: str) -> dict[str, Any]:
    """Newer versions write a list of entries where old ones wrote an object."""
    if isinstance(entries, dict):
        return entries
    return {str(each.get(key)): each for each in items_of(entries) if isinstance(each, dict)}
