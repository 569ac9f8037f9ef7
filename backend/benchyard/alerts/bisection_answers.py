"""Gives each change the answer of its finished bisection.

A bisection follows one series to its commit. For the other slower ones, that commit is then paired
with its parent. Those that it does not explain get a bisection of their own.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import bisecting, pairing
from benchyard.core.pairing import Both
from benchyard.core.repo_outcomes import Bisection, Paired
from benchyard.core.triage import BisectionFinding, PairEvidence
from benchyard.db.tables.alerts import FIRST_SLOW, Change
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.results.monitoring import series_infos
from benchyard.stats.verdicts.bisection import CULPRIT_SHARE
from benchyard.stats.verdicts.revision_pairs import judge_revisions

MAX_BISECTIONS = 5  # That one change takes part in. The last one's first step is then its answer.
_OTHER_BENCHMARKS = (
    "However, the benchmarks themselves changed, and both sides ran the newer ones. "
    "The benchmark may now do more work."
)
FINISHED = (
    sa.select(Job, Change)
    .join(Job, Job.run_id == Change.bisection_run_id)
    .where(pairing.IS_UNPAIRED, Change.verdict.in_(("suspected", "confirmed", "recovered")))
    .where(Job.state.not_in(UNFINISHED))
)


def store_finished(session: Session) -> None:
    """The alerts must be locked."""
    by_job = defaultdict(list)
    for job, change in session.execute(FINISHED.order_by(Change.id)).all():
        by_job[job].append(change)
    for job, changes in by_job.items():
        outcome = job.repo.outcome if job.is_reported else None
        if job.repo.kind == "pair":
            _store_pair(session, changes, outcome.paired if outcome else None)
        elif outcome and outcome.bisection:
            _store_bisection(session, job, changes, outcome.bisection)
        else:
            failure = pairing.failure(job.error or "The run was cancelled.")
            pairing.store(session, [(change, failure) for change in changes])


def _store_bisection(
    session: Session, job: Job, changes: Sequence[Change], found: Bisection
) -> None:
    task = job.repo.task
    finding = BisectionFinding(
        outcome=found.outcome,
        sentence=pairing.as_line(found.sentence),
        benchmark=found.benchmark,
        first_slow=found.first_slow,
    )
    parent = found.culprit.revisions.a.commit if found.first_slow and found.culprit else None
    is_only_commit = (parent, found.first_slow) == (task.base, task.rev)
    answers, unexplained = [], []
    for change, title, evidence in _evidence(session, changes, found.whole):
        change.bisection_count += 1
        has_tries_left = change.bisection_count < MAX_BISECTIONS
        is_slower = evidence.verdict == "slower"
        has_moved = change.revisions != Both[str](a=task.base or "", b=task.rev or "")
        if is_slower and (is_only_commit or title == found.benchmark):
            answers.append((change, evidence.model_copy(update={"bisection": finding})))
        elif has_tries_left and is_slower:
            change.bisection_run_id = None
            unexplained.append(change)
        elif has_tries_left and has_moved:  # New results have put it at other commits meanwhile.
            change.bisection_run_id = None
        else:
            answers.append((change, evidence))
    pairing.store(session, answers)
    if unexplained and parent and found.first_slow:
        ends, slow_job = Both[str](a=parent, b=found.first_slow), unexplained[0].job_id
        bisecting.queue(session, session.get_one(Job, slow_job), unexplained, ends, is_search=False)


def _store_pair(session: Session, changes: Sequence[Change], paired: Paired | None) -> None:
    """A change that the commit explains shares the finding of the series that led to it."""
    for change in changes:
        change.bisection_run_id = None
    if paired is None:
        return
    of_same_jobs = Change.job_id.in_({change.job_id for change in changes})
    query = sa.select(Change).where(of_same_jobs, FIRST_SLOW.in_([paired.revisions.b.commit]))
    if not ((followed := session.scalar(query.limit(1))) and (known := followed.pair_evidence)):
        return
    answers = []
    for change, _, evidence in _evidence(session, changes, paired):
        if evidence.verdict == "slower" and _explains(evidence, change):
            change.bisection_run_id = followed.bisection_run_id
            answers.append((change, evidence.model_copy(update={"bisection": known.bisection})))
    pairing.store(session, answers)


def _explains(evidence: PairEvidence, change: Change) -> bool:
    before, after = change.step["before"], change.step["after"]
    if not (evidence.speedup and before > 0 and after > 0):
        return False
    return -math.log(evidence.speedup) >= CULPRIT_SHARE * abs(math.log(after / before))


def _evidence(
    session: Session, changes: Sequence[Change], paired: Paired
) -> list[tuple[Change, str, PairEvidence]]:
    """Each change with its benchmark's title, and what the pair found for that."""
    infos = series_infos(session, {change.series_id for change in changes})
    results = {each.name: each for each in judge_revisions(paired).results}
    reasons = {each.name: each.reason for each in (*paired.new, *paired.skipped, *paired.failed)}
    found = []
    for change in changes:
        title = bisecting.benchmark_of(infos[change.series_id])
        if result := results.get(title):
            evidence = pairing.evidence_of(result, change.size, paired.limits.threshold)
            if evidence.is_not_slower and paired.has_other_benchmarks:
                sentence = pairing.as_line(f"{evidence.full_sentence} {_OTHER_BENCHMARKS}")
                doubt = {"verdict": "inconclusive", "is_not_slower": False, "sentence": sentence}
                evidence = evidence.model_copy(update=doubt)
        else:
            evidence = pairing.failure(reasons.get(title) or pairing.NOT_MEASURED)
        found.append((change, title, evidence))
    return found
