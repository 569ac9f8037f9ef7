"""Judges all nodes of a delivery, compares those that pass, and says what it comes to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import get_args

from benchyard.core.acceptance_records import Terms
from benchyard.core.change_wording import format_change
from benchyard.core.machine import SHORT_NODE_ID_LENGTH
from benchyard.core.units import unit_of
from benchyard.core.wording import all_of, plural
from benchyard.stats.acceptance import drift
from benchyard.stats.acceptance.decisions import Verdict
from benchyard.stats.acceptance.evidence import Evidence, NodeEvidence
from benchyard.stats.acceptance.nodes import CPU, SEVERITY, NodeJudge, worst
from benchyard.stats.acceptance.references import combined_terms
from benchyard.stats.acceptance.requirements import Requirements
from benchyard.stats.acceptance.schemas import (
    Acceptance,
    CheckedResult,
    JudgedNode,
    Problem,
    RequirementSummary,
)
from benchyard.stats.thresholds import DEFAULT_THRESHOLD
from benchyard.stats.verdicts import outliers

_NOTHING_EXPECTED = "the suite expects nothing; draft expectations with `benchyard suites expect`"
_SEVERAL_SUITES = (
    "The runs were started with different suites. Each figure is judged by the latest suite that "
    "expects it. To judge by one suite alone, choose it, as with --suite."
)
_NAMES_IN_SENTENCE = 3
_VERBS = (("fail", "fails", "fail"), ("inconclusive", "is inconclusive", "are inconclusive"))


def judge(terms: Terms, evidence: Evidence) -> Acceptance:
    requirements, suite = Requirements(terms), terms.suite
    hostnames = Counter(node.record.hostname for node in evidence.nodes.values())
    judges = [
        NodeJudge(requirements, node, _name_of(node, hostnames)) for node in evidence.nodes.values()
    ]
    nodes = [each.judged for each in judges]
    for node in () if suite.expects_anything else nodes:
        node.problems.append(Problem("inconclusive", _NOTHING_EXPECTED))
        node.verdict = worst([node.verdict, "inconclusive"])
    _mark_outliers(requirements, [node for node in nodes if node.verdict == "pass"], evidence)
    nodes.sort(key=_worst_first)

    counts = _count(node.verdict for node in nodes)
    absent = max(0, (suite.expect and suite.expect.nodes) or 0, len(nodes)) - len(nodes)
    is_incomplete = absent or evidence.unassigned_jobs or not nodes
    moments = [figure.measured_at for figure in evidence.figures]
    return Acceptance(
        verdict=worst(["inconclusive" if is_incomplete else "pass", *(n.verdict for n in nodes)]),
        sentence=_sentence(nodes, counts, absent),
        title=", ".join(list(evidence.run_names)[:_NAMES_IN_SENTENCE]),
        description=suite.description,
        counts=counts,
        notes=_notes(terms, evidence),
        first_measured_at=min(moments, default=None),
        last_measured_at=max(moments, default=None),
        burn_in=suite.burn_in,
        expected_inventory=suite.expect.given() if suite.expect else {},
        requirements=_summaries(requirements, judges),
        nodes=nodes,
        unfinished_jobs=evidence.unfinished_jobs,
    )


def _name_of(node: NodeEvidence, hostnames: Mapping[str, int]) -> str:
    hostname, short_id = node.record.hostname, node.node_id[:SHORT_NODE_ID_LENGTH]
    return f"{hostname} ({short_id})" if hostnames[hostname] > 1 else hostname


def _worst_first(node: JudgedNode) -> tuple[int, bool, float, str]:
    margin = -math.inf if node.margin is None else node.margin
    return SEVERITY[node.verdict], not node.is_outlier, margin, node.name


def _count(verdicts: Iterable[Verdict]) -> dict[Verdict, int]:
    counts = Counter(verdicts)
    return {verdict: counts[verdict] for verdict in reversed(get_args(Verdict))}


def _mark_outliers(
    requirements: Requirements, passing: Sequence[JudgedNode], evidence: Evidence
) -> None:
    """Each result is compared among the devices of one model, and only among whole nodes."""
    groups: dict[object, dict[str, tuple[JudgedNode, CheckedResult]]] = defaultdict(dict)
    for node in passing:
        own = evidence.nodes[node.node_id]
        models = {gpu.name: gpu.model for gpu in own.record.gpus or ()}
        cpu_model = own.record.hardware.name
        is_partial = any("partial" in figure.flags for figure in own.figures)
        for result in node.results:
            if result.device in models or not is_partial:
                peers = groups[result.requirement, models.get(result.device, cpu_model)]
                peers[f"{node.node_id} {result.device}"] = node, result

    def log_speed(result: CheckedResult) -> float:
        return unit_of(requirements.all[result.requirement].metric).log_speed(result.value or 0)

    cases = [{key: [log_speed(r)] for key, (_, r) in each.items()} for each in groups.values()]
    standings = outliers.standings(cases, DEFAULT_THRESHOLD)
    for peers, found in zip(groups.values(), standings, strict=True):
        for key, (verdict, residual) in found.items():
            if verdict in ("slow", "fast"):
                node, result = peers[key]
                node.is_outlier = result.is_outlier = True
                title = requirements.all[result.requirement].title
                title += "" if result.device == CPU else f", {result.device}"
                change = format_change(math.exp(residual))
                node.warnings.append(f"{title} is {change} than on the median node")


def _summaries(requirements: Requirements, judges: Sequence[NodeJudge]) -> list[RequirementSummary]:
    results: dict[int, list[CheckedResult]] = defaultdict(list)
    speeds: dict[int, dict[str, list[float]]] = defaultdict(dict)
    for each in judges:
        for result in each.judged.results:
            results[result.requirement].append(result)
        for (index, device), own in each.speeds.items():
            speeds[index][each.judged.name + ("" if device == CPU else f":{device}")] = own
    summaries = []
    for index, requirement in enumerate(requirements.all):
        values = [result.value for result in results[index] if result.value is not None]
        slowest = max if unit_of(requirement.metric).lower_is_better else min
        summary = RequirementSummary(
            title=requirement.title,
            workload=requirement.case.workload.name,
            name=requirement.name,
            expected=requirement.expectation.text if requirement.expectation else None,
            metric=requirement.metric,
            limit=requirement.limit,
            median=median(values) if values else None,
            worst=slowest(values, default=None),
            counts=_count(result.verdict for result in results[index]),
            trends=drift.trends(speeds[index]),
        )
        summaries.append(summary)
    return summaries


def _sentence(nodes: Sequence[JudgedNode], counts: Mapping[Verdict, int], absent: int) -> str:
    total = len(nodes)
    if not nodes:
        return "No node has been measured."
    if total == 1:
        words = {"pass": "passes", "fail": "fails", "inconclusive": "is inconclusive"}
        text = f"{nodes[0].name} {words[nodes[0].verdict]}"
    elif counts["pass"] == total:
        text = f"All {total:,} nodes pass"
    else:
        parts = [f"{counts['pass']:,} of {total:,} nodes pass{'es' * (counts['pass'] == 1)}"]
        for verdict, one, many in _VERBS:
            if names := [node.name for node in nodes if node.verdict == verdict]:
                parts.append(f"{_subject(names)} {one if len(names) == 1 else many}")
        text = "; ".join(parts)
    if absent:
        text += f", but {absent:,} of the {total + absent:,} delivered nodes "
        text += f"{'has' if absent == 1 else 'have'} no results"
    if counts["pass"] < total:
        text += f". {_worst_reason(nodes[0], total - counts['pass'])}"
    if names := [node.name for node in nodes if node.is_outlier]:
        passes = "passes, but is an outlier" if len(names) == 1 else "pass, but are outliers"
        text += f". {_subject(names)} {passes}"
    return f"{text}."


def _worst_reason(node: JudgedNode, not_passing: int) -> str:
    reason, count = node.problems[0].text.rstrip("."), len(node.problems)
    if not_passing > 1:
        return f"The worst is {node.name}: {reason}"
    return f"The reason: {reason}" if count == 1 else f"The worst of {count} reasons: {reason}"


def _subject(names: Sequence[str]) -> str:
    if len(names) > _NAMES_IN_SENTENCE:
        return f"{len(names):,}"
    return all_of(names)


def _notes(terms: Terms, evidence: Evidence) -> list[str]:
    notes = []
    if waiting := evidence.unassigned_jobs:
        notes.append(f"No node has taken {plural(waiting, 'job')} yet.")
    if (stored := combined_terms(evidence)) and terms.suite != stored.suite:
        notes.append("The suite that judges these runs is not the one that they were started with.")
    elif any(each.suite != terms.suite for each in evidence.terms.values()):
        notes.append(_SEVERAL_SUITES)
    return notes
