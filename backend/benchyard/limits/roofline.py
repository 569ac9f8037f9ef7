"""A device's measured limits, and how near each of its cases comes to them."""

from collections.abc import Mapping, Sequence
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.catalogue.peak import PEAK
from benchyard.core.catalogue.stream import KERNELS, STREAM, TRANSFERS
from benchyard.core.errors import NotFound, quote
from benchyard.db.tables.fleet import CPU
from benchyard.db.tables.results import Series
from benchyard.results.comparing import queries
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import CaseTitles, describe_configuration
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.schemas import Text
from benchyard.results.comparing.stale import current

Limit = Literal["memory", "compute"]
# A case may pass a roof by this much through noise. Beyond it, that roof is not the case's limit.
_HIGHEST_SHARE = 1.1
_BENCHMARK_OF: dict[Limit, str] = {"memory": "stream", "compute": "peak"}


class RooflineQuery(BaseModel):
    node: Text = Field("", description="An id or host name, or NODE:gpu0. Otherwise the first.")


class Roof(BaseModel):
    value: float = Field(description="Bytes or operations a second: the highest median.")
    case: str
    series_id: int
    flags: list[str]


class PlacedCase(BaseModel):
    case: str
    workload: str
    precision: str
    how: str
    series_id: int
    flags: list[str]
    flops_per_second: float | None = Field(description="At the median time.")
    bytes_per_second: float | None = Field(description="At the median time.")
    intensity: float | None = Field(description="Operations a byte; null unless both are counted.")
    bound: Limit | None = Field(description="Null if no measured roof fits the case.")
    share: float | None = Field(description="Of its limit.")
    note: str | None = Field(description="Why a roof does not apply to it.")


class Roofline(BaseModel):
    devices: dict[str, str] = Field(description="Those that have results, with their names.")
    device: str | None = None
    hardware_name: str | None = None
    bandwidth: Roof | None = None
    compute: dict[str, Roof] = Field({}, description="For each precision that peak has run in.")
    cases: list[PlacedCase] = []
    unplaced: list[str] = Field([], description="They count neither bytes nor operations.")


def roofline(session: Session, inventory: Inventory, query: RooflineQuery) -> Roofline:
    measured = (
        sa.select(Series.node_id, Series.device).where(Series.node_id.is_not(None)).distinct()
    )
    places = {device_key(*row): row for row in session.execute(measured)}
    named = sorted((inventory.device_name(*row), key) for key, row in places.items())
    devices = {key: name for name, key in named}
    if query.node:
        name, _, device = query.node.partition(":")
        node, device = inventory.node(name), device or CPU
        if device not in [each.name for each in node.devices]:
            raise NotFound(f"Node {node.hostname} has no device {quote(device)}.")
    elif devices:
        node_id, device = places[next(iter(devices))]
        node = inventory.nodes[node_id or ""]
    else:
        return Roofline(devices={})
    # A card that was taken out has results but no class of today.
    class_id = next((d.hardware_class.id for d in node.devices if d.name == device), 0)
    own = (Series.node_id == node.id, Series.device == device, Series.hardware_id == class_id)
    # A result that answers two wordings of a case is still placed once.
    latest = {each.id: each for each in current(queries.latest(session, *own), inventory)}
    found = [each for each in latest.values() if each.name not in TRANSFERS]
    titles = CaseTitles(found)

    def roof(candidates: Sequence[ResultRow]) -> Roof:
        # Contention only lowers a rate, so a contended result never displaces a better one.
        best = max(candidates, key=lambda each: each.value)
        case = f"{titles.of(best)} on {describe_configuration(best)}"
        return Roof(value=best.value, case=case, series_id=best.series_id, flags=best.flags)

    streams = [
        each
        for each in found
        if each.workload == STREAM.name and each.name in KERNELS and not each.is_in_cache
    ]
    by_precision = grouped((each for each in found if each.workload == PEAK.name), _precision)
    peaks = {_precision(alike[0]): alike for alike in by_precision}
    cases = [
        _place(
            each, titles.of(each), {"memory": streams, "compute": peaks.get(_precision(each), [])}
        )
        for each in found
        if each.metric != "seconds" and each.workload != PEAK.name
    ]
    key = device_key(node.id, device)
    return Roofline(
        devices=devices | {key: inventory.device_name(node.id, device)},
        device=key,
        hardware_name=inventory.titles.get(class_id),
        bandwidth=roof(streams) if streams else None,
        compute={precision: roof(peaks[precision]) for precision in sorted(peaks)},
        cases=sorted(cases, key=lambda each: (each.workload, -(each.share or 0), each.case)),
        unplaced=sorted({titles.of(each) for each in found if each.metric == "seconds"}),
    )


