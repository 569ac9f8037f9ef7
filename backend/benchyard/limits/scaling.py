"""Speed against a swept parameter, with a line for each machine and configuration."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise, permutations
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.catalogue.stream import KERNELS, STREAM
from benchyard.core.errors import NotFound, quote
from benchyard.core.machine import Capacity
from benchyard.core.precisions import PRECISIONS
from benchyard.core.runtimes import with_runtime
from benchyard.core.statistic_names import Statistic, value_heading
from benchyard.core.units import Metric, unit_of
from benchyard.core.workload import as_text
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Device
from benchyard.db.tables.jobs import Run
from benchyard.limits.sweeps import Sweep, find_sweeps, fixed_params, line_params
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import format_params, natural_sort_key, tool_label
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.pooling import Pool
from benchyard.results.comparing.problems import measured_json
from benchyard.results.comparing.queries import result_rows
from benchyard.results.comparing.rows import PRECISION_ORDER, ResultRow, grouped, keep_by_params
from benchyard.results.comparing.schemas import Branch, Names, OptionalRunId, Text
from benchyard.results.comparing.stale import clean_then_newest, drop_retired

_MAX_LINES_FOR_CROSSOVERS = 8  # With more lines, the list of crossovers is too long to read.
_ASSUMED_MARGIN = 1.1  # Replaces the interval of a result with one process, which has none.
_LARGEST_NUMBER = 2**63  # A whole number beyond this is shown as text, since no axis can place it.
_CPU_CACHES = {"L1": "level1_cache_bytes", "L2": "level2_cache_bytes"}


class ScalingQuery(BaseModel):
    sweep: Text = Field("", description="A key from `sweeps`. Defaults to the longest that fits.")
    workload: Text = ""
    parameter: Text = ""
    name: Text = Field("", description="A result's name, such as triad.")
    metric: Text = Field("", description="One of `metrics`. Defaults to the most common.")
    by: Literal["hardware", "node"] = Field("hardware", description="What each line represents.")
    hardware: Names = []
    node: Names = []
    backend: Names = []
    runtime: Names = []
    run: OptionalRunId = Field(None, description="Without a run, the latest results are used.")
    branch: Branch = ""


class ScalingPoint(BaseModel):
    x: float | str
    footprint_bytes: int | None = Field(description="The size of STREAM's arrays, if it is swept.")
    value: float
    low: float | None = Field(description="The low end of the value's 95% interval.")
    high: float | None
    flags: list[str]
    series_id: int
    statistic: Statistic = Field(description="The median, unless a tool printed another statistic.")


class ScalingLine(BaseModel):
    label: str
    hardware_id: int
    node_id: str | None
    threads: int | None = Field(description="The thread count that `caches` is for.")
    caches: dict[str, int] = Field(description="The bytes of each cache that its threads can use.")
    points: list[ScalingPoint]


class Crossover(BaseModel):
    """`line` is the slower of the two at `after`, and the faster from `at` onwards."""

    line: str
    overtakes: str
    after: float
    at: float


class Scaling(BaseModel):
    sweeps: list[Sweep]
    sweep: Sweep | None = None
    name: str | None = None
    metric: Metric | None = None
    metrics: list[Metric] = Field([], description="Every metric in which this result was measured.")
    lines: list[ScalingLine] = []
    crossovers: list[Crossover] = []

    @property
    def statistics(self) -> set[tuple[Statistic, Metric | None]]:
        return {(point.statistic, self.metric) for line in self.lines for point in line.points}

    def by_x(self) -> list[tuple[float | str, list[ScalingPoint | None]]]:
        """List each value of the parameter, with each line's point at that value."""
        lines = [{point.x: point for point in line.points} for line in self.lines]
        xs = sorted({x for line in lines for x in line}, key=_numbers_first)
        return [(x, [line.get(x) for line in lines]) for x in xs]


def _numbers_first(x: float | str) -> tuple[bool, int, float | str]:
    """Words follow in alphabetical order, and precisions from the widest to the narrowest."""
    return isinstance(x, str), PRECISION_ORDER.index(x) if x in PRECISION_ORDER else -1, x


