"""Ranks the nodes of one hardware class against its median, to find the slow ones."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal, get_args

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.acceptance.cases import FAILURES, ClassCase, class_cases, last_job, standings
from benchyard.core.cases import digest
from benchyard.core.units import Metric
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Device
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import Series
from benchyard.results.comparing import missing, queries
from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.environments import (
    ReferenceDifference,
    differences,
    load_environments,
    most_common_facts,
)
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.comparing.schemas import DEFAULT_PERCENT, OptionalRunId, Percent, Text
from benchyard.results.comparing.stale import without_replaced
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts import outliers

# Worst first.
Verdict = Literal["failed", "slow", "missing", "inconclusive", "fast", "typical"]
_GIB = 2**30


class RankingQuery(BaseModel):
    hardware: Text = Field("", description="A class's id or name. Otherwise the largest.")
    run: OptionalRunId = Field(None, description="Otherwise each node's latest results.")
    threshold: Percent = DEFAULT_PERCENT


class RankedNode(BaseModel):
    node_id: str
    device: str
    name: str
    verdict: Verdict
    ratio: float | None = Field(description="Its speed over the median: the cases' geometric mean.")
    failed_job_id: int | None
    flags: list[str] = Field(description="`contended` if it has no clean result in some case.")
    differences: list[ReferenceDifference] = Field(description="From what most of the class has.")


class RankedCase(BaseModel):
    key: str
    title: str
    metric: Metric
    flags: list[str]
    median: float | None = Field(description="Of the nodes' medians; of clean ones, if any.")
    fails_on_most: bool = Field(description="It failed on most of the nodes that tried it.")
    ratios: list[float | None] = Field(description="Speed over the median, in the nodes' order.")
    verdicts: list[Verdict | None] = Field(description="Null where few nodes have the case.")
    contended: list[bool] = Field(description="Whether a node has only a contended result.")


class Ranking(BaseModel):
    hardware_id: int | None
    hardware_name: str | None
    nodes: list[RankedNode] = Field(description="Worst first.")
    cases: list[RankedCase]

    def cases_where(self, node: int, verdict: Verdict) -> list[RankedCase]:
        """For the node at this index; its worst first."""
        own = [case for case in self.cases if case.verdicts[node] == verdict]
        return sorted(own, key=lambda case: case.ratios[node] or 0)

    def slowest_first(
        self, case: RankedCase | None
    ) -> list[tuple[RankedNode, float | None, Verdict | None, bool]]:
        """In one case, or in all: each node, its ratio and verdict, and whether it is contended."""
        ratios = case.ratios if case else [node.ratio for node in self.nodes]
        verdicts = case.verdicts if case else [node.verdict for node in self.nodes]
        contended = case.contended if case else [bool(node.flags) for node in self.nodes]
        rows = zip(self.nodes, ratios, verdicts, contended, strict=True)
        return sorted(rows, key=lambda row: row[1] or math.inf)


def rank_nodes(session: Session, inventory: Inventory, query: RankingQuery) -> Ranking:
    classes = inventory.members()
    found = []
    if query.run:
        run_ids = [fetch(session, Run, query.run).id]
        found = missing.of_runs(session, run_ids) + queries.of_runs(session, run_ids)
    if query.hardware:
        class_id = inventory.hardware(query.hardware).id
    elif classes:
        in_run = {each.hardware_id for each in found}
        class_id = max(classes, key=lambda each: (each in in_run, len(classes[each]), -each))
    else:
        return Ranking(hardware_id=None, hardware_name=None, nodes=[], cases=[])
    if not query.run:
        found = missing.recent_failures(session, Job.hardware_id == class_id)
        found += queries.latest(session, Series.hardware_id == class_id)
    members = classes[class_id]
    own = aligned([each for each in found if each.hardware_id == class_id], inventory)
    cases = class_cases(own if query.run else without_replaced(own), members)
    # Every job of a chosen run counts, however few nodes have its case.
    owed = [each for each in found if each.missing_reason] if query.run else []
    judged = _Judged(cases, owed, query.threshold / 100)
    facts = _facts(session, members, judged)
    usual = most_common_facts(facts.values())
    nodes = {
        key: RankedNode(
            node_id=device.node.id,
            device=device.name,
            name=inventory.device_name(device.node.id, device.name),
            verdict=verdict,
            ratio=judged.ratio(key),
            failed_job_id=failed_job_id,
            flags=["contended"] * any(each.is_contended for each in judged.results[key]),
            differences=differences(facts[key], usual),
        )
        for key, device in members.items()
        for verdict, failed_job_id in [judged.verdict(key, device)]
    }
    order = sorted(nodes, key=lambda key: _worst_first(nodes[key]))
    return Ranking(
        hardware_id=class_id,
        hardware_name=inventory.titles[class_id],
        nodes=[nodes[key] for key in order],
        cases=[judged.view(case, order) for case in judged.standings],
    )


class _Judged:
    """The standings of a class's devices, in each case and overall."""

    def __init__(
        self, cases: Sequence[ClassCase], owed: Sequence[ResultRow], threshold: float
    ) -> None:
        # What was tried on a node or two is no part of the class's work, and nobody lacks it.
        most = max((case.tried for case in cases if not case.fails_on_most), default=0)
        self._common = {c for c in cases if 2 * c.tried > most and not c.fails_on_most}
        self._widespread = {
            each.job_id for case in cases if case.fails_on_most for each in case.failures.values()
        }
        cases = [c for c in cases if 2 * c.tried > most or c.tried >= outliers.FEWEST_NODES]
        self.standings = dict(zip(cases, standings(cases, threshold), strict=True))
        self._owed: dict[str | None, list[ResultRow]] = defaultdict(list)
        for each in owed:
            self._owed[each.node_id].append(each)
        self.results: dict[str, list[ResultRow]] = defaultdict(list)
        clean: dict[str, list[float]] = defaultdict(list)
        contended: dict[str, list[float]] = defaultdict(list)
        for case, placed in self.standings.items():
            for key, each in case.results.items():
                self.results[key].append(each)
                (contended if each.is_contended else clean)[key].append(placed[key].gap)
        self._scores = {key: mean(gaps) for key, gaps in (contended | clean).items()}
        self._overall = outliers.overall({key: self._scores[key] for key in clean}, threshold)

    def ratio(self, key: str) -> float | None:
        return math.exp(self._scores[key]) if key in self._scores else None

    def verdict(self, key: str, device: Device) -> tuple[Verdict, int | None]:
        """With the id of a failed job. A failure that most nodes share never hides a slow node."""
        # A job that has not begun has no device yet.
        owed = [each for each in self._owed[device.node.id] if each.device in ("", device.name)]
        failures = [each for each in owed if each.missing_reason in FAILURES]
        found: set[Verdict] = {"missing"} if owed or key not in self._scores else set()
        found |= {self._overall[key].verdict} if key in self._overall else set()
        for case, placed in self.standings.items():
            if key in case.failures and self._failure_counts(case, key):
                failures.append(case.failures[key])
            if case.fails_on_most and len(placed) < outliers.FEWEST_NODES:
                continue
            if key in placed:
                found.add(placed[key].verdict)
            elif case in self._common:
                found.add("missing")
        own = [each for each in failures if each.job_id not in self._widespread]
        if own or (failures and "slow" not in found):
            return "failed", (own or failures)[0].job_id
        return next(verdict for verdict in get_args(Verdict) if verdict in found), None

    def _failure_counts(self, case: ClassCase, key: str) -> bool:
        """One that most nodes share counts if the case can work, until the node runs another."""
        if not (case.fails_on_most and self.results[key]):
            return True
        last_run, _ = max(map(last_job, self.results[key]))
        return bool(case.results) and (case.failures[key].run_id or 0) >= last_run

    def _verdict_in(self, case: ClassCase, key: str) -> Verdict | None:
        standing = self.standings[case].get(key)
        if key in case.failures and not (standing and standing.verdict == "slow"):
            return "failed"
        return standing.verdict if standing else "missing" if case in self._common else None

    def view(self, case: ClassCase, order: Sequence[str]) -> RankedCase:
        placed, reference = self.standings[case], case.reference
        is_contended = bool(reference) and reference[0].is_contended
        return RankedCase(
            key=digest(case.title)[:12],
            title=case.title,
            metric=case.example.metric,
            flags=["in-cache"] * case.example.is_in_cache + ["contended"] * is_contended,
            median=math.exp(median(math.log(r.value) for r in reference)) if reference else None,
            fails_on_most=case.fails_on_most,
            ratios=[math.exp(placed[key].gap) if key in placed else None for key in order],
            verdicts=[self._verdict_in(case, key) for key in order],
            contended=[key in placed and case.results[key].is_contended for key in order],
        )


def _worst_first(node: RankedNode) -> tuple[int, float, str]:
    is_flagged = node.verdict not in ("fast", "typical")
    severity = get_args(Verdict).index(node.verdict if is_flagged else "typical")
    return severity, node.ratio or 0, node.name


def _facts(
    session: Session, members: Mapping[str, Device], judged: _Judged
) -> dict[str, dict[str, str | None]]:
    """Each node's environment, as it was in its latest slow case, or else in its latest."""
    telling: dict[str, tuple[bool, int, ResultRow]] = {}
    for case, placed in judged.standings.items():
        for key, each in case.results.items():
            candidate = (placed[key].verdict == "slow", each.id, each)
            if key not in telling or candidate[:2] > telling[key][:2]:
                telling[key] = candidate
    environments = load_environments(session, (each for *_, each in telling.values()))
    return {
        key: {
            **(environments[telling[key][2].environment_id] if key in telling else {}),
            "threads": str(device.node.capacity["threads"]),
            "memory": f"{device.node.capacity['memory_bytes'] / _GIB:.0f} GiB",
        }
        for key, device in members.items()
    }
