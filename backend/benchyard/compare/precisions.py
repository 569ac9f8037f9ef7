"""The gain of each precision over float32, on each hardware class.

A gain is the ratio of two results of one device that differ in nothing but their precision. A class
has the median of its devices' gains in each case, and the geometric mean over the cases.
"""

import json
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.compare.precision_schemas import BASELINE, CaseGain, Gain, PrecisionGains
from benchyard.compare.precision_wording import describe_gains
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.results import OWN_SOURCE
from benchyard.core.runtimes import with_runtime
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing import problems
from benchyard.results.comparing.commands import submit_command
from benchyard.results.comparing.details import Arithmetic, read_arithmetic
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import CaseTitles
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.rows import (
    PRECISION_ORDER,
    ResultRow,
    clean_unless_rare,
    grouped,
    prefer_whole,
)
from benchyard.results.comparing.schemas import Branch, Names, OptionalRunId, Speedup, Text
from benchyard.results.comparing.stale import clean_then_newest, drop_retired
from benchyard.stats.estimates import Estimate
from benchyard.stats.verdicts import speedups


class PrecisionQuery(BaseModel):
    workload: Text = Field("", description="One of `workloads`. Defaults to the first.")
    hardware: Names = Field([], description="Ids or names of hardware classes.")
    node: Names = Field([], description="Ids or host names.")
    backend: Names = []
    run: OptionalRunId = Field(None, description="Without a run, the latest results are used.")
    branch: Branch = ""


class _Match(NamedTuple):
    """One device's results of one case, in some precision and in float32."""

    row: ResultRow
    baseline: ResultRow

    @property
    def log_gain(self) -> float:
        return self.row.log_speed - self.baseline.log_speed

    @property
    def is_contended(self) -> bool:
        return self.row.is_contended or self.baseline.is_contended


class _Case(NamedTuple):
    """The matches of one case on the devices of a class."""

    matches: Sequence[_Match]
    typical: _Match
    estimate: Estimate


def precision_gains(
    session: Session, inventory: Inventory, query: PrecisionQuery
) -> PrecisionGains:
    class_ids = [inventory.find_class_id(name) for name in query.hardware]
    matches = list(_matches(_select(session, inventory, query, class_ids)))
    measured = {match.row.workload for match in matches}
    workloads = sorted(measured, key=lambda name: (name != FULLY_CONNECTED.name, name))
    workload = query.workload or next(iter(workloads), FULLY_CONNECTED.name)
    matches = [match for match in matches if match.row.workload == workload]
    titles = CaseTitles(match.baseline for match in matches)
    arithmetic = read_arithmetic(session, (match.row for match in matches))
    side_of = attrgetter("row.hardware_id", "row.backend", "row.runtime", "row.precision")
    gains = [_gain(own, titles, arithmetic, inventory) for own in grouped(matches, side_of)]
    gains.sort(key=lambda g: (g.hardware_name, g.backend, PRECISION_ORDER.index(g.precision)))
    in_service = [key for key in class_ids or inventory.classes if key in inventory.members]
    lacking = [key for key in in_service if all(gain.hardware_id != key for gain in gains)]
    if query.node or query.backend or query.run or query.branch:
        lacking = []  # A class may have gains that these filters hide.
    sentence, basis = describe_gains(gains, workload)
    return PrecisionGains(
        sentence=sentence,
        basis=basis,
        workload=workload,
        workloads=workloads,
        gains=gains,
        unmeasured=[inventory.class_titles[key] for key in lacking],
        commands=_commands(session, workload, lacking) if lacking or not gains else [],
    )


def _workloads() -> list[str]:
    """Those that count operations. A rate of bytes gains nothing from smaller numbers."""
    return [name for name, workload in WORKLOADS.items() if workload.metric == "flops"]


def _select(
    session: Session, inventory: Inventory, query: PrecisionQuery, class_ids: Sequence[int]
) -> list[ResultRow]:
    wanted = replace(
        current_series(session, query.branch),
        has_node=True,
        sources=[OWN_SOURCE],
        workloads=_workloads(),
        hardware_ids=class_ids or None,
        node_ids=[inventory.find_node(name).id for name in query.node] or None,
        backends=query.backend or None,
    )
    if query.run:
        wanted = replace(wanted, run_ids=[fetch(session, Run, query.run).id], is_archived=None)
    rows = [row for row in latest_rows(session, wanted) if row.value and not row.is_confined]
    return rows if query.node or query.run else drop_retired(rows, inventory)


