"""Judges one node: its failures, its inventory, its results and its burn-in."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import get_args

from benchyard.core.burn_in import seconds_covered
from benchyard.core.cases import Case
from benchyard.core.change_wording import NO_CHANGE, format_change
from benchyard.core.errors import BadInput
from benchyard.core.expected_inventory import facts_of, show_fact
from benchyard.core.text import as_label
from benchyard.core.unit_formatting import format_duration, format_metric
from benchyard.core.wording import plural
from benchyard.stats.acceptance import drift
from benchyard.stats.acceptance.decisions import Decision, Verdict, decide
from benchyard.stats.acceptance.evidence import Failure, Figure, NodeEvidence, of_latest_run
from benchyard.stats.acceptance.requirements import Requirement, Requirements, title_of
from benchyard.stats.acceptance.schemas import CheckedResult, JudgedNode, NodeBurnIn, Problem

CPU = "cpu"
_ANY_GPU = "gpu"  # The device of a case that no GPU could take.
SEVERITY = {verdict: rank for rank, verdict in enumerate(get_args(Verdict))}
_EXPLANATIONS = {
    "missed": "",
    "missed-late": " in the last third of the burn-in",
    "unsure-late": " in the last third of the burn-in, which does not decide it; burn in again",
    "near-miss": "; a near miss, which needs another measurement",
    "split": "; the measurements disagree, so it needs another",
    "contended": ", but other work disturbed it; measure it again when it is idle",
    "partial": ", but on part of the node; measure the whole node",
}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=SEVERITY.__getitem__, default="pass")


class NodeJudge:
    """After construction, `judged` has the answer, without the comparison with other nodes."""

    def __init__(self, requirements: Requirements, node: NodeEvidence, name: str) -> None:
        self._requirements, self._node = requirements, node
        self._grouped = requirements.group(each for each in node.figures if each.is_valid)
        self._problems: list[Problem] = []
        self._warnings: list[str] = []
        self._failed: dict[tuple[Requirement, str], str] = {}  # The error, by device too.
        self._missing: list[str] = []
        # For a burn-in, by a requirement's index and a device.
        self.speeds: dict[tuple[int, str], list[float]] = {}

        self._add_failures()
        self._add_inventory()
        results = [
            self._check(index, requirement, device)
            for index, requirement in enumerate(requirements.all)
            for device in self._devices(requirement)
        ]
        self._add_misses(results)
        self._add_missing()
        burn_in = self._burn_in(results) if requirements.burn_in_seconds else None
        self._add_flags()
        self.judged = JudgedNode(
            node_id=node.node_id,
            name=name,
            verdict=worst(problem.verdict for problem in self._problems),
            margin=min((r.margin for r in results if r.margin is not None), default=None),
            is_outlier=False,
            problems=sorted(self._problems, key=lambda problem: SEVERITY[problem.verdict]),
            warnings=self._warnings,
            inventory=dict(self._inventory()),
            burn_in=burn_in,
            results=results,
        )

    def _devices(self, requirement: Requirement) -> Sequence[str]:
        if requirement.is_for_each_numa_node:
            capacity = self._node.record.capacity
            return [f"numa{number}" for number in (capacity and capacity.numa_numbers) or [0]]
        if not requirement.is_for_gpu:
            return [CPU]
        present = [gpu.name for gpu in self._node.record.gpus or ()]
        return [*present, *self._vanished_gpus(requirement)] or [_ANY_GPU]

    def _vanished_gpus(self, requirement: Requirement) -> list[str]:
        """Those that were measured, but that the node's latest inventory lacks."""
        present = {gpu.name for gpu in self._node.record.gpus or ()}
        return sorted(self._grouped.get(requirement, {}).keys() - present)

    def _add_failures(self) -> None:
        """A wrong answer always counts. A crash is forgiven once a later run has the results."""
        for failure in self._node.failures:
            device, error = failure.case.device, as_label(failure.case.error)
            matching = self._requirements.matching(failure.setting, device, None)
            lacking = [
                (each, own)
                for each, own in ((r, r.device_of(failure.setting, device)) for r in matching)
                if all(figure.run <= failure.run for figure in self._figures_on(each, own))
            ]
            if lacking or failure.is_wrong_answer:
                self._failed |= dict.fromkeys(lacking, error)
                text = f"{_on(device, _title_of_failure(failure))} failed: {error}"
                self._problems.append(Problem("fail", text, failure.job_id))
        for figure in self._node.figures:
            if not figure.is_valid:
                matching = self._requirements.matching(figure.setting, figure.device, figure.name)
                self._failed |= {
                    (each, each.device_of(figure.setting, figure.device)): "Wrong result"
                    for each in matching
                }
                title = _on(figure.device, f"{figure.setting.workload} {figure.name}")
                self._problems.append(Problem("fail", f"{title} gave a wrong result"))

    def _figures_on(self, requirement: Requirement, device: str) -> Iterator[Figure]:
        for name, figures in self._grouped.get(requirement, {}).items():
            if device in (name, _ANY_GPU):
                yield from figures

    def _add_inventory(self) -> None:
        expected = self._requirements.terms.suite.expect
        for label, wanted, found in expected.mismatches(self._node.record) if expected else ():
            text = f"{label}: {found or 'not reported'}, expected {wanted}"
            self._problems.append(Problem("fail" if found else "inconclusive", text))
        if self._node.record.gpus is not None:
            of_gpus = (each for each in self._requirements.all if each.is_for_gpu)
            for name in sorted({name for each in of_gpus for name in self._vanished_gpus(each)}):
                text = f"{name} was measured, but the node no longer reports it"
                self._problems.append(Problem("inconclusive", text))

    def _inventory(self) -> Iterator[tuple[str, str | None]]:
        for name, values in facts_of(self._node.record).items():
            yield name, ", ".join(filter(None, (show_fact(name, v) for v in values))) or None

    def _check(self, index: int, requirement: Requirement, device: str) -> CheckedResult:
        figures = self._grouped.get(requirement, {}).get(device, ())
        result = CheckedResult(index, device, "inconclusive", None, None, len(figures))
        if figures:
            self._decide(result, requirement, figures)
        if error := self._failed.get((requirement, device)):
            result.verdict, result.problem = "fail", error
        elif not figures:
            result.problem = "no result"
            self._missing.append(_on(device, requirement.title))
        return result

    def _add_misses(self, results: Sequence[CheckedResult]) -> None:
        """The largest miss comes first."""
        for result in sorted(results, key=lambda each: each.margin or 0):
            requirement, device = self._requirements.all[result.requirement], result.device
            if result.problem and result.measurements and (requirement, device) not in self._failed:
                text = f"{_on(device, requirement.title)}: {result.problem}"
                self._problems.append(Problem(result.verdict, text))

    def _decide(
        self, result: CheckedResult, requirement: Requirement, figures: Sequence[Figure]
    ) -> None:
        is_burn_in = bool(self._requirements.burn_in_seconds)
        decision = decide(requirement, figures, is_burn_in)
        result.verdict, _, result.value, result.margin = decision
        if requirement.expectation and requirement.limit is None:
            reference = requirement.expectation.reference
            result.verdict, result.problem = "inconclusive", f"{reference} has no such result"
        elif decision.verdict != "pass":
            result.problem = _describe_miss(requirement, decision, len(figures))
        if is_burn_in:
            speeds = self.speeds[result.requirement, result.device] = drift.speeds_in_order(figures)
            result.drift = drift.drift_of(speeds)
            if drift.has_slowed(speeds):
                title = _on(result.device, requirement.title)
                change = format_change(1 + (result.drift or 0))
                self._warnings.append(f"{title} became {change} over the burn-in")

    def _add_missing(self) -> None:
        if unfinished := self._node.unfinished_jobs:
            text = f"still measuring, with {plural(unfinished, 'job')} to go"
            self._problems.append(Problem("inconclusive", text))
        elif self._missing:
            others = len(self._missing) - 1
            text = f"no result for {self._missing[0]}" + f" and {others} more" * bool(others)
            self._problems.append(Problem("inconclusive", text))

    def _burn_in(self, results: Sequence[CheckedResult]) -> NodeBurnIn:
        node, wanted = self._node, self._requirements.burn_in_seconds
        figures = of_latest_run(node.figures)
        seconds = seconds_covered(figure.measured_at for figure in figures)
        if seconds < wanted and not node.unfinished_jobs:
            lasted = format_duration(seconds) if seconds else "0 s"
            text = f"the burn-in ended after {lasted} of {self._requirements.terms.suite.burn_in}"
            self._problems.append(Problem("inconclusive", text))
        elif not node.unfinished_jobs and (title := self._left_burn_in_early()):
            text = f"{title} was not measured in the last third of a burn-in"
            self._problems.append(Problem("inconclusive", text))
        return NodeBurnIn(
            seconds=seconds,
            measurements=len(figures),
            throttled=sum("throttled" in figure.flags for figure in figures),
            wrong_answers=sum(failure.is_wrong_answer for failure in node.failures)
            + sum(not figure.is_valid for figure in node.figures),
            drift=min((r.drift for r in results if r.drift is not None), default=None),
        )

    def _left_burn_in_early(self) -> str | None:
        """The title of a result that stopped while others went on, as when its job is cancelled."""
        ends = [
            (*max((each.run, each.measured_at) for each in figures), _on(device, wanted.title))
            for wanted, devices in self._grouped.items()
            for device, figures in devices.items()
            if (wanted, device) not in self._failed
        ]
        first_ends = {run: (end, title) for run, end, title in sorted(ends, reverse=True)}
        for run, (end, title) in first_ends.items():
            moments = (each.measured_at for each in self._node.figures if each.run == run)
            seconds = seconds_covered(moment for moment in moments if moment <= end)
            if seconds < self._requirements.burn_in_seconds * 2 / 3:
                return title
        return None

    def _add_flags(self) -> None:
        figures = self._node.figures
        for flag, text in (("throttled", "was throttled"), ("partial", "was only partly used")):
            if count := sum(flag in figure.flags for figure in figures):
                self._warnings.append(f"{text} in {count} of {plural(len(figures), 'measurement')}")
        by_devices = (own for devices in self._grouped.values() for own in devices.values())
        if any(len(own) > 1 and len({each.run for each in own}) > 1 for own in by_devices):
            self._warnings.append("was measured in several runs, of which the latest counts first")


def _describe_miss(requirement: Requirement, decision: Decision, measurements: int) -> str:
    metric, change = requirement.metric, format_change(1 + (decision.margin or 0))
    value, limit = (format_metric(metric, each) for each in (decision.value, requirement.limit))
    amount = change if change != NO_CHANGE and (decision.margin or 0) < 0 else "just slower"
    attempts = f" ({measurements} measurements)" if measurements > 1 else ""
    return f"{value} is {amount} than {limit}{attempts}{_EXPLANATIONS[decision.reason]}"


def _title_of_failure(failure: Failure) -> str:
    case = failure.case
    with suppress(BadInput):  # The workload's package may be missing here.
        parsed = Case.parse(case.workload, case.params, case.backend, case.runtime)
        return title_of(parsed.on_device(case.device), None)
    return case.workload


def _on(device: str, title: str) -> str:
    return title if device == CPU else f"{title}, {device}"
