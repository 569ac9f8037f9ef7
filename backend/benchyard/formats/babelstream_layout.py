"""Writes STREAM results in BabelStream's table and CSV layouts, for scripts that read those."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.errors import BadInput
from benchyard.core.precisions import PRECISIONS, Precision
from benchyard.core.results import OWN_SOURCE, Result, Times
from benchyard.core.runtimes import with_runtime
from benchyard.core.unit_formatting import ByteUnits
from benchyard.core.units import BYTES

Layout = Literal["babelstream", "babelstream-csv"]


def lay_out(results: Iterable[Result], layout: Layout, units: ByteUnits) -> Iterator[str]:
    """Neither layout can mark a row, so invalid, excluded, mean and MPI rates are left out."""
    writable = filter(_is_writable, results)
    if layout == "babelstream":
        yield from _tables(writable, units)
        return
    rate = f"max_{units.lower()}ytes_per_sec"
    yield f"function,num_times,n_elements,sizeof,{rate},min_runtime,max_runtime,avg_runtime\n"
    for result in writable:
        counts = (_passes(result), result.params.get("elements"), _precision(result).item_bytes)
        values = (f"{value:.9g}" for value in _values(result, units))
        cells = (result.name.capitalize(), *(str(count or "") for count in counts), *values)
        yield ",".join(cells) + "\n"


def lay_out_jobs(jobs: Iterable[Mapping[str, Any]], layout: Layout, units: ByteUnits) -> str:
    """Lays out the results of jobs from the API's replies."""
    results = []
    for job in jobs:
        if job["workload"] != "stream":
            raise BadInput.at("layout", f"is for stream; {job['workload']} has no such table")
        results += [
            Result(
                name=result["name"],
                source=OWN_SOURCE,
                workload="stream",
                backend=job["resolved_backend"],
                runtime=job["runtime"],
                params=job["resolved_params"],
                hardware=job["hardware_name"],
                value=result["bytes_per_second"],
                seconds=Times(**result["seconds"]),
                sample_count=result["sample_count"],
                bytes_per_second=result["bytes_per_second"],
                valid=result["valid"],
                is_excluded=result["is_excluded"],
            )
            for result in job["results"]
        ]
    return "".join(lay_out(results, layout, units))


def _is_writable(result: Result) -> bool:
    is_kernel = result.workload == "stream" and result.name in KERNELS
    is_best_rate = "rate" not in result.params and "multi-rank" not in result.flags
    return is_kernel and is_best_rate and result.valid and not result.is_excluded


def _tables(results: Iterable[Result], units: ByteUnits) -> Iterator[str]:
    shown: set[str] = set()
    case: object = None
    for result in results:
        software = result.source, result.backend, result.runtime
        its_case = (software, result.params, result.hardware, result.node_id)
        if result.name in shown or its_case != case:
            yield "\n" * bool(shown) + _preamble(result, units)
            shown, case = set(), its_case
        shown.add(result.name)
        rate, *times = _values(result, units)
        yield _columns(result.name.capitalize(), f"{rate:.3f}", *(f"{time:.5f}" for time in times))


def _preamble(result: Result, units: ByteUnits) -> str:
    item_bytes, elements = _precision(result).item_bytes, result.params.get("elements")
    lines = [f"Measured by {result.source}, in BabelStream's layout"]
    if result.backend:
        lines.append(f"Implementation: {with_runtime(result.backend, result.runtime)}")
    if passes := _passes(result):
        lines.append(f"Running kernels {passes} times")
    lines.append(f"Precision: {_precision(result).c_type}")
    if isinstance(elements, int):
        for what, size in (("Array", elements * item_bytes), ("Total", 3 * elements * item_bytes)):
            mega, giga = _in_units(size, units), _in_units(size, f"G{units[1:]}")
            lines.append(f"{what} size: {mega:.1f} {units} (={giga:.1f} G{units[1:]})")
    kind = "GPU" if result.device.startswith("gpu") else result.device.upper()
    lines.append(" ".join(filter(None, ("Using", kind, "device", result.hardware))) + "\n")
    return "\n".join(lines) + _columns(
        "Function", f"{units}ytes/sec", "Min (sec)", "Max", "Average"
    )


def _columns(*cells: str) -> str:
    return "".join(f"{cell:<11} " for cell in cells) + "\n"


def _values(result: Result, units: ByteUnits) -> list[float]:
    """An unknown time is zero, as BabelStream prints one that is too short."""
    times = result.seconds
    rate = _in_units(result.bytes_per_second or result.value, units)
    return [rate, times.min or 0, times.max or 0, times.mean or 0]


def _in_units(count: float, unit: str) -> float:
    return count / BYTES.spellings[f"{unit}/s"]


def _precision(result: Result) -> Precision:
    return PRECISIONS[str(result.params.get("dtype", "float64"))]


def _passes(result: Result) -> int | None:
    """BabelStream counts the first pass, which it leaves out of its values."""
    return result.sample_count and result.sample_count + 1
