"""Ranks the nodes of one hardware class against its median, to find the slow ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import get_args

from sqlalchemy.orm import Session

from benchyard.acceptance.cases import FAILURES, ClassCase, class_cases, last_job, standings
from benchyard.acceptance.ranking_finding import describe_ranking
from benchyard.acceptance.ranking_schemas import (
    RankedCase,
    RankedNode,
    Ranking,
    RankingQuery,
    Verdict,
)
from benchyard.core.cases import digest
from benchyard.core.differences import Facts
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.units import unit_of
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Device
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing import environments, missing
from benchyard.results.comparing.aligning import aligned
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.queries import result_rows
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.comparing.stale import drop_partly_cold
from benchyard.results.filter import ResultFilter
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts import outliers

_DRAINED = "It is drained, so it gets no new jobs until it is resumed."
_LACKING: dict[str | None, str] = {
    "excluded": "A result of this run is excluded.",
    "cancelled": "A job of this run was cancelled.",
    "unfinished": "A job of this run has not finished.",
}


def rank_nodes(session: Session, inventory: Inventory, query: RankingQuery) -> Ranking:
    ranking = _rank(session, inventory, query)
    ranking.sentence = describe_ranking(ranking, query.threshold)
    return ranking


def _rank(session: Session, inventory: Inventory, query: RankingQuery) -> Ranking:
    classes, rows = inventory.members, []
    if query.run:
        run_ids = [fetch(session, Run, query.run).id]
        rows = missing.of_runs(session, run_ids)
        rows += result_rows(session, ResultFilter(run_ids=run_ids))
    # Every job of a chosen run counts, however few nodes have its case.
    required = [row for row in rows if row.missing_reason]
    if query.hardware:
        class_id = inventory.find_class_id(query.hardware)
    elif classes:
        in_run = {row.hardware_id for row in rows}
        class_id = max(classes, key=lambda key: (key in in_run, len(classes[key]), -key))
    else:
        return Ranking(hardware_id=None, hardware_name=None, nodes=[], cases=[])
    if query.run:
        rows = aligned([row for row in rows if row.hardware_id == class_id], inventory)
    else:
        wanted = replace(current_series(session, query.branch), hardware_ids=[class_id])
        rows = missing.recent_failures(session, wanted, class_id) + latest_rows(session, wanted)
        rows = drop_partly_cold(aligned(rows, inventory))
    members = classes.get(class_id, {})
    verdicts = _ClassVerdicts(class_cases(rows, members), required, query.threshold / 100)
    facts = _device_facts(session, members, verdicts)
    usual = _most_common(facts.values())
    nodes = {}
    for key, device in members.items():
        verdict, failed_job_id = verdicts.of_device(key, device)
        is_drained = device.node.duty == "drained"
        notes = {_LACKING.get(row.missing_reason) for row in verdicts.lacking(device)}
        nodes[key] = RankedNode(
            node_id=device.node.id,
            device=device.name,
            name=inventory.device_name(device.node.id, device.name),
            verdict=verdict,
            ratio=math.exp(verdicts.mean_gaps[key]) if key in verdicts.mean_gaps else None,
            failed_job_id=failed_job_id,
            is_drained=is_drained,
            notes=[_DRAINED] * is_drained + sorted(filter(None, notes)),
            flags=["contended"] * (key in verdicts.contended),
            differences=environments.differences(facts[key], usual),
        )
    order = sorted(nodes, key=lambda key: _worst_first(nodes[key]))
    return Ranking(
        hardware_id=class_id,
        hardware_name=inventory.class_titles[class_id],
        nodes=[nodes[key] for key in order],
        cases=[verdicts.of_case(case, order) for case in verdicts.standings],
    )


class _ClassVerdicts:
    """The verdicts on a class's devices. A gap is a log speed minus the class's median."""

    def __init__(
        self, cases: Sequence[ClassCase], required: Sequence[ResultRow], threshold: float
    ) -> None:
        # A case that ran on only a few nodes is optional: the other nodes are not missing it.
        half = max((c.device_count for c in cases if not c.fails_on_most), default=0) / 2
        self._expected = {c for c in cases if c.device_count > half and not c.fails_on_most}
        broken = (case for case in cases if case.fails_on_most)
        self._shared_failures = {row.job_id for case in broken for row in case.failures.values()}
        cases = [c for c in cases if c.device_count > half or c.device_count >= outliers.MIN_NODES]
        self.standings = dict(zip(cases, standings(cases, threshold), strict=True))
        self._required: dict[str | None, list[ResultRow]] = defaultdict(list)
        for row in required:
            self._required[row.node_id].append(row)
        clean: dict[str, list[float]] = defaultdict(list)
        self.contended: dict[str, list[float]] = defaultdict(list)
        for case, judged in self.standings.items():
            for key, row in case.results.items():
                (self.contended if row.is_contended else clean)[key].append(judged[key].residual)
        self.mean_gaps = {key: mean(gaps) for key, gaps in (self.contended | clean).items()}
        self._overall = outliers.overall({key: self.mean_gaps[key] for key in clean}, threshold)

    def lacking(self, device: Device) -> list[ResultRow]:
        """The chosen run's jobs without a usable result. One that has not begun has no device."""
        return [row for row in self._required[device.node.id] if row.device in ("", device.name)]

    def of_device(self, key: str, device: Device) -> tuple[Verdict, int | None]:
        """Also return a failed job's id. A failure that most nodes share never hides a slow one."""
        lacking = self.lacking(device)
        failures = [row for row in lacking if row.missing_reason in FAILURES]
        found: set[Verdict] = {"missing"} if lacking or key not in self.mean_gaps else set()
        found |= {self._overall[key].verdict} if key in self._overall else set()
        for case, judged in self.standings.items():
            if key in case.failures and self._failure_counts(case, key):
                failures.append(case.failures[key])
            if case.fails_on_most and len(judged) < outliers.MIN_NODES:
                continue
            if key in judged:
                found.add(judged[key].verdict)
            elif case in self._expected:
                found.add("missing")
        own = [row for row in failures if row.job_id not in self._shared_failures]
        if own or (failures and "slow" not in found):
            return "failed", (own or failures)[0].job_id
        return next(verdict for verdict in get_args(Verdict) if verdict in found), None

    def _failure_counts(self, case: ClassCase, key: str) -> bool:
        """A shared failure counts only if the case can work and the node has run nothing since."""
        if not (case.fails_on_most and key in self.mean_gaps):
            return True
        last_run, _ = max(last_job(c.results[key]) for c in self.standings if key in c.results)
        return bool(case.results) and (case.failures[key].run_id or 0) >= last_run

    def of_case(self, case: ClassCase, order: Sequence[str]) -> RankedCase:
        judged, reference = self.standings[case], case.reference
        verdicts: dict[str, Verdict] = {key: each.verdict for key, each in judged.items()}
        verdicts |= {key: "failed" for key in case.failures if verdicts.get(key) != "slow"}
        otherwise = "missing" if case in self._expected else None
        speeds = [row.log_speed for row in reference]
        is_contended = bool(reference) and reference[0].is_contended
        return RankedCase(
            key=digest(case.title)[:12],
            title=case.title,
            metric=case.example.metric,
            flags=["in-cache"] * case.example.is_in_cache + ["contended"] * is_contended,
            median=unit_of(case.example.metric).from_log_speed(median(speeds)) if speeds else None,
            fails_on_most=case.fails_on_most,
            ratios=[math.exp(judged[key].residual) if key in judged else None for key in order],
            verdicts=[verdicts.get(key, otherwise) for key in order],
            contended=[key in judged and case.results[key].is_contended for key in order],
        )


