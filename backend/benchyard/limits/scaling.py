"""A rate against a swept parameter, with a line for each way of running it."""

import json
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import pairwise, permutations
from statistics import mode
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.catalogue.stream import KERNELS, STREAM
from benchyard.core.errors import NotFound, quote
from benchyard.core.figures import Statistic, figure_heading
from benchyard.core.precisions import PRECISIONS
from benchyard.core.units import Metric
from benchyard.core.workload import as_text
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Device
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.limits.sweeps import Sweep, find_sweeps, fixed_beside
from benchyard.results.comparing import queries
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.labels import tool_label, words
from benchyard.results.comparing.pooling import Pool
from benchyard.results.comparing.problems import automatic_fields, measured_json
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.schemas import Names, OptionalRunId, Text
from benchyard.results.comparing.stale import clean_then_newest, in_service

# With more lines than this, who overtakes whom is no longer a short list.
_MOST_RIVALS = 8
_BLIND_MARGIN = 1.1  # Stands in for the interval that a single process lacks.
_LARGEST_NUMBER = 2**63  # A whole number beyond this is shown as text, since no axis can place it.
_CPU_CACHES = {"L1": "level1_cache_bytes", "L2": "level2_cache_bytes"}


class ScalingQuery(BaseModel):
    sweep: Text = Field("", description="A key from `sweeps`. Otherwise the longest that fits.")
    workload: Text = ""
    parameter: Text = ""
    name: Text = Field("", description="Of a result, such as triad.")
    by: Literal["hardware", "node"] = Field("hardware", description="What a line stands for.")
    hardware: Names = []
    node: Names = []
    backend: Names = []
    run: OptionalRunId = Field(None, description="Otherwise each series' latest result.")


class ScalingPoint(BaseModel):
    x: float | str
    footprint_bytes: int | None = Field(
        description="Of STREAM's arrays, where it is swept by size."
    )
    value: float
    low: float | None = Field(description="Of its 95% interval.")
    high: float | None
    flags: list[str]
    series_id: int
    statistic: Statistic = Field(description="The median, unless another tool printed it.")


class ScalingLine(BaseModel):
    label: str
    hardware_id: int
    node_id: str | None
    caches: dict[str, int] = Field(description="Bytes at each level, for its threads.")
    points: list[ScalingPoint]


class Crossover(BaseModel):
    """The first line is behind at `after`, and ahead from `at` to the end."""

    line: str
    overtakes: str
    after: float
    at: float


class Scaling(BaseModel):
    sweeps: list[Sweep]
    sweep: Sweep | None = None
    name: str | None = None
    metric: Metric | None = None
    lines: list[ScalingLine] = []
    crossovers: list[Crossover] = []

    @property
    def figures(self) -> set[tuple[Statistic, Metric]]:
        points = (point for line in self.lines for point in line.points)
        return {(point.statistic, self.metric) for point in points if self.metric}

    def by_x(self) -> list[tuple[float | str, list[ScalingPoint | None]]]:
        """Each value of the parameter, with each line's point there."""
        lines = [{point.x: point for point in line.points} for line in self.lines]
        xs = sorted({x for line in lines for x in line}, key=_numbers_first)
        return [(x, [line.get(x) for line in lines]) for x in xs]


def _numbers_first(x: float | str) -> tuple[bool, float | str]:
    return isinstance(x, str), x


def scaling(session: Session, inventory: Inventory, query: ScalingQuery) -> Scaling:
    given: list[tuple[Any, list[Any]]] = [
        (Series.hardware_id, [inventory.hardware(name).id for name in query.hardware]),
        (Series.node_id, [inventory.node(name).id for name in query.node]),
        (Series.backend, query.backend),
    ]
    conditions = [column.in_(values) for column, values in given if values]
    if query.run:
        in_run = sa.select(StoredResult.series_id).filter_by(
            run_id=fetch(session, Run, query.run).id
        )
        conditions.append(Series.id.in_(in_run.correlate(None)))
    sweeps = find_sweeps(session, conditions)
    fitting = [
        each
        for each in sweeps
        if query.sweep in ("", each.key)
        if query.workload in ("", each.workload) and query.parameter in ("", each.parameter)
    ]
    if not fitting:
        if query.sweep and not conditions:
            raise NotFound(f"There is no sweep {quote(query.sweep)}.")
        return Scaling(sweeps=sweeps)
    sweep = fitting[0]
    name = next(each for each in (query.name, "triad", *sweep.names) if each in sweep.names)
    conditions += [Series.workload == sweep.workload, Series.name == name]
    if query.run:
        found = queries.of_runs(session, [query.run], *conditions)
    else:
        found = queries.latest(session, *conditions)
        found = found if query.node else in_service(found, inventory)
    on_sweep = {
        each.params_json
        for each in {each.params_json: each for each in found}.values()
        if sweep.parameter in each.params
        if fixed_beside(sweep.workload, each.params, sweep.parameter) == sweep.fixed
    }
    found = [each for each in found if not each.missing_reason and each.params_json in on_sweep]
    # Results that were posted under one name may be times on one machine and rates on another.
    metric = mode(each.metric for each in found) if found else None
    found = [each for each in found if each.metric == metric]
    lines = _lines(found if query.run else _newest(found), sweep, query.by, inventory)
    return Scaling(
        sweeps=sweeps,
        sweep=sweep,
        name=name,
        metric=metric,
        lines=lines,
        crossovers=_crossovers(lines, metric) if len(lines) <= _MOST_RIVALS else [],
    )