@lru_cache(maxsize=8192)
def _without_precision(workload: str, params_json: str) -> str:
    params = problems.measured_params(workload, json.loads(params_json))
    stated = problems.without_defaults(workload, params)
    return json.dumps(sorted(item for item in stated.items() if item[0] not in ("dtype", "tf32")))


def _case_of(row: ResultRow) -> Hashable:
    return row.workload, row.name, _without_precision(row.workload, row.params_json)


def _matches(rows: Sequence[ResultRow]) -> Iterator[_Match]:
    place_of = attrgetter("node_id", "device", "hardware_id", "backend", "runtime", "is_partial")
    for alike in grouped(rows, lambda row: (place_of(row), _case_of(row))):
        newest = {row.precision: row for row in sorted(alike, key=clean_then_newest)}
        if baseline := newest.pop(BASELINE, None):
            yield from (_Match(newest[p], baseline) for p in PRECISION_ORDER if p in newest)


def _pool(matches: Sequence[_Match]) -> _Case:
    matches = [match for match in matches if not match.is_contended] or matches
    typical = sorted(matches, key=attrgetter("log_gain"))[len(matches) // 2]
    if len(matches) > 1:
        return _Case(matches, typical, speedups.of_results([each.log_gain for each in matches]))
    return _Case(matches, typical, typical.row.estimate.minus(typical.baseline.estimate))


def _gain(
    matches: Sequence[_Match],
    titles: CaseTitles,
    arithmetic: Mapping[int, Arithmetic],
    inventory: Inventory,
) -> Gain:
    whole = {row.id for row in prefer_whole([match.row for match in matches])}
    matches = [match for match in matches if match.row.id in whole]
    cases = list(map(_pool, grouped(matches, lambda match: _case_of(match.row))))
    counted = clean_unless_rare(cases, lambda case: case.typical.is_contended)
    used = [match for case in counted for match in case.matches]
    row, found = used[0].row, Arithmetic.of_all(arithmetic[match.row.id] for match in used)
    ratios = [math.exp(case.estimate.log_value) for case in counted]
    return Gain(
        hardware_id=row.hardware_id,
        hardware_name=inventory.class_titles[row.hardware_id],
        backend=with_runtime(row.backend, row.runtime),
        precision=row.precision,
        speedup=Speedup.of(speedups.geometric_mean([case.estimate for case in counted])),
        counted_cases=len(counted),
        lowest=min(ratios),
        highest=max(ratios),
        instructions=found.instructions,
        error=found.error,
        flags=_flags(used),
        cases=sorted(
            (_describe(case, titles, arithmetic) for case in cases),
            key=lambda case: -case.speedup.ratio,
        ),
    )


def _describe(case: _Case, titles: CaseTitles, arithmetic: Mapping[int, Arithmetic]) -> CaseGain:
    row, baseline = case.typical
    found = Arithmetic.of_all(arithmetic[match.row.id] for match in case.matches)
    threads = "" if row.is_on_gpu else f" threads={row.params.get('threads')}"
    return CaseGain(
        case=titles.of(baseline) + threads,
        speedup=Speedup.of(case.estimate),
        flops_per_second=row.value,
        float32_flops_per_second=baseline.value,
        devices=len(case.matches),
        instructions=found.instructions,
        error=found.error,
        flags=_flags(case.matches),
        series_id=row.series_id,
        float32_series_id=baseline.series_id,
    )


def _flags(matches: Sequence[_Match]) -> list[str]:
    """Both results of a warm layer are in the cache on purpose, so that needs no warning."""
    return sorted({flag for match in matches for row in match for flag in row.flags} - {"in-cache"})


def _commands(session: Session, workload: str, class_ids: Sequence[int]) -> list[str]:
    """One for each class. They name only the precisions that the default backend has."""
    known = WORKLOADS[workload if workload in _workloads() else FULLY_CONNECTED.name]
    choices = known.fields["dtype"].choices
    dtypes = [each for each in choices if known.backends[0] in known.backends_for(each)]
    settings = [f"dtype={','.join(dtypes)}"]
    targets = [f"class:{class_id}" for class_id in class_ids] or ["any"]
    return [submit_command(session, known.name, settings, target) for target in targets]