def _worst_first(node: RankedNode) -> tuple[int, float, str]:
    severity = get_args(Verdict).index("typical" if node.verdict == "fast" else node.verdict)
    return severity, node.ratio or 0, node.name


def _device_facts(
    session: Session, members: Mapping[str, Device], verdicts: _ClassVerdicts
) -> dict[str, Facts]:
    """Take each device's environment from its latest slow result, or else its latest result.

    The default runtime comes first, or nodes would seem to differ by what they ran last.
    """
    chosen: dict[str, tuple[bool, bool, int, ResultRow]] = {}
    for case, judged in verdicts.standings.items():
        for key, row in case.results.items():
            candidate = (row.runtime == DEFAULT_RUNTIME, judged[key].verdict == "slow", row.id, row)
            if key not in chosen or candidate[:-1] > chosen[key][:-1]:
                chosen[key] = candidate
    by_id = environments.load_environments(session, (row for *_, row in chosen.values()))
    return {
        key: {
            **(by_id[chosen[key][-1].environment_id] if key in chosen else {}),
            **_capacity_facts(device.node.capacity),
        }
        for key, device in members.items()
    }


def _capacity_facts(capacity: Mapping[str, int]) -> Facts:
    if not capacity:
        return {}
    memory = capacity.get("machine_memory_bytes") or capacity["memory_bytes"]
    return {"threads": str(capacity["threads"]), "memory": f"{memory / 2**30:.0f} GiB"}


def _most_common(all_facts: Iterable[Facts]) -> Facts:
    counts = Counter(fact for facts in all_facts for fact in facts.items())
    ranked = sorted((count, name, value) for (name, value), count in counts.items() if value)
    return {name: value for _, name, value in ranked}
