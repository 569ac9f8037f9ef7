"""Queues the bisections that decide the slowdowns of a repository's series.

One bisection takes all series that one job slowed over the same commits. Its first step pairs the
two ends for each of them, and it then follows the slowest. `bisection_answers` goes on from there.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import pairing
from benchyard.alerts.states import IS_NOT_CLOSED
from benchyard.core.errors import QueueFull, UserError
from benchyard.core.pairing import Both, PairLimits
from benchyard.core.repo_outcomes import PEAK_MEMORY_SUFFIX, title_of
from benchyard.core.repo_tasks import MAX_PATTERNS, RepoTask
from benchyard.db.rows import update_where
from benchyard.db.scope import scoped_to
from benchyard.db.tables.alerts import Alert, Analysis, Change
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.repositories import RepoJob
from benchyard.jobs import lifecycle
from benchyard.jobs.repo_planning import find_repository
from benchyard.jobs.submission import queue_repo_task
from benchyard.results.monitoring import SERIES, SeriesInfo, series_ids_of, series_infos

log = logging.getLogger(__name__)

MAX_BISECTIONS_PER_NODE = 2  # At once. Each may hold its node for many minutes.
_WANTS_BISECTION = pairing.WANTS_PAIR & Change.should_notify & IS_NOT_CLOSED
# A bisection or its pair that no user asked for.
_IS_OURS = (Run.origin == "confirmation") & (RepoJob.kind != "measure")
_OUR_JOBS = sa.select(Job).join(Run, Run.id == Job.run_id).join(RepoJob, RepoJob.job_id == Job.id)
_OUR_JOBS = _OUR_JOBS.where(_IS_OURS)
_IS_NEEDED = sa.exists().where(
    Change.bisection_run_id == Job.run_id, Alert.id == Change.alert_id, _WANTS_BISECTION
)
UNNEEDED = _OUR_JOBS.with_only_columns(Job.run_id).where(Job.state == "queued", ~_IS_NEEDED)

# A job's changes wait until all its series are analysed, so that they share one bisection.
_IS_UNANALYSED = sa.exists().where(
    SERIES.c.id.in_(series_ids_of(job_id=Job.id)),
    ~sa.exists().where(Analysis.series_id == SERIES.c.id, Analysis.revision == SERIES.c.revision),
)
_IS_ARCHIVED = sa.exists().where(SERIES.c.id == Change.series_id, SERIES.c.is_archived)
WAITING = (
    sa.select(Change, Job, RepoJob.last_run_id)
    .join(Alert)
    .join(Job, Job.id == Change.job_id)
    .join(RepoJob, RepoJob.job_id == Job.id)
    .join(Node, Node.id == Job.node_id)
    .where(_WANTS_BISECTION, Change.bisection_run_id.is_(None))
    .where(Node.duty != "retired", ~_IS_ARCHIVED, ~_IS_UNANALYSED)
)


def benchmark_of(series: SeriesInfo) -> str:
    """The title that selects the series' benchmark in a task."""
    return title_of(series.name.removesuffix(PEAK_MEMORY_SUFFIX), series.params)


def benchmarks_of(session: Session, changes: Sequence[Change]) -> list[str]:
    infos = series_infos(session, {change.series_id for change in changes})
    titles = sorted(set(map(benchmark_of, infos.values())))
    return titles if len(titles) <= MAX_PATTERNS else []  # No title selects all.


def queue_needed(session: Session) -> None:
    """Queues the largest first, while their nodes have room. The alerts must be locked."""
    nodes = _OUR_JOBS.with_only_columns(Job.target_node_id).where(Job.state.in_(UNFINISHED))
    active = Counter(session.scalars(nodes))
    for (job, _), changes in _waiting_groups(session).items():
        if active[job.node_id] < MAX_BISECTIONS_PER_NODE:
            ends = changes[0].revisions
            assert ends, "only changes with two revisions are grouped"
            active[job.node_id] += queue(session, job, changes, ends, is_search=True)


def _waiting_groups(session: Session) -> dict[tuple[Job, str], list[Change]]:
    """The changes that lack a bisection, by their job and their range of commits."""
    rows = session.execute(WAITING.order_by(Change.size.desc(), Change.id)).all()
    groups = defaultdict(list)
    ranges = _unfinished_ranges(session) if rows else set()
    for change, job, range_id in rows:
        # The rest of a range of commits may show that this was noise, or was fixed long ago.
        if change.revisions and ranges.isdisjoint([(range_id, None), (range_id, job.node_id)]):
            groups[job, str(change.revisions)].append(change)
    return groups


def _unfinished_ranges(session: Session) -> set[tuple[int | None, str | None]]:
    """Each range's last run, with the node that its unfinished jobs are for, if they name one."""
    query = sa.select(RepoJob.last_run_id, Job.target_node_id).join(Job, Job.id == RepoJob.job_id)
    query = query.where(Job.state.in_(UNFINISHED), RepoJob.last_run_id.is_not(None))
    return {(range_id, node_id) for range_id, node_id in session.execute(query.distinct())}


def queue(
    session: Session, job: Job, changes: Sequence[Change], ends: Both[str], is_search: bool
) -> bool:
    """Queues a bisection, or else only a pair, on the job's node. Returns whether it could."""
    task = RepoTask(
        kind="bisect" if is_search else "pair",
        base=ends.a,
        rev=ends.b,
        runtimes=Both[str](a=job.runtime, b=job.runtime),
        benchmarks=benchmarks_of(session, changes),
        limits=PairLimits(threshold=pairing.threshold_for(min(each.size for each in changes))),
        profile=is_search,
    )
    name = f"{'Bisection' if is_search else 'Pair'} of {job.workload} for run {job.run_id}"
    try:
        with scoped_to(session, job.project_id):
            repository, on = find_repository(session, job.workload), f"node:{job.node_id}"
            run = queue_repo_task(
                session, repository, task, on=on, name=name, origin="confirmation"
            )
    except UserError as error:  # The repository was removed, or the node no longer allows it.
        log.info("job %d: no %s: %s", job.id, task.kind, error)
        if is_search and not isinstance(error, QueueFull):
            failure = pairing.failure(f"The run could not be queued: {error}")
            pairing.store(session, [(change, failure) for change in changes])
        return False
    for change in changes:
        change.bisection_run_id = run.id
    return True


def cancel_unneeded(session: Session) -> None:
    """Cancels what is queued for slowdowns that have since recovered, or were closed."""
    if run_ids := session.scalars(UNNEEDED).all():
        which = (Job.run_id.in_(run_ids), Job.state == "queued")
        lifecycle.cancel(session, *which, reason="The alert is decided, so this job is not needed.")
        # If the slowdown returns, or its alert is reopened, it gets another.
        update_where(session, Change, Change.bisection_run_id.in_(run_ids), bisection_run_id=None)
