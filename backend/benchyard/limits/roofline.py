"""A device's measured memory and compute limits (its roofs), and how near each case comes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.catalogue.peak import PEAK
from benchyard.core.catalogue.stream import KERNELS, STREAM, TRANSFERS
from benchyard.core.errors import NotFound, quote
from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import unit_of
from benchyard.db.tables.fleet import CPU
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import CaseTitles, describe_configuration
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.queries import distinct_values
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.schemas import Text
from benchyard.results.comparing.stale import drop_superseded

Limit = Literal["memory", "compute"]
Rows = Sequence[ResultRow]
# Noise can lift a case this far above a roof. Beyond that, the roof is not the case's limit.
_MAX_SHARE = 1.1
_BENCHMARK_OF: dict[Limit, str] = {"memory": STREAM.name, "compute": PEAK.name}


class RooflineQuery(BaseModel):
    node: Text = Field("", description="An id, a host name or NODE:gpu0. Defaults to the first.")


class Roof(BaseModel):
    value: float = Field(description="The highest median, in bytes or operations per second.")
    case: str
    series_id: int
    flags: list[str]


class RooflineCase(BaseModel):
    case: str
    workload: str
    precision: str
    how: str
    series_id: int
    flags: list[str]
    flops_per_second: float | None = Field(description="The rate at the median time.")
    bytes_per_second: float | None = Field(description="The rate at the median time.")
    intensity: float | None = Field(description="Operations per byte, if the case counts both.")
    bound: Limit | None = Field(description="The roof that limits the case. Null if none applies.")
    share: float | None = Field(description="The case's rate as a fraction of that roof.")
    note: str | None = Field(description="Why a roof does not apply to the case.")


class Roofline(BaseModel):
    devices: dict[str, str] = Field(description="The names of the devices that have results.")
    device: str | None = None
    hardware_name: str | None = None
    bandwidth: Roof | None = None
    compute: dict[str, Roof] = Field({}, description="A roof for each precision that peak ran in.")
    cases: list[RooflineCase] = []
    unplaced: list[str] = Field([], description="Cases that count neither bytes nor operations.")


def roofline(session: Session, inventory: Inventory, query: RooflineQuery) -> Roofline:
    wanted = replace(current_series(session), has_node=True, sources=[OWN_SOURCE])
    measured = distinct_values(session, wanted, "node_id", "device")
    measured = sorted(measured, key=lambda device: inventory.device_name(*device))
    if query.node:
        name, _, device = query.node.partition(":")
        node, device = inventory.find_node(name), device or CPU
        if (node_id := node.id, device) not in inventory.devices:
            raise NotFound(f"Node {node.hostname} has no device {quote(device)}.")
    elif measured:
        node_id, device = measured[0]
    else:
        return Roofline(devices={})
    # A GPU that was removed has results, but no current class.
    present = inventory.devices.get((node_id, device))
    class_id = present.hardware_class.id if present else 0
    wanted = replace(wanted, node_ids=[node_id], devices=[device], hardware_ids=[class_id])
    # A result that fits two spellings of a case is listed twice, but must be plotted once.
    by_id = {row.id: row for row in drop_superseded(latest_rows(session, wanted), inventory)}
    rows = [row for row in by_id.values() if row.name not in TRANSFERS]
    titles = CaseTitles(rows)

    def roof(candidates: Rows) -> Roof:
        # Contention only lowers a rate, so a contended result never displaces a better one.
        best = max(candidates, key=lambda row: row.value)
        case = f"{titles.of(best)} on {describe_configuration(best)}"
        return Roof(value=best.value, case=case, series_id=best.series_id, flags=best.flags)

    streams = [r for r in rows if r.workload == STREAM.name and r.name in KERNELS]
    streams = [row for row in streams if not row.is_in_cache]
    by_precision = grouped((row for row in rows if row.workload == PEAK.name), _precision)
    peaks = {_precision(alike[0]): alike for alike in by_precision}
    cases = [
        _place(row, titles.of(row), {"memory": streams, "compute": peaks.get(_precision(row), [])})
        for row in rows
        if not unit_of(row.metric).is_time and row.workload != PEAK.name
    ]
    offered = [*measured, (node_id, device)]
    return Roofline(
        devices={device_key(*each): inventory.device_name(*each) for each in offered},
        device=device_key(node_id, device),
        hardware_name=inventory.class_titles.get(class_id),
        bandwidth=roof(streams) if streams else None,
        compute={precision: roof(peaks[precision]) for precision in sorted(peaks)},
        cases=sorted(cases, key=lambda case: (case.workload, -(case.share or 0), case.case)),
        unplaced=sorted({titles.of(row) for row in rows if unit_of(row.metric).is_time}),
    )


def _precision(row: ResultRow) -> str:
    """TF32 runs on tensor cores, so the float32 roof does not apply to it."""
    return "tf32" if row.params.get("tf32") else str(row.params["dtype"])


def _applicable(case: ResultRow, limit: Limit, roofs: Rows) -> Rows | str:
    """Return the roof's results that had at least the case's resources, or why there are none."""
    benchmark, threads = _BENCHMARK_OF[limit], case.params["threads"]
    if limit == "compute" and _precision(case) == "tf32":
        return "No roof is measured for TF32."
    if not roofs:
        lacking = f"in {_precision(case)}" if limit == "compute" else "beyond the caches"
        return f"Run {benchmark} {lacking}."
    # numpy reaches neither limit of a machine, so its roofs apply only to its own cases.
    roofs = [row for row in roofs if row.backend != "numpy" or case.backend == "numpy"]
    if not roofs:
        return f"Run {benchmark} on {case.backend}."
    roofs = [row for row in roofs if row.params["threads"] >= threads]
    return roofs or f"Run {benchmark} on {case.backend} with {threads} threads."


def _place(row: ResultRow, title: str, roofs: Mapping[Limit, Rows]) -> RooflineCase:
    calls_per_second = row.value / getattr(row, row.metric)
    flops, bandwidth = ((work or 0) * calls_per_second or None for work in (row.flops, row.bytes))
    # Memory limits STREAM whatever the compute roof is. Other cases need each roof that they use.
    rates: dict[Limit, float | None] = {
        "memory": None if row.is_in_cache else bandwidth,
        "compute": None if row.workload == STREAM.name else flops,
    }
    shares: dict[Limit, float] = {}
    notes = ["Its data is in a cache."] * row.is_in_cache
    flags, lacks_roof = set(row.flags), False
    for limit, rate in rates.items():
        if not rate:
            continue
        applicable = _applicable(row, limit, roofs[limit])
        if isinstance(applicable, str):
            notes.append(applicable)
            lacks_roof = True
            continue
        share = rate / max(each.value for each in roofs[limit])
        contended = all(each.is_contended for each in applicable)
        flags |= {"contended"} if contended else set()
        if share <= _MAX_SHARE:
            shares[limit] = share
        elif limit == "memory" and not contended:
            notes.append("It exceeds the memory roof, so its data came from a cache.")
        else:
            cause = "was contended" if contended else "was slowed, or uses other units of the chip"
            notes.append(f"It exceeds the {limit} roof: {_BENCHMARK_OF[limit]} {cause}.")
            lacks_roof = True
    # The resource of which the case uses the larger share is the one that limits it.
    bound = None if lacks_roof else max(shares, key=shares.__getitem__, default=None)
    return RooflineCase(
        case=title,
        workload=row.workload,
        precision=_precision(row),
        how=describe_configuration(row),
        series_id=row.series_id,
        flags=sorted(flags),
        flops_per_second=flops,
        bytes_per_second=bandwidth,
        intensity=flops / bandwidth if flops and bandwidth else None,
        bound=bound,
        share=shares[bound] if bound else None,
        note=" ".join(notes) or None,
    )
