"""Gives an export's lines what `accept` needs: the nodes' inventories, and the runs' terms."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import AcceptanceRecord, NodeInRun
from benchyard.core.results import Result, RunLabel
from benchyard.db.bulk import ForEach
from benchyard.db.scope import in_project
from benchyard.db.tables.acceptance import RunTerms
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.jobs.acceptance_evidence import RUNS, evidence_of_runs
from benchyard.results.filter import ResultFilter
from benchyard.results.loading import run_has_results
from benchyard.results.tags import tags_of_runs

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
            result, label = first_of_run[run.id]
            result.run = replace(label, acceptance=self._record(run))

    def runs_without_results(self, chosen: ResultFilter) -> Iterator[RunLabel]:
        """Without these, a node on which every case failed would vanish from its delivery."""
        of_series = (chosen.series_ids, chosen.workloads, chosen.names, chosen.backends)
        if any((*of_series, chosen.runtimes, chosen.sources, chosen.hardware_ids)):
            return
        query = RUNS.join(RunTerms).where(in_project(self._session, Run), ~run_has_results())
        for column, ids in (
            (Run.id, chosen.run_ids),
            (Run.id, chosen.select_runs()),
            (RunTerms.import_id, chosen.import_ids),
        ):
            query = query if ids is None else query.where(column.in_(ids))
        query = query.where(Run.created_at >= chosen.since) if chosen.since else query
        query = query.where(Run.created_at < chosen.before) if chosen.before else query
        runs = self._session.execute(query.order_by(Run.id)).all()
        tags = tags_of_runs(self._session, [run.id for run in runs])
        for run in runs:
            record = self._record(run)
            if record.nodes.keys() & (chosen.node_ids or record.nodes):
                label = RunLabel(run.id, run.name, tags[run.id], run.created_at)
                yield replace(label, is_excluded=run.is_excluded, acceptance=record)

    def _record(self, run: Any) -> AcceptanceRecord:
        evidence = evidence_of_runs(self._session, [run], with_figures=False)
        nodes = {
            key: NodeInRun(record=node.record, failures=[each.case for each in node.failures])
            for key, node in evidence.nodes.items()
        }
        return AcceptanceRecord(terms=evidence.terms[run.created_at], nodes=nodes)
