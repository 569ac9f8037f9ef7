"""What a pair adds to the steps of a job: resolving its cases, and storing its rounds."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy.orm import Session

from benchyard.core.case_spec import CaseSpec
from benchyard.core.errors import BadInput
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import SIDES, Both, PairOutcome, PairProgress, PairSpec, shared_names
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.pairs import Pair
from benchyard.results.writing import ingest
from benchyard.stats.verdicts.pair_findings import share_done


def start(pair: Pair, resolved: PairSpec, where: str) -> None:
    """Each attempt starts afresh, since it may run on another node."""
    pair.resolved_json, pair.where = resolved.model_dump(mode="json"), where
    pair.progress_json, pair.share_done = None, 0


def store_progress(pair: Pair, progress: PairProgress) -> None:
    spec = pair.resolved
    if len(progress.cases) != len(spec.cases):
        raise BadInput.at("progress.cases", f"must have {len(spec.cases)} entries")
    pair.progress_json = progress.model_dump(mode="json")
    pair.share_done = share_done(spec, progress)


def failure_of(
    pair: Pair, reported: PairOutcome, problem_of: Callable[[str, Outcome], str | None]
) -> str | None:
    """The server judges each side's checks itself, as it does those of any job."""
    problems = (
        f"Side {side.upper()} of {case[side].workload} failed. {problem}"
        for case, outcomes in zip(pair.resolved.cases, reported.outcomes, strict=False)
        for side in SIDES
        if outcomes and (problem := problem_of(case[side].workload, outcomes[side]))
    )
    return reported.failure or next(problems, None)


def store_report(
    session: Session, job: Job, measured_at: datetime, reported: PairOutcome | None
) -> None:
    """Stores the rounds, and each side's results as repeats, which are no part of any history."""
    pair = job.pair
    if reported and reported.progress.cases:
        store_progress(pair, reported.progress)
    if job.state != "succeeded":
        return
    complete = _complete_outcomes(pair.resolved, reported)
    for asked, resolved, outcomes in zip(
        pair.asked.cases, pair.resolved.cases, complete, strict=True
    ):
        for side in SIDES:
            outcomes[side].measured_at = measured_at
            for measurement in outcomes[side].measurements:
                measurement.details["side"] = side.upper()
            ingest.store_outcome(session, _as_job(job, asked[side], resolved[side]), outcomes[side])


def _complete_outcomes(spec: PairSpec, reported: PairOutcome | None) -> list[Both[Outcome]]:
    outcomes = [both for both in reported.outcomes if both] if reported else []
    if not (reported and len(reported.progress.cases) == len(outcomes) == len(spec.cases)):
        raise BadInput.at(
            "pair", f"must have the outcomes of {len(spec.cases)} cases, or a failure"
        )
    for case, found, both in zip(spec.cases, reported.progress.cases, outcomes, strict=True):
        expected = shared_names(case.a.parse().work(), case.b.parse().work())
        names = [[each.name for each in both[side].measurements] for side in SIDES]
        names.append([result.name for result in found.results if result.rounds])
        if any(sorted(own) != sorted(expected) for own in names):
            raise BadInput.at("pair", f"must have rounds and samples of {', '.join(expected)}")
    return outcomes


def _as_job(job: Job, asked: CaseSpec, resolved: CaseSpec) -> Job:
    """A copy of the job, never stored, as if it had measured only one side of one case.

    It has no id, so the results belong to the run alone: a job has only one result of each name.
    """
    copied = ("run_id", "project_id", "state", "node_id", "hardware_id", "device")
    return Job(
        **{name: getattr(job, name) for name in copied},
        **asked.model_dump(exclude={"gpu", "asks_for_gpu"}),
        gpu_memory_needed=job.gpu_memory_needed,
        resolved_params=resolved.params,
        resolved_backend=resolved.backend,
    )