def _precision(row: ResultRow) -> str:
    """Tensor cores are not under the float32 roof."""
    return "tf32" if row.params.get("tf32") else str(row.params["dtype"])


def _fitting(case: ResultRow, limit: Limit, runs: Sequence[ResultRow]) -> Sequence[ResultRow] | str:
    """The runs of a roof's benchmark that had at least the case's means, or why there are none."""
    benchmark, threads = _BENCHMARK_OF[limit], case.params["threads"]
    if limit == "compute" and _precision(case) == "tf32":
        return "No roof is measured for TF32."
    if not runs:
        lacking = f"in {_precision(case)}" if limit == "compute" else "beyond the caches"
        return f"Run {benchmark} {lacking}."
    # numpy reaches neither limit of a machine, so its roofs hold only for its own cases.
    runs = [each for each in runs if each.backend != "numpy" or case.backend == "numpy"]
    if not runs:
        return f"Run {benchmark} on {case.backend}."
    runs = [each for each in runs if each.params["threads"] >= threads]
    return runs or f"Run {benchmark} on {case.backend} with {threads} threads."


def _place(row: ResultRow, title: str, roofs: Mapping[Limit, Sequence[ResultRow]]) -> PlacedCase:
    calls = row.value / getattr(row, row.metric)
    flops, moved = ((amount or 0) * calls or None for amount in (row.flops, row.bytes))
    # STREAM is limited by memory whatever the compute roof is; other cases need each roof they use.
    rates: dict[Limit, float | None] = {
        "memory": None if row.is_in_cache else moved,
        "compute": None if row.workload == STREAM.name else flops,
    }
    shares: dict[Limit, float] = {}
    notes = ["Its data is in a cache."] * row.is_in_cache
    flags, lacks_roof = set(row.flags), False
    for limit, rate in rates.items():
        if not rate:
            continue
        fitting = _fitting(row, limit, roofs[limit])
        if isinstance(fitting, str):
            notes.append(fitting)
            lacks_roof = True
            continue
        share = rate / max(each.value for each in roofs[limit])
        is_doubtful = all(each.is_contended for each in fitting)
        flags |= {"contended"} if is_doubtful else set()
        if share <= _HIGHEST_SHARE:
            shares[limit] = share
        elif limit == "memory" and not is_doubtful:
            notes.append("It passes the memory roof, so its data came from a cache.")
        else:
            cause = (
                "was contended" if is_doubtful else "was slowed, or uses other units of the chip"
            )
            notes.append(f"It passes the {limit} roof: {_BENCHMARK_OF[limit]} {cause}.")
            lacks_roof = True
    # Whichever resource it uses the larger share of is the one that limits it.
    bound = None if lacks_roof else max(shares, key=shares.__getitem__, default=None)
    return PlacedCase(
        case=title,
        workload=row.workload,
        precision=_precision(row),
        how=describe_configuration(row),
        series_id=row.series_id,
        flags=sorted(flags),
        flops_per_second=flops,
        bytes_per_second=moved,
        intensity=flops / moved if flops and moved else None,
        bound=bound,
        share=shares[bound] if bound else None,
        note=" ".join(notes) or None,
    )
