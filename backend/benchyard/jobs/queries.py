"""Reads runs and jobs for the API and the pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from benchyard.core.results import Result
from benchyard.core.statistic_names import statistic_of
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch, view_of
from benchyard.db.scope import in_project
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Run, State
from benchyard.db.tables.pairs import Pair
from benchyard.db.tables.repositories import RepoJob
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import all_nodes, find_node, node_view, running_jobs, visible_nodes
from benchyard.jobs.pair_views import findings_of_runs
from benchyard.jobs.provenance import authors_by_token, name_excluders, provenance_of_runs
from benchyard.jobs.routing import DevicePool
from benchyard.jobs.run_filter import RunFilter
from benchyard.jobs.schemas import ImportedResult, JobDetail, JobView, NodeDetail, RunSummary
from benchyard.jobs.targets import describe_address
from benchyard.results import loading
from benchyard.results.filter import ResultFilter
from benchyard.results.tags import tags_of_runs

_STATES = get_args(State)
_JOBS_AT_ONCE = 250
_RECENT_JOBS = 500  # Jobs run only roughly in order, so any of these may have finished last.
_JOBS = sa.select(Job).options(selectinload(Job.run))
_ANY_RUN = RunFilter()


def _run_state(counts: Counter[State]) -> State:
    if counts["queued"] and counts["queued"] == counts.total():
        return "queued"
    if counts["queued"] or counts["running"]:
        return "running"
    return "failed" if counts["failed"] else "cancelled" if counts["cancelled"] else "succeeded"


def summarise_runs(session: Session, runs: Sequence[Run]) -> list[RunSummary]:
    counts: dict[int, Counter[State]] = defaultdict(Counter)
    done: dict[int, float] = defaultdict(float)
    of_runs = Job.run_id.in_([run.id for run in runs])
    # Listing every state lets the database answer from the index, without reading jobs' rows.
    query = sa.select(Job.run_id, Job.state, sa.func.count()).group_by(Job.state, Job.run_id)
    for run_id, state, count in session.execute(query.where(of_runs, Job.state.in_(_STATES))):
        counts[run_id][state] = count
        done[run_id] += 0 if state in UNFINISHED else count
    running = sa.select(Job.run_id, Job.processes_done, Job.params["processes"].as_float())
    running = running.add_columns(sa.func.coalesce(Pair.share_done, RepoJob.share_done))
    running = running.outerjoin(Pair, Pair.run_id == Job.run_id)
    running = running.outerjoin(RepoJob, RepoJob.job_id == Job.id)
    running = running.where(of_runs, Job.state == "running")
    for run_id, processes_done, processes, share in session.execute(running):
        done[run_id] += processes_done / processes if share is None else share
    tags = tags_of_runs(session, [run.id for run in runs])
    provenance = provenance_of_runs(session, [run.id for run in runs])
    excluders = authors_by_token(session, (run.excluded_by_id for run in runs))
    return [
        view_of(
            RunSummary,
            run,
            **provenance[run.id],
            excluded_by=excluders.get(run.excluded_by_id),
            tags=tags[run.id],
            state=_run_state(counts[run.id]),
            counts={state: counts[run.id][state] for state in _STATES},
            progress=done[run.id] / total if (total := counts[run.id].total()) else 1,
            waiting=None,
        )
        for run in runs
    ]


def run_summary(session: Session, run_id: int) -> RunSummary:
    summary = summarise_runs(session, [fetch(session, Run, run_id)])[0]
    if summary.counts["queued"] and not summary.counts["running"]:
        queued = sa.select(Job).filter_by(run_id=run_id, state="queued").order_by(Job.id)
        if job := session.scalar(queued.limit(1)):
            summary.waiting = DevicePool(all_nodes(session)).why_waiting(job)
    return summary


def list_runs(session: Session, window: Window, which: RunFilter = _ANY_RUN) -> Page[RunSummary]:
    query, key = which.select(session)
    return window.newest_first(session, query, key, lambda runs: summarise_runs(session, runs))


def _unfinished_run_ids(session: Session) -> sa.Select[int]:
    return sa.select(Job.run_id).where(Job.state.in_(UNFINISHED), in_project(session, Job))


def unfinished_runs(session: Session, limit: int) -> tuple[list[RunSummary], int]:
    """Returns the oldest of them, and how many there are in all."""
    run_ids = sorted(session.scalars(_unfinished_run_ids(session).distinct()))
    query = sa.select(Run).where(Run.id.in_(run_ids[:limit])).order_by(Run.id)
    return summarise_runs(session, session.scalars(query).all()), len(run_ids)


def finished_runs(session: Session, limit: int) -> list[RunSummary]:
    """Returns the newest first."""
    query, key = _ANY_RUN.select(session)
    query = query.where(Run.id.not_in(_unfinished_run_ids(session))).order_by(key.desc())
    return summarise_runs(session, session.scalars(query.limit(limit)).all())


def jobs_of_run(
    session: Session, run_id: int, window: Window, state: State | None
) -> Page[JobView]:
    """Returns the jobs in the order of their submission."""
    query = _JOBS.where(Job.run_id == run_id, Job.id > (window.cursor or 0)).order_by(Job.id)
    query = query.filter_by(state=state) if state else query
    rows = session.scalars(query.limit(window.limit + 1)).all()
    return window.page(rows, lambda jobs: _job_views(session, jobs))


def each_job_of_run(session: Session, run_id: int) -> Iterator[JobView]:
    """Reads the jobs a page at a time, to bound the memory."""
    window: Window | None = Window(limit=_JOBS_AT_ONCE)
    while window:
        page = jobs_of_run(session, run_id, window, None)
        yield from page.items
        window = Window(int(page.next), _JOBS_AT_ONCE) if page.next else None


def job_detail(session: Session, job_id: int) -> JobDetail:
    job = fetch(session, Job, job_id)
    [view] = _job_views(session, [job], with_samples=True)
    facts = loading.environments_by_id(session, [job.environment_id]).get(job.environment_id)
    return view_of(JobDetail, job, **dict(view), environment=facts)


def node_detail(session: Session, name: str) -> NodeDetail:
    node = find_node(name, visible_nodes(session))
    ours = sa.select(Job.environment_id, Job.finished_at).filter_by(node_id=node.id)
    ours = ours.where(in_project(session, Job)).order_by(Job.id.desc())
    recent = ours.limit(_RECENT_JOBS).subquery().c
    query = sa.select(recent.environment_id).where(recent.environment_id.is_not(None))
    environment_id = session.scalar(query.order_by(recent.finished_at.desc()).limit(1))
    view = node_view(node, running_jobs(session))
    facts = loading.environments_by_id(session, [environment_id]).get(environment_id)
    return NodeDetail(**dict(view), environment=facts)


def imported_results(
    session: Session, run_id: int, window: Window, job_id: int | None = None
) -> Page[ImportedResult]:
    """The results of an imported, posted or repository's run, in the order of their arrival."""
    of_run = ResultFilter(run_ids=[fetch(session, Run, run_id).id], has_job=False)
    if job_ids := session.scalars(sa.select(RepoJob.job_id).filter_by(run_id=run_id)).all():
        of_run = ResultFilter(job_ids=[job_id] if job_id else job_ids)
    page = loading.result_page(session, of_run, window, _imported_result)
    name_excluders(session, page.items)
    return page


