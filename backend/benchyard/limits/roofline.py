"""A device's measured memory and compute limits (its roofs), and how near each case comes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.catalogue.peak import PEAK
from benchyard.core.catalogue.stream import KERNELS, STREAM, TRANSFERS
from benchyard.core.errors import NotFound, quote
from benchyard.core.machine import MAX_NUMA_NODE
from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import unit_of
from benchyard.core.workload import GPU_BACKEND
from benchyard.db.tables.fleet import CPU
from benchyard.results.comparing.commands import submit_command
from benchyard.results.comparing.details import read_arithmetic
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import CaseTitles, describe_configuration
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.queries import distinct_values
from benchyard.results.comparing.rows import PRECISION_ORDER, TF32, ResultRow, grouped
from benchyard.results.comparing.schemas import BLANK_IS_NONE, Text
from benchyard.results.comparing.stale import drop_superseded

Limit = Literal["memory", "compute"]
Rows = Sequence[ResultRow]
# Noise can lift a case this far above a roof. Beyond that, the roof is not the case's limit.
_MAX_SHARE = 1.1
_BENCHMARK_OF: dict[Limit, str] = {"memory": STREAM.name, "compute": PEAK.name}
_TUNED_BACKENDS = ("numba", GPU_BACKEND)  # Only their kernels reach the limits of a device.


class RooflineQuery(BaseModel):
    node: Text = Field("", description="An id, a host name or NODE:gpu0. Defaults to the first.")
    numa: Annotated[Annotated[int, Field(ge=0, le=MAX_NUMA_NODE)] | None, BLANK_IS_NONE] = Field(
        None, description="Use the results that were confined to this NUMA node, and no others."
    )


class Roof(BaseModel):
    value: float = Field(description="The highest median, in bytes or operations per second.")
    case: str
    series_id: int
    flags: list[str]
    instructions: str | None = Field(description="For a low precision, `native` or `emulated`.")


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
    numa: int | None = Field(
        None, description="The NUMA node that is shown. Null for the whole device."
    )
    numa_nodes: list[int] = Field([], description="The NUMA nodes that have results of their own.")
    bandwidth: Roof | None = None
    compute: dict[str, Roof] = Field({}, description="A roof for each precision that peak ran in.")
    cases: list[RooflineCase] = []
    unplaced: list[str] = Field([], description="Cases that count neither bytes nor operations.")
    commands: list[str] = Field([], description="What to run for the roofs that cases lack.")


class _Lacking(NamedTuple):
    """Why no roof applies to a case."""

    note: str
    can_be_measured: bool = True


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
    numa_nodes = sorted({row.numa_node for row in rows if row.numa_node is not None})
    rows = [row for row in rows if row.numa_node == query.numa]
    titles = CaseTitles(rows)
    arithmetic = read_arithmetic(session, (row for row in rows if row.workload == PEAK.name))

    def roof(candidates: Rows) -> Roof:
        # Contention only lowers a rate, so a contended result never displaces a better one.
        best = max(candidates, key=lambda row: row.value)
        case = f"{titles.of(best)} on {describe_configuration(best)}"
        return Roof(
            value=best.value,
            case=case,
            series_id=best.series_id,
            flags=best.flags,
            instructions=arithmetic[best.id].instructions if best.id in arithmetic else None,
        )

    streams = [r for r in rows if r.workload == STREAM.name and r.name in KERNELS]
    streams = [row for row in streams if not row.is_in_cache]
    by_precision = grouped((r for r in rows if r.workload == PEAK.name), attrgetter("precision"))
    peaks = {alike[0].precision: alike for alike in by_precision}
    cases = []
    unmeasured: dict[Limit, set[str]] = {"memory": set(), "compute": set()}  # Their precisions.
    for row in rows:
        if not unit_of(row.metric).is_time and row.workload != PEAK.name:
            roofs: dict[Limit, Rows] = {"memory": streams, "compute": peaks.get(row.precision, [])}
            case, to_measure = _place(row, titles.of(row), roofs)
            cases.append(case)
            for limit in to_measure:
                unmeasured[limit].add(row.precision)
    offered = [*measured, (node_id, device)]
    return Roofline(
        devices={device_key(*each): inventory.device_name(*each) for each in offered},
        device=device_key(node_id, device),
        hardware_name=inventory.class_titles.get(class_id),
        numa=query.numa,
        numa_nodes=numa_nodes,
        bandwidth=roof(streams) if streams else None,
        compute={each: roof(peaks[each]) for each in PRECISION_ORDER if each in peaks},
        cases=sorted(cases, key=lambda case: (case.workload, -(case.share or 0), case.case)),
        unplaced=sorted({titles.of(row) for row in rows if unit_of(row.metric).is_time}),
        commands=_commands(session, unmeasured, inventory.target_name(node_id, device), query.numa),
    )


def _commands(
    session: Session, unmeasured: Mapping[Limit, set[str]], target: str, numa: int | None
) -> list[str]:
    """The defaults of both benchmarks take every thread, on the tuned backend."""
    dtypes = ",".join(each for each in PRECISION_ORDER if each in unmeasured["compute"])
    settings: dict[Limit, list[str]] = {"memory": [], "compute": [f"dtype={dtypes}"]}
    confinement = [] if numa is None else [f"numa={numa}"]
    return [
        submit_command(session, benchmark, settings[limit] + confinement, target)
        for limit, benchmark in _BENCHMARK_OF.items()
        if unmeasured[limit]
    ]


def _applicable(case: ResultRow, limit: Limit, roofs: Rows) -> Rows | _Lacking:
    """Return the roof's results that had at least the case's resources, or why there are none."""
    benchmark = _BENCHMARK_OF[limit]
    if limit == "compute" and case.precision == TF32:
        return _Lacking("No roof is measured for TF32.", can_be_measured=False)
    if not roofs:
        lacking = f"in {case.precision}" if limit == "compute" else "beyond the caches"
        return _Lacking(f"Run {benchmark} {lacking}.")
    # Every backend gets the tuned backend's roofs. numpy's own do for numpy's cases too.
    backend = GPU_BACKEND if case.is_on_gpu else "numpy" if case.backend == "numpy" else "numba"
    if not (roofs := [row for row in roofs if row.backend in (*_TUNED_BACKENDS, backend)]):
        return _Lacking(f"Run {benchmark} on {backend}.")
    if case.is_on_gpu:
        return roofs
    threads = case.params["threads"]
    roofs = [row for row in roofs if row.params["threads"] >= threads]
    return roofs or _Lacking(f"Run {benchmark} on {backend} with {threads} threads.")


def _place(
    row: ResultRow, title: str, roofs: Mapping[Limit, Rows]
) -> tuple[RooflineCase, list[Limit]]:
    """Return the case, and the roofs that must be measured for it."""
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
    to_measure: list[Limit] = []
    for limit, rate in rates.items():
        if not rate:
            continue
        applicable = _applicable(row, limit, roofs[limit])
        if isinstance(applicable, _Lacking):
            notes.append(applicable.note)
            to_measure += [limit] * applicable.can_be_measured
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
    case = RooflineCase(
        case=title,
        workload=row.workload,
        precision=row.precision,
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
    return case, to_measure