def _newest(found: Sequence[ResultRow]) -> list[ResultRow]:
    """A STREAM kernel has a series for each set of kernels that it ran in. One of them counts."""

    def measurement(each: ResultRow) -> Hashable:
        if each.is_imported or each.workload != STREAM.name:
            return each.series_id
        place = each.node_id, each.device, each.hardware_id
        return *place, each.backend, measured_json(each.workload, each.params_json)

    return [max(same, key=clean_then_newest) for same in grouped(found, measurement)]


def _lines(
    found: Sequence[ResultRow], sweep: Sweep, by: str, inventory: Inventory
) -> list[ScalingLine]:
    of_a_line = {"threads", *automatic_fields(sweep.workload)} - {sweep.parameter}

    @cache
    def words_of_line(params_json: str, is_on_gpu: bool) -> str:
        names = of_a_line - {"threads"} if is_on_gpu else of_a_line
        params = json.loads(measured_json(sweep.workload, params_json))
        return words({k: v for k, v in params.items() if k in names and v != "auto"})

    def settled(row: ResultRow) -> str:
        """The parameters that belong to its line."""
        return words_of_line(row.params_json, row.device.startswith("gpu"))

    def line_of(row: ResultRow) -> tuple[Any, ...]:
        node = device_key(row.node_id, row.device) if by == "node" else ""
        return row.hardware_id, node, row.source, row.backend, settled(row)

    groups = grouped(found, line_of)
    lines = []
    for own in groups:
        first = own[0]
        place = (
            inventory.location_of(first) if by == "node" else inventory.titles[first.hardware_id]
        )
        tool = tool_label(first)
        if first.statistic != "median":
            tool += f", {figure_heading(first.statistic, first.metric).lower()}"
        how = [first.backend, settled(first), f"({tool})" * first.is_imported]
        node = inventory.nodes.get(first.node_id or "")
        devices = [each for each in node.devices if each.name == first.device] if node else []
        at_each_x = grouped(own, lambda each: as_text(each.params[sweep.parameter]))
        points = [_point(each, sweep) for each in at_each_x]
        lines.append(
            ScalingLine(
                label=f"{place} · {' '.join(filter(None, how))}".removesuffix(" · "),
                hardware_id=first.hardware_id,
                node_id=first.node_id if by == "node" else None,
                caches=_caches(devices[0], first.params.get("threads", 1)) if devices else {},
                points=sorted(points, key=lambda each: _numbers_first(each.x)),
            )
        )
    # A lone point is a case that was not swept.
    return sorted((each for each in lines if len(each.points) > 1), key=lambda each: each.label)


def _point(found: Sequence[ResultRow], sweep: Sweep) -> ScalingPoint:
    figure = Pool(found)
    (value, low, high), row = figure.value_and_interval(), figure.representative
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


def _caches(device: Device, threads: int) -> dict[str, int]:
    if device.gpu:
        return {"L2": device.gpu.l2_cache_bytes} if device.gpu.l2_cache_bytes else {}
    capacity = device.node.capacity
    sizes = {level: capacity[name] for level, name in _CPU_CACHES.items() if capacity.get(name)}
    last = capacity.get("last_level_cache_bytes")
    if last and last != sizes.get("L2"):
        sizes["L3" if sizes else "Last-level cache"] = last
        private = sizes.keys() & _CPU_CACHES
    else:
        private = sizes.keys() - {"L2"}
    # Threads take a core each before any takes two, and a core's own caches serve it alone.
    share = min(1, threads / (device.hardware_class.hardware.cores or capacity["threads"]))
    return {level: int(size * share) if level in private else size for level, size in sizes.items()}


def _crossovers(lines: Sequence[ScalingLine], metric: Metric | None) -> list[Crossover]:
    """Only where the one is clearly behind somewhere before, and clearly ahead somewhere after."""

    def is_clearly_ahead(one: ScalingPoint, other: ScalingPoint) -> bool:
        high, low = (other, one) if metric == "seconds" else (one, other)
        return (high.low or high.value / _BLIND_MARGIN) > (low.high or low.value * _BLIND_MARGIN)

    found = []
    for line, rival in permutations(lines, 2):
        theirs = {each.x: each for each in rival.points}
        both = [(p, theirs[p.x]) for p in line.points if p.x in theirs and not isinstance(p.x, str)]
        is_ahead = [(one.value > other.value) != (metric == "seconds") for one, other in both]
        turns = [at for at, pair in enumerate(pairwise(is_ahead), 1) if pair == (False, True)]
        if turns and all(is_ahead[turns[-1] :]):
            before, after = both[: turns[-1]], both[turns[-1] :]
            was_behind = any(is_clearly_ahead(other, one) for one, other in before)
            if was_behind and any(is_clearly_ahead(*pair) for pair in after):
                span = {"after": before[-1][0].x, "at": after[0][0].x}
                found.append(Crossover(line=line.label, overtakes=rival.label, **span))
    return found