def scaling(session: Session, inventory: Inventory, query: ScalingQuery) -> Scaling:
    everything = current_series(session)
    wanted = replace(
        current_series(session, query.branch),
        hardware_ids=[inventory.find_class_id(name) for name in query.hardware] or None,
        node_ids=[inventory.find_node(name).id for name in query.node] or None,
        backends=query.backend or None,
        runtimes=query.runtime or None,
    )
    if query.run:
        wanted = replace(wanted, run_ids=[fetch(session, Run, query.run).id], is_archived=None)
    sweeps = find_sweeps(session, wanted)
    for sweep in sweeps:
        is_named = query.sweep in ("", sweep.key) and query.workload in ("", sweep.workload)
        if is_named and query.parameter in ("", sweep.parameter):
            break
    else:
        if query.sweep and wanted == everything:
            raise NotFound(f"There is no sweep {quote(query.sweep)}.")
        return Scaling(sweeps=sweeps)
    name = next(each for each in (query.name, "triad", *sweep.names) if each in sweep.names)
    wanted = replace(wanted, workloads=[sweep.workload], names=[name])
    if query.run:
        rows = [row for row in result_rows(session, wanted) if not row.missing_reason]
    else:
        rows = latest_rows(session, wanted)
        rows = rows if query.node else drop_retired(rows, inventory)
    if not (rows := keep_by_params(rows, lambda row: _is_on(sweep, row))):
        return Scaling(sweeps=sweeps, sweep=sweep, name=name)
    # Results that were posted under one name may be in several units, such as time and memory.
    counts = Counter(row.metric for row in rows)
    metric = query.metric if query.metric in counts else max(counts, key=counts.__getitem__)
    rows = [row for row in rows if row.metric == metric]
    lines = _lines(rows if query.run else _newest(rows), sweep, query.by == "node", inventory)
    view = Scaling(sweeps=sweeps, sweep=sweep, name=name, metric=metric, lines=lines)
    view.metrics = list(counts)
    # NUMA nodes have numbers, but no order in which one line could overtake another.
    if len(lines) <= _MAX_LINES_FOR_CROSSOVERS and sweep.parameter != "numa":
        view.crossovers = _crossovers(lines, metric)
    return view


def _is_on(sweep: Sweep, row: ResultRow) -> bool:
    fixed = fixed_params(sweep.workload, row.params, sweep.parameter)
    return sweep.parameter in row.params and fixed == sweep.fixed


