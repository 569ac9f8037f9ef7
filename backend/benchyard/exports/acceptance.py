"""Gives an export's lines what `accept` needs: the nodes' inventories, and the runs' terms."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import AcceptanceRecord, NodeInRun
from benchyard.core.results import Result, RunLabel
from benchyard.db.bulk import ForEach
from benchyard.db.tables.acceptance import RunTerms
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.jobs.acceptance_evidence import RUNS, evidence_of_runs

_RUNS_WITH_TERMS = ForEach(Run.id, RUNS.join(RunTerms))


class AcceptanceFacts:
    """Each node and each run is described once in an export, on its first line."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._node_ids: set[str] = set()
        self._run_ids: set[int] = set()

    def add_to(self, results: Iterable[Result]) -> None:
        first_of_run: dict[int, tuple[Result, RunLabel]] = {}
        for result in results:
            if result.node_id and result.node_id not in self._node_ids:
                self._node_ids.add(result.node_id)
                node = self._session.get_one(Node, result.node_id)
                result.node = node.record if node.capacity else None
            if result.node_id and result.run and result.run.id not in self._run_ids:
                self._run_ids.add(result.run.id)
                first_of_run[result.run.id] = result, result.run
        for run in _RUNS_WITH_TERMS.run(self._session, first_of_run).all() if first_of_run else ():
            evidence = evidence_of_runs(self._session, [run], with_figures=False)
            nodes = {
                key: NodeInRun(record=node.record, failures=[each.case for each in node.failures])
                for key, node in evidence.nodes.items()
            }
            result, label = first_of_run[run.id]
            record = AcceptanceRecord(terms=evidence.terms[run.created_at], nodes=nodes)
            result.run = replace(label, acceptance=record)
