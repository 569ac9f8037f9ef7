"""Lists pairs, and shows one with what it has found."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.db.paging import Page, Window
from benchyard.db.scope import in_project
from benchyard.db.tables import pairs
from benchyard.db.tables.jobs import Run
from benchyard.jobs import queries
from benchyard.jobs.pair_views import findings_of_runs
from benchyard.jobs.schemas import RunSummary
from benchyard.pairs import many_jobs
from benchyard.stats.verdicts.pair_findings import PairFindings
from benchyard.stats.verdicts.pair_report import PairSpeedup, ResultVerdict, speedup_by_round


class Pair(PairFindings, RunSummary):
    """A paired run. Its id is that of its run."""


def list_pairs(session: Session, window: Window) -> Page[RunSummary]:
    query = sa.select(Run).where(in_project(session, Run), Run.origin == "paired")
    return window.newest_first(
        session, query, Run.id, lambda runs: queries.summarise_runs(session, runs)
    )


def pair_view(session: Session, run_id: int) -> Pair:
    summary = queries.run_summary(session, run_id)
    if summary.origin != "paired":
        raise NotFound(f"Run {run_id} is not a paired run.")
    return Pair(**dict(summary), **dict(findings_by_run(session, [summary])[run_id]))


def findings_by_run(session: Session, runs: Sequence[RunSummary]) -> dict[int, PairFindings]:
    found = findings_of_runs(session, [run.id for run in runs])
    return found | many_jobs.findings(session, [run for run in runs if run.id not in found])


def narrowing(
    session: Session, run_id: int, results: list[ResultVerdict]
) -> list[list[PairSpeedup]]:
    """For each of these results, its interval after each round. A pair of many jobs has none."""
    if not (pair := session.get(pairs.Pair, run_id)):
        return [[] for _ in results]
    spec, progress = pair.resolved, pair.progress
    return [speedup_by_round(spec, progress, result) for result in results]
