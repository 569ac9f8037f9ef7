"""Reads node files and exports for `accept`, without a server.

A delivery has 30,000 lines, so only the fields that a verdict needs are checked.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from benchyard.core.acceptance_records import AcceptanceRecord
from benchyard.core.errors import BadInput, quote
from benchyard.core.machine import NodeRecord
from benchyard.core.results import OWN_SOURCE, Rate, Value
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.text import Label, as_label, decode
from benchyard.formats.documents import describe_error
from benchyard.stats.acceptance.evidence import Evidence, Failure, Figure, NodeEvidence, Setting

_SUFFIX = ".jsonl"
_IS_RUN_LINE = re.compile(r'\s*\{\s*"run"\s*:')
_MAX_BYTES = 2**30
_WHAT_IS_READ = "`accept` reads the files of `bench --output`, and exports in JSON Lines"


class _Run(TypedDict):
    name: str
    created_at: NotRequired[AwareDatetime | None]
    is_confirmation: NotRequired[bool]
    is_excluded: NotRequired[bool]
    acceptance: NotRequired[AcceptanceRecord | None]


class _RunLine(TypedDict):
    run: _Run


class _Seconds(TypedDict):
    min: Value | None
    median: Value | None


class _ResultLine(TypedDict):
    name: str
    source: str
    workload: str
    backend: str
    runtime: NotRequired[str]
    params: dict[str, Any]
    requested: NotRequired[dict[str, Any] | None]
    device: str
    measured_at: AwareDatetime
    value: Rate
    seconds: _Seconds
    spread: Rate | None
    valid: bool
    flags: Annotated[tuple[str, ...], Field(max_length=100)]
    node_id: Label | None
    hostname: str | None
    node: NotRequired[NodeRecord | None]
    run: _Run | None
    is_excluded: bool


_RUN_LINE, _RESULT_LINE = TypeAdapter(_RunLine), TypeAdapter(_ResultLine)


def read_evidence(paths: Iterable[Path]) -> Evidence:
    """A folder stands for all of its .jsonl files. A line that comes twice counts once."""
    reader = _Reader()
    for path in dict.fromkeys(file for each in paths for file in _files_of(each)):
        reader.read(path)
    return reader.finish()


def read_reference(path_text: str) -> Evidence:
    if not Path(path_text).exists():
        advice = "give a good node's file, as in --reference good.jsonl"
        raise BadInput.at("--reference", f"there is no file {quote(path_text)}; {advice}")
    return read_evidence([Path(path_text)])


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # macOS puts a hidden file of metadata beside each file that it copies or packs.
    files = (each for each in path.rglob("*") if not each.name.startswith("."))
    if not (found := sorted(each for each in files if each.suffix.lower() == _SUFFIX)):
        raise BadInput.at(str(path), f"has no file whose name ends in {_SUFFIX}")
    return found


def _lines_of(path: Path) -> Iterator[tuple[int, str]]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadInput.at(str(path), "is larger than the limit of 1 GiB; split it")
        text = decode(path.read_bytes())
    except OSError as error:
        raise BadInput.at(str(path), f"cannot be read: {error.strerror}") from None
    if not text or text.isspace():
        raise BadInput.at(str(path), "is empty")
    lines = enumerate(text.split("\n"), 1)
    return ((number, line) for number, line in lines if line and not line.isspace())


class _Reader:
    def __init__(self) -> None:
        self._evidence = Evidence()
        self._described_at: dict[str, tuple[bool, datetime]] = {}
        self._setting = cache(Setting)

    def read(self, path: Path) -> None:
        for number, line in _lines_of(path):
            try:
                if _IS_RUN_LINE.match(line):
                    self._add_run(_RUN_LINE.validate_json(line)["run"])
                else:
                    self._add_result(_RESULT_LINE.validate_json(line))
            except ValidationError as error:
                is_json = error.errors()[0]["type"] != "json_invalid"
                cause = describe_error(error) if is_json else "it is cut short, or is not JSON"
                raise BadInput.at(f"{path}, line {number}", f"{cause}; {_WHAT_IS_READ}") from None

    def finish(self) -> Evidence:
        for node in self._evidence.nodes.values():
            node.figures = list(dict.fromkeys(node.figures))
        return self._evidence

    def _add_run(self, run: _Run) -> None:
        record, created_at = run.get("acceptance"), run.get("created_at")
        if not (record and created_at) or run.get("is_excluded"):
            return
        self._evidence.terms[created_at] = record.terms
        self._evidence.run_names[as_label(run["name"])] = None
        for node_id, facts in record.nodes.items():
            node = self._describe(node_id, facts.record, (True, created_at))
            failures = (Failure(each, created_at) for each in facts.failures)
            node.failures += [each for each in failures if each not in node.failures]

    def _describe(
        self, node_id: str, record: NodeRecord, rank: tuple[bool, datetime]
    ) -> NodeEvidence:
        """What the latest run recorded of a node comes before what the node was at the export."""
        node = self._evidence.nodes.setdefault(node_id, NodeEvidence(node_id, record))
        if node_id not in self._described_at or rank > self._described_at[node_id]:
            node.record, self._described_at[node_id] = record, rank
        return node

    def _add_result(self, line: _ResultLine) -> None:
        node_id, run, measured_at = line["node_id"], line["run"], line["measured_at"]
        if run and "acceptance" in run:
            self._add_run(run)
        is_left_out = line["is_excluded"] or (run and run.get("is_confirmation"))
        if is_left_out or not node_id or line["source"] != OWN_SOURCE:
            return
        if record := line.get("node"):
            self._describe(node_id, record, (False, measured_at))
        if not (node := self._evidence.nodes.get(node_id)):
            record = NodeRecord(hostname=as_label(line["hostname"] or node_id))
            node = self._evidence.nodes[node_id] = NodeEvidence(node_id, record)
        created_at = (run and run.get("created_at")) or measured_at
        if run and created_at not in self._evidence.terms:
            self._evidence.run_names[as_label(run["name"])] = None
        requested, seconds = line.get("requested"), line["seconds"]
        setting = self._setting(
            *(line["workload"], line["backend"], line.get("runtime", DEFAULT_RUNTIME)),
            *(json.dumps(line["params"]), json.dumps(requested) if requested else None),
        )
        node.figures.append(
            Figure(
                *(setting, line["name"], line["device"], created_at, measured_at, line["value"]),
                *(seconds["min"], seconds["median"], line["spread"], line["valid"], line["flags"]),
            )
        )