def _imported_result(result_id: int, result: Result) -> ImportedResult:
    statistic = statistic_of(result.source, result.params, result.metric, result.seconds)
    return ImportedResult.of(result, id=result_id, statistic=statistic)


def list_jobs(
    session: Session,
    window: Window,
    state: State | None = None,
    node_id: str | None = None,
    of_runs: RunFilter = _ANY_RUN,
) -> Page[JobView]:
    view, is_ours = partial(_job_views, session), in_project(session, Job)
    query, run_id = _JOBS.where(is_ours), Job.run_id
    if of_runs:
        runs, run_id = of_runs.select(session)
        query = runs.join(Job, Job.run_id == Run.id).with_only_columns(Job)
        query = query.options(selectinload(Job.run))
    filters = ((Job.state, state), (Job.node_id, node_id))
    query = query.where(*(column == value for column, value in filters if value))
    if not (of_runs or state):
        return window.newest_first(session, query, Job.id, view)
    # The indexes of states, tags and branches are in the order of runs, so the list is too.
    if window.cursor:
        last = session.scalar(sa.select(Job.run_id).where(Job.id == window.cursor, is_ours)) or 0
        query = query.where(run_id <= last, (run_id < last) | (Job.id < window.cursor))
    query = query.order_by(run_id.desc(), Job.id.desc()).limit(window.limit + 1)
    return window.page(session.scalars(query).all(), view)


def _processes_done(job: Job) -> int:
    """A job's last renewal may come before its last process has ended."""
    is_done = job.state == "succeeded" and not (job.is_pair or job.is_repo)
    return int(job.params["processes"]) if is_done else job.processes_done


def _job_views(session: Session, jobs: Sequence[Job], with_samples: bool = False) -> list[JobView]:
    reported = [job.id for job in jobs if job.is_reported and not job.is_repo]
    results = loading.results_of_jobs(session, reported, with_samples)
    pool = DevicePool(all_nodes(session) if any(job.state == "queued" for job in jobs) else [])
    node_ids = {each for job in jobs for each in (job.node_id, job.target_node_id) if each}
    named = session.execute(sa.select(Node.id, Node.hostname).where(Node.id.in_(node_ids)))
    hostnames = dict(named.all())
    titles = {each.id: each.title for each in all_classes(session)}
    run_ids = {job.run_id for job in jobs}
    tags, provenance = tags_of_runs(session, run_ids), provenance_of_runs(session, run_ids)
    pairs = findings_of_runs(session, [job.run_id for job in jobs if job.is_pair])
    name_excluders(session, [result for own in results.values() for result in own])
    return [
        view_of(
            JobView,
            job,
            **provenance[job.run_id],
            waiting=pool.why_waiting(job) if job.state == "queued" else None,
            target=describe_address(job.target, job.is_for_gpu, hostnames, titles),
            tags=tags[job.run_id],
            hostname=hostnames.get(job.node_id or ""),
            hardware_name=titles.get(job.hardware_id or 0),
            processes_done=_processes_done(job),
            created_at=job.run.created_at,
            results=results[job.id],
            pair=pairs.get(job.run_id),
        )
        for job in jobs
    ]
