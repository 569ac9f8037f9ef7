"""Google Benchmark's JSON."""

from typing import Any, Literal

from pydantic import BaseModel

from benchyard.core.errors import quote
from benchyard.formats.dates import date_in_file
from benchyard.formats.documents import benchmarks_of, describe_error, documents, value_at
from benchyard.formats.duplicate_names import Programs
from benchyard.formats.gbench_runs import COMPLEXITY, Entry, Run
from benchyard.formats.numbers import seconds_in
from benchyard.formats.parsed_file import File, ParsedFile, as_facts

SIGNATURES = ('"mhz_per_cpu" ?:', '"real_time" ?:')
# Left out are the host's and program's names, which can be personal, and the unreliable clock rate.
_CONTEXT = ("library_version", "library_build_type", "num_cpus", "cpu_scaling_enabled")
_BOOKKEEPING = {"run_name", "repetitions", "repetition_index", "threads", "cpu_time"}


class _Row(BaseModel, extra="allow", defer_build=True):
    """Any other key is a counter, or the label."""

    name: str
    family_index: int | None = None
    per_family_instance_index: int | None = None
    run_type: Literal["iteration", "aggregate"] | None = None
    aggregate_name: str | None = None
    aggregate_unit: str = "time"
    iterations: float = 0
    real_time: float
    time_unit: str | None = None
    bytes_per_second: float | None = None


def parse(file: File, parsed: ParsedFile) -> None:
    programs = Programs()
    for _, document in documents(file):
        if not (rows := benchmarks_of(document)):
            continue
        # The first versions had no choice of unit, and so named none.
        default_unit = "" if any(value_at(row, "time_unit") for row in rows) else "ns"
        date = date_in_file(parsed, value_at(document, "context", "date"))
        environment = as_facts({key: value_at(document, "context", key) for key in _CONTEXT})
        program = str(value_at(document, "context", "executable") or "")
        run = Run(file, parsed, programs, program, date, environment)
        for row in rows:
            if entry := entry_of(file, parsed, row, default_unit):
                run.add(entry)
        run.finish()


def entry_of(
    file: File, parsed: ParsedFile, given: Any, default_unit: str, line: int = 0
) -> Entry | None:
    """`line` is that of a row of CSV, which has the same fields."""
    fields = given if isinstance(given, dict) else {}
    name = str(fields.get("name") or "benchmarks")
    # Newer versions number the benchmarks of a program.
    indices = (fields.get("family_index"), fields.get("per_family_instance_index"))
    instance = None if indices == (None, None) else indices
    try:
        _require_measured(name, fields)
        row = _Row.model_validate(given)
        if not (unit := row.time_unit or default_unit):
            raise ValueError("time_unit is missing")
        seconds = row.real_time * seconds_in(unit)
    except ValueError as error:
        parsed.skip(file, line or name, f"{name}: {describe_error(error)}")
        is_aggregate = fields.get("run_type") == "aggregate"
        return None if is_aggregate else Entry(name, name, instance=instance, has_failed=True)
    counters = {k: v for k, v in (row.model_extra or {}).items() if k not in _BOOKKEEPING}
    # XNNPACK, which its counter `cpufreq` identifies, gives `bytes` and `OPS` as rates.
    xnnpack = counters if "cpufreq" in counters else {}
    return Entry(
        where=line or name,
        name=row.name,
        iterations=row.iterations,
        seconds=seconds if row.aggregate_unit == "time" else None,
        bytes_per_second=row.bytes_per_second or _rate(xnnpack.get("bytes")),
        flops_per_second=_rate(counters.get("FLOPS") or xnnpack.get("OPS")),
        details=as_facts(counters),
        counters={
            each.name: number
            for each in parsed.counters
            if (number := _number(fields.get(each.name))) is not None
        },
        aggregate="" if row.run_type == "iteration" else row.aggregate_name,
        instance=instance,
    )


def _require_measured(name: str, fields: dict[str, Any]) -> None:
    if fields.get("error_occurred") is True:
        raise ValueError(f"it failed with {quote(fields.get('error_message'))}")
    if fields.get("skipped") is True:
        raise ValueError(f"it was skipped with {quote(fields.get('skip_message'))}")
    # A benchmark may have such a name too, but a complexity fit has no time or no iterations.
    is_measured = fields.get("real_time") is not None and fields.get("iterations") != 0
    is_fit = fields.get("run_type") == "aggregate" or not is_measured
    if is_fit and name.endswith(("_BigO", "_RMS")):
        raise ValueError(COMPLEXITY)


def _number(counter: object) -> float | None:
    """An integer too large for a float becomes infinite, and is then skipped with a reason."""
    if isinstance(counter, bool) or not isinstance(counter, (int, float)):
        return None
    return float(str(counter))


def _rate(counter: object) -> float | None:
    return counter if isinstance(counter, float) else None