def _newest(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """A STREAM kernel has a series for each set of kernels that it ran with. Keep the newest."""

    def measurement(row: ResultRow) -> Hashable:
        if row.is_imported or row.workload != STREAM.name:
            return row.series_id
        params = measured_json(row.workload, row.params_json)
        return row.node_id, row.device, row.hardware_id, row.backend, row.runtime, params

    return [max(same, key=clean_then_newest) for same in grouped(rows, measurement)]


def _lines(
    rows: Sequence[ResultRow], sweep: Sweep, is_by_node: bool, inventory: Inventory
) -> list[ScalingLine]:
    @cache
    def settings(params_json: str, is_on_gpu: bool) -> str:
        names = line_params(sweep.workload) - {sweep.parameter, "threads" if is_on_gpu else ""}
        params = json.loads(measured_json(sweep.workload, params_json))
        return format_params({k: v for k, v in params.items() if k in names and v != "auto"})

    def line_of(row: ResultRow) -> Hashable:
        node = device_key(row.node_id, row.device) if is_by_node else ""
        how = row.source, row.backend, row.runtime, settings(row.params_json, row.is_on_gpu)
        return row.hardware_id, node, how

    lines = []
    for own in grouped(rows, line_of):
        at_each_x = grouped(own, lambda row: as_text(row.params[sweep.parameter]))
        if len(at_each_x) == 1:  # This machine did not sweep the parameter.
            continue
        first, tool = own[0], tool_label(own[0])
        title = inventory.class_titles[first.hardware_id]
        machine = inventory.location_of(first) if is_by_node else title
        if first.statistic != "median":
            tool += f", {value_heading(first.statistic, first.metric).lower()}"
        backend = with_runtime(first.backend, first.runtime)
        how = backend, settings(first.params_json, first.is_on_gpu)
        numa = None if first.is_imported else first.numa_node
        if numa is not None and sweep.parameter != "numa":
            machine += f", NUMA node {numa}"
        details = " ".join(filter(None, [*how, f"({tool})" * first.is_imported]))
        device = inventory.devices.get((first.node_id, first.device))
        threads = count if isinstance(count := first.params.get("threads"), int) else 1
        points = (_point(group, sweep) for group in at_each_x)
        line = ScalingLine(
            label=f"{machine} · {details}".removesuffix(" · "),
            hardware_id=first.hardware_id,
            node_id=first.node_id if is_by_node else None,
            threads=threads if device and not device.gpu else None,
            caches=_cache_sizes(device, threads, numa) if device else {},
            points=sorted(points, key=lambda point: _numbers_first(point.x)),
        )
        lines.append(line)
    return sorted(lines, key=lambda line: natural_sort_key(line.label))


def _point(rows: Sequence[ResultRow], sweep: Sweep) -> ScalingPoint:
    pool = Pool(rows)
    (value, low, high), row = pool.value_and_interval(), pool.median_row
    x, footprint = row.params[sweep.parameter], None
    is_number = type(x) is float or (type(x) is int and abs(x) < _LARGEST_NUMBER)
    is_size = (sweep.workload, sweep.parameter) == (STREAM.name, "elements")
    if is_size and row.name in KERNELS and is_number and x >= 1:
        precision = PRECISIONS.get(str(row.params.get("dtype")), PRECISIONS["float64"])
        footprint = int(x) * precision.item_bytes * len(KERNELS[row.name].arrays)
    return ScalingPoint(
        x=x if is_number else as_text(x),
        footprint_bytes=footprint,
        value=value,
        low=low,
        high=high,
        flags=row.flags,
        series_id=row.series_id,
        statistic=row.statistic,
    )


def _cache_sizes(device: Device, threads: int, numa: int | None) -> dict[str, int]:
    if device.gpu:
        return {"L2": device.gpu.l2_cache_bytes} if device.gpu.l2_cache_bytes else {}
    if not (capacity := device.node.capacity):
        return {}
    cores = device.node.hardware.cores or capacity["threads"]
    if numa is not None:
        part = Capacity.model_validate(capacity).of_numa_node(numa)
        cores, capacity = cores * part.threads / capacity["threads"], part.model_dump()
    sizes = {level: capacity[name] for level, name in _CPU_CACHES.items() if capacity.get(name)}
    last = capacity.get("last_level_cache_bytes")
    if last and last != sizes.get("L2"):
        sizes["L3" if sizes else "Last-level cache"] = last
        private = sizes.keys() & _CPU_CACHES
    else:
        private = sizes.keys() - {"L2"}
    # Each thread gets its own core while there are enough, and uses only its private caches.
    share = min(1, threads / cores)
    return {level: int(size * share) if level in private else size for level, size in sizes.items()}


def _crossovers(lines: Sequence[ScalingLine], metric: Metric) -> list[Crossover]:
    """A line must be significantly slower somewhere before, and significantly faster after."""
    lower_is_better = unit_of(metric).lower_is_better

    def is_clearly_faster(one: ScalingPoint, other: ScalingPoint) -> bool:
        top, bottom = (other, one) if lower_is_better else (one, other)
        floor = top.low or top.value / _ASSUMED_MARGIN
        return floor > (bottom.high or bottom.value * _ASSUMED_MARGIN)

    found = []
    for line, rival in permutations(lines, 2):
        theirs = {point.x: point for point in rival.points}
        both = [(p, theirs[p.x]) for p in line.points if p.x in theirs and not isinstance(p.x, str)]
        is_faster = [(one.value > other.value) != lower_is_better for one, other in both]
        flips = [at for at, pair in enumerate(pairwise(is_faster), 1) if pair == (False, True)]
        if flips and all(is_faster[flips[-1] :]):
            before, after = both[: flips[-1]], both[flips[-1] :]
            was_slower = any(is_clearly_faster(other, one) for one, other in before)
            if was_slower and any(is_clearly_faster(*pair) for pair in after):
                span = {"after": before[-1][0].x, "at": after[0][0].x}
                found.append(Crossover(line=line.label, overtakes=rival.label, **span))
    return found
