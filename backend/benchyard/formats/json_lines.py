"""Benchyard's own export: one result on each line, with all that is known about it.

A node file, which `bench --output` writes, also has lines that hold only a `run`. They give the
suite, the node and its failures, which `accept` needs even of a node that measured nothing.
An export has such a line for a run that expects something and has no results.
"""

from dataclasses import replace
from functools import cache

from pydantic import BaseModel, TypeAdapter, ValidationError

from benchyard.core.catalogue import BUILT_IN
from benchyard.core.errors import BadInput
from benchyard.core.machine import NodeRecord
from benchyard.core.moments import is_plausible
from benchyard.core.results import OWN_SOURCE, Result, RunLabel, asked_case
from benchyard.formats.documents import describe_error, documents
from benchyard.formats.parsed_file import File, ParsedFile

SIGNATURES = ('"problem_key" ?:', '"acceptance" ?: ?{')


class RunLine(BaseModel, extra="forbid", defer_build=True):
    run: RunLabel


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def to_line(result: Result) -> bytes:
    # ASCII survives any editor's choice of encoding, and the cleaning of the text on import.
    return _adapter().dump_json(result, ensure_ascii=True) + b"\n"


def to_run_line(run: RunLabel) -> bytes:
    return f"{RunLine(run=run).model_dump_json(ensure_ascii=True)}\n".encode()


def parse(file: File, parsed: ParsedFile) -> None:
    """Any error refuses the whole file, so that an export is imported completely or not at all."""
    nodes: dict[str | None, NodeRecord] = {}  # Those that a run's line has just described.
    for line, document in documents(file):
        try:
            if document.keys() == {"run"}:
                label = RunLine.model_validate(document).run
                parsed.note_acceptance(label)
                described = label.acceptance.nodes.items() if label.acceptance else ()
                nodes |= {node_id: node.record for node_id, node in described}
                continue
            result = _adapter().validate_python(document)
            if result.workload in BUILT_IN:  # A package may have dropped a parameter since.
                asked_case(result, *_counts_of_other_tools(result))
        except (ValidationError, BadInput) as error:
            raise file.error(line, describe_error(error)) from None
        if result.measured_at and not is_plausible(result.measured_at):  # 0.1.0 took such dates.
            parsed.note("Results dated before 1970 or in the future get the time of the import.")
        if (run := result.run) and result.is_repeat and not run.created_at:  # As 0.1.0 wrote it.
            run.is_confirmation = run.name.startswith("Reruns of job ")
        if run and run.acceptance:
            parsed.note_acceptance(run)
            result.run = replace(run, acceptance=None)
        result.node = result.node or nodes.pop(result.node_id, None)
        parsed.add_validated(result)


def _counts_of_other_tools(result: Result) -> list[str]:
    """Another tool may run STREAM with more threads or elements than Benchyard allows itself."""
    counts = {} if result.source == OWN_SOURCE else result.params
    return [
        name
        for name in ("threads", "elements")
        if isinstance(count := counts.get(name), int) and 0 < count < 2**48
    ]
