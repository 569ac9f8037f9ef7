"""Pairs the former software with the present one, and stores the answer with the changes."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.pairing import DEFAULT_THRESHOLD, MIN_THRESHOLD, Both
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.triage import MAX_NOTE, PairEvidence
from benchyard.db.scope import scoped_to
from benchyard.db.tables.alerts import Change, Confirmation
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.fleet import former_software
from benchyard.jobs.pairs import PairState, queue_pair, read_pair
from benchyard.results.monitoring import SeriesInfo, series_info
from benchyard.results.writing.revisions import revise_series
from benchyard.stats.verdicts.pair_report import ResultVerdict

# These changes could be paired, and no pair has answered for them. An index holds only them.
IS_UNPAIRED = Change.software.is_not(None) & Change.pair.is_(None)
WANTS_PAIR = (
    IS_UNPAIRED
    & Change.verdict.in_(("suspected", "confirmed"))
    & (Change.control == "uncontrolled")
)
NOT_MEASURED = "The run did not measure this result."
_MAX_EXPLAINED = 1 / 4  # Software that can account for no more of a change did not cause it.


def is_possible(series: SeriesInfo, software: dict[str, Any] | None) -> bool:
    """Whether the series' node can now pair a change's `software`."""
    if series.source == REPO_SOURCE:
        return bool(software and series.node and series.node.duty != "retired")
    return runtimes_for(series, software) is not None


def threshold_for(size: float) -> float:
    """A pair must resolve the change that it is to decide."""
    return min(DEFAULT_THRESHOLD, max(MIN_THRESHOLD, size / 2))


def runtimes_for(series: SeriesInfo, software: dict[str, Any] | None) -> Both[str] | None:
    """The runtimes that can pair a change's `software` on its node now, if there are any."""
    if not (software and "before" in software and (node := series.node)) or node.duty == "retired":
        return None
    before, after = software["before"], software["after"]
    return former_software.runtimes_for(
        node, before, after, series.workload, series.backend, series.runtime
    )


def queue(session: Session, job: Job, case: Case, runtimes: Both[str]) -> Run:
    """One pair answers for all of the job's results. It must resolve their smallest step."""
    sizes = sa.select(sa.func.min(Change.size)).where(Change.job_id == job.id, IS_UNPAIRED)
    size = session.scalar(sizes.where(Change.verdict != "noise")) or 0
    return queue_pair(
        session,
        [Both(a=replace(case, runtime=runtimes.a), b=replace(case, runtime=runtimes.b))],
        on=f"node:{job.node_id}:{job.device}",
        name=f"Pair for job {job.id}: {runtimes.a} against {runtimes.b}",
        threshold=threshold_for(size),
    )


def store_finished(session: Session) -> None:
    """Gives each change its finished pair's answer, and has its series analysed again."""
    is_unfinished = sa.exists().where(Job.run_id == Confirmation.run_id, Job.state.in_(UNFINISHED))
    query = (
        sa.select(Change, Confirmation.run_id)
        .join(Confirmation, Confirmation.job_id == Change.job_id)
        .where(IS_UNPAIRED, Change.verdict.in_(("suspected", "confirmed")))
        .where(Confirmation.purpose == "pair", ~is_unfinished)
    )
    finished = session.execute(query.order_by(Change.id)).all()
    store(session, [(change, _evidence(session, change, run_id)) for change, run_id in finished])


def store(session: Session, answers: list[tuple[Change, PairEvidence]]) -> None:
    revise_series(session, {change.series_id for change, _ in answers})
    for change, evidence in answers:
        change.pair = evidence.model_dump()


def as_line(text: str) -> str:
    """Makes a node's text fit for the title of an alert or the subject of a mail."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())[
        :MAX_NOTE
    ]


def failure(cause: str) -> PairEvidence:
    return PairEvidence(verdict="failed", sentence=as_line(cause))


def _evidence(session: Session, change: Change, run_id: int) -> PairEvidence:
    series = series_info(session, change.series_id)
    with scoped_to(session, series.project_id):
        pair = read_pair(session, run_id)
    if pair.report is None:
        fate = "cancelled" if pair.state == "cancelled" else "excluded"
        return failure(pair.error or f"The run was {fate}.")
    result = next((each for each in pair.report.results if each.name == series.name), None)
    if result is None:
        return failure(NOT_MEASURED)
    if not _ran_software(pair, change.software or {}):
        return failure("One of the two runtimes was changed before the run started.")
    return evidence_of(result, change.size, pair.report.threshold)


def evidence_of(result: ResultVerdict, size: float, threshold: float) -> PairEvidence:
    """What a pair with this threshold says about a change of this size."""
    speedup = result.speedup
    # An interval that is too wide for the threshold may still lie far from the change.
    is_ruled_out = speedup.low is not None and 1 - speedup.low < _MAX_EXPLAINED * size
    # An exact count can change by less than the smallest threshold.
    is_no_difference = result.verdict == "no difference" and threshold < size
    return PairEvidence(
        verdict=result.verdict,
        sentence=as_line(result.sentence),
        speedup=speedup.ratio,
        low=speedup.low,
        high=speedup.high,
        is_not_slower=result.verdict != "slower"
        and (result.verdict == "faster" or is_no_difference or is_ruled_out),
    )


def _ran_software(pair: PairState, software: dict[str, Any]) -> bool:
    sides = pair.environments[0]
    return sides is not None and all(
        former_software.is_same_software(software[name], found)
        for name, found in (("before", sides.a), ("after", sides.b))
    )
