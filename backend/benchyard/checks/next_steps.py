"""Says what would decide an inconclusive check: one step, with its command, for each cause."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.checks import reasons, revision_pairs
from benchyard.checks.doubts import Doubt
from benchyard.checks.follow_ups import case_of, is_measurable
from benchyard.checks.schemas import Check, CheckedSeries, NextStep
from benchyard.core.errors import BadInput
from benchyard.core.parameters import CONTROLS
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.workload import as_text
from benchyard.db.tables.jobs import Run
from benchyard.fleet.former_software import command_to_add
from benchyard.results.comparing.commands import command_line

_MAX_PAIR_COMMANDS = 10
_RERUN = "runs rerun {run} --wait"
_MORE_HISTORY = (
    "There is too little history to know the noise. Run it again and check the new run. "
    "Each run on the default branch adds to the history.",
    _RERUN,
)
_MORE_RUNS = (
    "Run it again and check the new run. It may be less noisy, and it adds to the history.",
    _RERUN,
)
_NO_BASELINE = (
    "There is nothing to compare with yet. Run it again, and check that run against this one.",
    _RERUN,
)
_WHEN_IDLE = "Run it again when the machine is idle, and check the new run.", _RERUN
_ADD_RUNTIME = (
    "The software has changed. Run this on the node, to give it a runtime with the baseline's "
    "software. Then check again with --wait, which pairs the two."
)
_RERUN_BASELINE = "runs rerun {baseline} --wait"
# By the reason in a series' entry: the text, and the command without its first word.
_STEPS: dict[str | None, tuple[str, str]] = {
    reasons.SHORT_HISTORY: _MORE_HISTORY,
    reasons.NO_EARLIER_RESULT: _NO_BASELINE,
    reasons.NOT_IN_BASELINE: _NO_BASELINE,
    reasons.BASELINE_EXCLUDED: (
        "Choose another baseline, or restore the baseline's excluded run or results. "
        "This shows them.",
        "runs show {baseline}",
    ),
    reasons.BASELINE_WRONG: (
        "Choose another baseline, since this one gave a wrong answer. This shows its results.",
        "runs show {baseline}",
    ),
    reasons.NOT_ON_DEFAULT_BRANCH: (
        "Measure these cases on the default branch, or run them again and check that run against "
        "this one.",
        _RERUN,
    ),
    reasons.ELSEWHERE: (
        "Results are compared only if they come from the same node. Submit both runs with the "
        "same --on and backend. This command shows where the baseline ran.",
        "runs show {baseline}",
    ),
    reasons.ONLY_IN_BASELINE: (
        "Submit the baseline's other cases too, or archive their series if they were dropped on "
        "purpose.",
        "series archive {series}",
    ),
    reasons.CONTENDED: _WHEN_IDLE,
    reasons.CONTENDED_BASELINE: (
        "Measure the baseline again when the machine is idle, and check against that run. A rerun "
        "uses the node's present software, so restore the baseline's first if it differs.",
        _RERUN_BASELINE,
    ),
    reasons.SLOW_NODE: (
        "The node has become slower. Run this again once it has recovered, or close its alert as "
        "expected to accept its new speed.",
        "alerts --kind node",
    ),
    reasons.UNFINISHED: ("Wait until the run has finished.", "runs show {run} --wait"),
    reasons.CANCELLED: ("Run it again to its end, and check the new run.", _RERUN),
    reasons.EXCLUDED: (
        "Restore the excluded results, or run it again and check the new run.",
        _RERUN,
    ),
}
# An imported or posted run has no jobs, so Benchyard cannot run it again.
_IMPORT = "import FILE"
_IMPORT_AGAIN = "Measure it again, import or post the new results, and check their run.", _IMPORT
_IMPORT_BASELINE = "Measure the baseline again, import it, and check against that run.", _IMPORT
_STEPS_OF_IMPORT = _STEPS | {
    reasons.ELSEWHERE: (
        "Results are compared only if they have the same hardware name, backend and parameters. "
        "This command shows the baseline's.",
        "runs show {baseline}",
    ),
    reasons.ONLY_IN_BASELINE: (
        "Import or post the baseline's other cases too, or archive their series if they were "
        "dropped on purpose.",
        "series archive {series}",
    ),
    reasons.EXCLUDED: (
        "Restore the excluded results, or import or post new ones and check their run.",
        "runs show {run}",
    ),
}


class _Step(NamedTuple):
    text: str
    command: str
    is_automatic: bool = False


def next_steps(session: Session, check: Check, doubts: Sequence[Doubt]) -> list[NextStep]:
    if check.verdict != "inconclusive":
        return []
    if not check.results:
        text = "The run has no results to check."
        command = command_line(session, f"runs show {check.run_id}")
        return [NextStep(text=text, command=command, series=0)]
    writer = _Writer(session, check, doubts)
    undecided = (each for each in check.results if each.verdict in ("inconclusive", "missing"))
    counts = Counter(map(writer.step_for, undecided))
    return [NextStep(**step._asdict(), series=count) for step, count in counts.items()]


def _is_imported(session: Session, run_id: int | None) -> bool:
    return run_id is not None and session.get_one(Run, run_id).origin == "import"


class _Writer:
    def __init__(self, session: Session, check: Check, doubts: Sequence[Doubt]) -> None:
        self._session, self._check = session, check
        self._doubts = {doubt.row.series_id: doubt for doubt in doubts}
        self._is_imported = _is_imported(session, check.run_id)
        self._is_baseline_imported = _is_imported(session, check.baseline_id)
        self._pair_commands: dict[int | None, str] = {}  # By job id.
        self._first_series: dict[str | None, int | None] = {}  # By reason.
        self._add_commands: dict[tuple[str, str], str | None] = {}

    def step_for(self, entry: CheckedSeries) -> _Step:
        doubt = self._doubts.get(entry.series_id or 0)
        if entry.follow_up_id in self._check.measuring_run_ids:
            command = command_line(self._session, f"runs show {entry.follow_up_id} --wait")
            return _Step(
                f"Run {entry.follow_up_id} is measuring this. Wait, and check again.", command
            )
        if doubt and (step := self._measurement(doubt)):
            return step
        text, words = self._usual_step(entry.reason)
        series_id = self._first_series.setdefault(entry.reason, entry.series_id)
        ids = {"run": self._check.run_id, "baseline": self._check.baseline_id, "series": series_id}
        is_automatic = bool(doubt and is_measurable(doubt))
        if entry.has_same_software and (is_automatic or entry.follow_up_id):
            text = "Only the machine can differ, so run it again to see whether its speed returns."
        return _Step(text, command_line(self._session, words.format(**ids)), is_automatic)

    def _usual_step(self, reason: str | None) -> tuple[str, str]:
        text, words = (_STEPS_OF_IMPORT if self._is_imported else _STEPS).get(reason, _MORE_RUNS)
        if words == _RERUN_BASELINE and self._is_baseline_imported:
            return _IMPORT_BASELINE
        if words == _RERUN_BASELINE and not self._check.baseline_id:
            text, words = _WHEN_IDLE
        return _IMPORT_AGAIN if words == _RERUN and self._is_imported else (text, words)

    def _measurement(self, doubt: Doubt) -> _Step | None:
        """A pair, or else the runtime that a pair lacks."""
        entry = doubt.entry
        if doubt.commits and (entry.follow_up_id or doubt.can_be_paired):
            words = revision_pairs.command_words(doubt, doubt.commits)
            pair = command_line(self._session, f"{words} --threshold {self._check.threshold:g}")
            if entry.follow_up_id:
                return _Step("A longer pair may decide it.", f"{pair} --time 600")
            text = "The node can run the baseline's commit beside this run's, as a pair."
            return _Step(text, pair, is_measurable(doubt))
        if doubt.row.source == REPO_SOURCE:
            return None
        if doubt.may_have_other_code or (entry.has_same_software and not doubt.runtimes):
            return None
        if not (entry.follow_up_id or entry.reason in reasons.DECIDED_BY_PAIR):
            return None
        if doubt.runtimes and (command := self._pair_command(doubt)):
            text = "The node can run the baseline's software beside this run's, as a pair."
            if entry.follow_up_id:
                text, command = "A longer pair may decide it.", f"{command} --time 600"
            return _Step(text, command, is_measurable(doubt))
        key = doubt.node.id, str(doubt.environments)
        if not doubt.runtimes and key not in self._add_commands:
            before, after = doubt.environments.a, doubt.environments.b
            self._add_commands[key] = command_to_add(doubt.node, before, after)
        if command := self._add_commands.get(key):
            return _Step(_ADD_RUNTIME, command)
        return None

    def _pair_command(self, doubt: Doubt) -> str | None:
        """After the first few cases, the command is the check that pairs them all."""
        job_id, runtimes, check = doubt.row.job_id, doubt.runtimes, self._check
        threshold = f"--threshold {check.threshold:g}"
        if job_id not in self._pair_commands and len(self._pair_commands) >= _MAX_PAIR_COMMANDS:
            baseline = f" --baseline {check.baseline_id}" if check.baseline_id else ""
            return command_line(self._session, f"check {check.run_id}{baseline} {threshold} --wait")
        with suppress(BadInput):  # Its workload's package was changed or removed.
            if runtimes and job_id not in self._pair_commands:
                case = case_of(self._session, doubt)
                own = case.params.model_dump(
                    mode="json", exclude_defaults=True, exclude={*CONTROLS}
                )
                words = ["pair", case.workload.name]
                for name, value in (own | {"backend": case.backend}).items():
                    words += ["-p", f"{name}={as_text(value)}"]
                words += ["-a", f"runtime={runtimes.a}", "-b", f"runtime={runtimes.b}"]
                words += ["--on", f"{doubt.node.id}:{doubt.row.device}"]
                command = command_line(self._session, f"{shlex.join(words)} {threshold}")
                self._pair_commands[job_id] = command
        return self._pair_commands.get(job_id)
