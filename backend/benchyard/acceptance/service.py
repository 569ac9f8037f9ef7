"""Ranks the nodes of each hardware class against its median, to find the slow ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from statistics import median
from typing import get_args

from sqlalchemy.orm import Session

from benchyard.acceptance.cases import FAILURES, ClassCase, class_cases, last_job, standings
from benchyard.acceptance.ranking_finding import NO_NODES, describe_classes, describe_ranking
from benchyard.acceptance.ranking_schemas import (
    OtherClass,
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
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.results.comparing.latest import current_series, latest_rows
from benchyard.results.comparing.queries import result_rows
from benchyard.results.comparing.rows import ResultRow, grouped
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


def rank_nodes(
    session: Session, inventory: Inventory, query: RankingQuery, prefers_slow: bool = False
) -> Ranking:
    """Without a chosen class, all are judged, and the reply lists the nodes of the largest.

    With `prefers_slow`, it lists those of a class that has a slow or failed node, if any has.
    """
    rows_by_class, required = _rows_by_class(session, inventory, query)
    judged = []
    for class_id, rows in rows_by_class.items():
        keys, threshold = frozenset(inventory.members.get(class_id, ())), query.threshold / 100
        if query.run:
            verdicts = _ClassVerdicts(class_cases(rows, keys), required, threshold)
        else:
            verdicts = _judge_latest(tuple(rows), keys, threshold)
        ranking = _ranking(inventory, class_id, verdicts)
        ranking.sentence = describe_ranking(ranking, query.threshold)
        judged.append((ranking, verdicts))
    if not judged:
        return Ranking(sentence=NO_NODES, hardware_id=None, hardware_name=None, nodes=[], cases=[])
    if prefers_slow:
        judged.sort(key=lambda each: each[0].verdict not in ("slow", "failed"))
    (shown, verdicts), others = judged[0], [ranking for ranking, _ in judged[1:]]
    facts = _device_facts(session, inventory.members.get(shown.hardware_id or 0, {}), verdicts)
    usual = _most_common(facts.values())
    for node in shown.nodes:
        own = facts[device_key(node.node_id, node.device)]
        node.differences = environments.differences(own, usual)
    shown.other_classes = [OtherClass.model_validate(x, from_attributes=True) for x in others]
    shown.sentence = describe_classes(shown, others)
    return shown


def _rows_by_class(
    session: Session, inventory: Inventory, query: RankingQuery
) -> tuple[dict[int, list[ResultRow]], list[ResultRow]]:
    """The rows of each class to judge, the largest first, and those that the chosen run lacks."""
    members = inventory.members
    class_ids = sorted(members, key=lambda key: (-len(members[key]), key))
    chosen_id = inventory.find_class_id(query.hardware) if query.hardware else None
    class_ids = [chosen_id] if chosen_id else class_ids
    required = []
    if query.run:
        run_ids = [fetch(session, Run, query.run).id]
        rows = missing.of_runs(session, run_ids)
        rows += result_rows(session, ResultFilter(run_ids=run_ids))
        # Every job of a chosen run counts, however few nodes have its case.
        required = [row for row in rows if row.missing_reason]
        in_run = {row.hardware_id for row in rows}
        class_ids = [key for key in class_ids if key in in_run] or class_ids[:1]
    else:
        wanted = replace(current_series(session, query.branch), hardware_ids=class_ids)
        rows = missing.recent_failures(session, wanted, chosen_id) + latest_rows(session, wanted)
    groups = {own[0].hardware_id: own for own in grouped(rows, attrgetter("hardware_id"))}
    found = {key: aligned(groups.get(key, []), inventory) for key in class_ids}
    if not query.run:
        found = {key: drop_partly_cold(own) for key, own in found.items()}
    return found, required


def _ranking(inventory: Inventory, class_id: int, verdicts: "_ClassVerdicts") -> Ranking:
    nodes = {}
    for key, device in inventory.members.get(class_id, {}).items():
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
            differences=[],  # They take a query, so only the class that is shown gets them.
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


@lru_cache(maxsize=16)
def _judge_latest(
    rows: tuple[ResultRow, ...], device_keys: frozenset[str], threshold: float
) -> _ClassVerdicts:
    """Judging is half of a ranking's time, and a class's latest results seldom change."""
    return _ClassVerdicts(class_cases(rows, device_keys), (), threshold)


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
