"""Writes a node file, which holds a suite's results until they reach a server or `accept`."""

import json
import os
import uuid
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from benchyard.core.acceptance_records import (
    AcceptanceRecord,
    FailedCase,
    NodeInRun,
    Terms,
    requested_in_place,
)
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.job_results import summarise
from benchyard.core.machine import NodeRecord
from benchyard.core.measurements import Outcome
from benchyard.core.protocol import NodeProfile
from benchyard.core.results import Result, RunLabel, problem_key
from benchyard.formats.json_lines import to_line, to_run_line
from benchyard.stats.acceptance.evidence import Figure, Setting

_FIRST_BYTES = b'{"run":{'


class NodeFile:
    """Each job is appended as it ends, so a file stays valid if its allocation is cut short.

    The file's folder is made if it is missing. With no path, nothing is written.
    """

    def __init__(
        self, path: Path | None, run: RunLabel, terms: Terms, profile: NodeProfile, node_id: str
    ) -> None:
        self._path, self._run, self._terms = path, run, terms
        self._profile, self._node_id = profile, node_id

    def start(self) -> None:
        if self._path and self._path.is_file() and self._path.stat().st_size:
            self._require_node_file(self._path)
        self._describe_node([])

    def add_failure(self, failure: FailedCase) -> None:
        self._describe_node([failure])

    def add_results(
        self, asked: Case, case: Case, outcome: Outcome, is_repeat: bool
    ) -> list[Figure]:
        results = [summarise(case, each) for each in outcome.measurements]
        requested = asked.params.model_dump(mode="json")
        for result in results:
            result.measured_at, result.environment = outcome.measured_at, outcome.environment
            result.node_id, result.hostname = self._node_id, self._profile.hostname
            result.device = case.gpu.name if case.gpu else "cpu"
            result.hardware = case.gpu.model if case.gpu else self._profile.hardware.name
            result.requested = requested_in_place(result.params, requested) or None
            result.problem_key, result.origin = problem_key(asked, result.name), uuid.uuid4().hex
            result.run, result.is_repeat = self._run, is_repeat
            if is_repeat:  # The raw samples of a long burn-in would be too large to import.
                result.samples = tuple(replace(each, values=[]) for each in result.samples)
        self._append(b"".join(map(to_line, results)))
        started_at = self._run.created_at or outcome.measured_at
        return [_figure_of(each, started_at, outcome.measured_at) for each in results]

    def _describe_node(self, failures: list[FailedCase]) -> None:
        if not self._path:
            return
        record = NodeRecord.model_validate(self._profile, from_attributes=True)
        nodes = {self._node_id: NodeInRun(record=record, failures=failures)}
        run = replace(self._run, acceptance=AcceptanceRecord(terms=self._terms, nodes=nodes))
        self._append(to_run_line(run))

    def _require_node_file(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                first = file.read(len(_FIRST_BYTES))
                file.seek(-1, os.SEEK_END)
                is_whole = first == _FIRST_BYTES and file.read() == b"\n"
        except OSError as error:
            raise BadInput.at("--output", f"cannot read {path}: {error.strerror}") from None
        if not is_whole:
            raise BadInput.at("--output", f"{path} exists, and is no whole node file to add to")

    def _append(self, lines: bytes) -> None:
        if not self._path:
            return
        try:
            if not self._path.parent.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(lines)
        except OSError as error:
            raise BadInput.at("--output", f"cannot write {self._path}: {error.strerror}") from None


def _figure_of(result: Result, run: datetime, measured_at: datetime) -> Figure:
    params = json.dumps(result.params), json.dumps(result.requested or {})
    return Figure(
        Setting(result.workload, result.backend, result.runtime, *params),
        *(result.name, result.device, run, measured_at, result.value),
        *(result.seconds.min, result.seconds.median, result.spread, result.valid, result.flags),
    )
