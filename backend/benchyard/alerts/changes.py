"""Reads stored changes and analyses for the API and the pages."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.control_wording import control_view
from benchyard.alerts.schemas import AnalysisView, ChangeView, CommitRange, Kind, Siblings
from benchyard.core.errors import NotFound
from benchyard.core.git import commit_url, range_url
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.statistic_names import Statistic, statistic_of
from benchyard.core.triage import blames_machine
from benchyard.db.scope import project_id_of, project_of
from benchyard.db.tables.alerts import Analysis, Change, Confirmation
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.fleet import Node
from benchyard.jobs.repo_planning import registered
from benchyard.results.commits import commits_by_id
from benchyard.results.filter import ResultFilter
from benchyard.results.monitoring import CASE_IN_CLASS, SERIES, series_infos
from benchyard.results.points import latest_points
from benchyard.stats.thresholds import MIN_BASELINE_POINTS, MIN_DETECTION_POINTS

_STORED_FIELDS = (ChangeView.model_fields.keys() & Change.__table__.columns.keys()) - {"control"}


def change_views(
    session: Session, changes: Sequence[Change], with_siblings: bool = False
) -> list[ChangeView]:
    if not changes:
        return []
    infos = series_infos(session, {change.series_id for change in changes})
    job_ids = {each for change in changes for each in (change.job_id, change.watched_job_id)}
    confirmations = session.scalars(sa.select(Confirmation).where(Confirmation.job_id.in_(job_ids)))
    run_ids: dict[Any, int] = {(row.job_id, row.purpose): row.run_id for row in confirmations}
    first_results = ResultFilter(result_ids={change.first_result_id for change in changes})
    times = {point.id: point.seconds for point in latest_points(session, first_results)}
    cases = {info.case_in_class for info in infos.values()}
    series_by_case, changes_by_series = _siblings(session, cases) if with_siblings else ({}, {})
    ends = (each for c in changes for each in (c.previous_commit_id, c.first_commit_id))
    commits = commits_by_id(session, ends)
    project_address = project_of(session).repository_url if commits else None
    has_repository = any(info.source == REPO_SOURCE for info in infos.values())
    repositories = session.scalars(registered(session)) if has_repository else ()
    addresses = {(REPO_SOURCE, each.name): each.url for each in repositories}
    views = []
    for change in changes:
        info = infos[change.series_id]
        address = addresses.get((info.source, info.workload), project_address)
        statistic: Statistic = "median"
        if first := times.get(change.first_result_id):  # Undoing an import may have removed it.
            statistic = statistic_of(info.source, info.params, info.metric, first)
        view = ChangeView(
            series=info.title,
            description=info.description,
            where=info.where,
            metric=info.metric,
            statistic=statistic,
            kind=_kind(change),
            control=control_view(change, info, run_ids.get((change.job_id, "pair")), address),
            commits=_commit_range(change, commits, address),
            rerun_id=run_ids.get((change.watched_job_id, "watch"))
            or run_ids.get((change.job_id, "rerun")),
            siblings=Siblings() if with_siblings else None,
            **{name: getattr(change, name) for name in _STORED_FIELDS},
        )
        for other in series_by_case.get(info.case_in_class, ()):
            if not info.node or other.node_id != info.node.id:
                status = _sibling_status(change, other, changes_by_series[other.id])
                getattr(view.siblings, status).append(other.hostname)
        views.append(view)
    return views


def _kind(change: Change) -> Kind:
    if not change.is_worse:
        return "improvement"
    return "node" if blames_machine(change.control) else "regression"


def _commit_range(
    change: Change, commits: Mapping[Any, Commit], address: str | None
) -> CommitRange | None:
    after, through = commits.get(change.previous_commit_id), commits.get(change.first_commit_id)
    if through is None or through is after:
        return None
    through_url = commit_url(address, through.sha)
    return CommitRange(
        after=after.sha if after else None,
        through=through.sha,
        url=range_url(address, after.sha, through.sha) if after else through_url,
        through_url=through_url,
    )


def _siblings(session: Session, cases: set[tuple[str, int, int]]) -> tuple[Any, Any]:
    """These cases' series on all nodes, and their changes. They are read now to be up to date."""
    is_wanted = CASE_IN_CLASS.in_(cases)
    query = sa.select(SERIES, Node.hostname, Analysis.last_measured_at, Analysis.point_count)
    query = query.join_from(SERIES, Node).outerjoin(Analysis).order_by(Node.hostname)
    series_by_case, changes_by_series = defaultdict(list), defaultdict(list)
    for row in session.execute(
        query.where(is_wanted, Node.duty != "retired", ~SERIES.c.is_archived)
    ):
        series_by_case[row.key, row.hardware_id, row.project_id].append(row)
    changes = sa.select(Change).join(SERIES).where(is_wanted, Change.verdict != "noise")
    for change in session.scalars(changes):
        changes_by_series[change.series_id].append(change)
    return series_by_case, changes_by_series


def _sibling_status(change: Change, sibling: Any, its_changes: Sequence[Change]) -> str:
    # The middle of the gap, because the nodes of one nightly run do not all report at once.
    gap = max(change.first_measured_at - change.previous_measured_at, timedelta())
    moment = change.first_measured_at - gap / 2
    for other in its_changes:
        overlaps = other.previous_measured_at <= moment <= other.first_measured_at
        is_same_event = overlaps or other.alert_id == change.alert_id
        if change.first_commit_id not in (None, change.previous_commit_id):
            is_same_event |= other.first_commit_id == change.first_commit_id
        if other.is_worse == change.is_worse and is_same_event:
            return "moved"
    has_baseline = (sibling.point_count or 0) > MIN_BASELINE_POINTS
    return "steady" if has_baseline and sibling.last_measured_at >= moment else "unknown"


def changes_of_series(
    session: Session, series_id: int, limit: int, not_starting_at: Collection[int] = ()
) -> list[ChangeView]:
    """The latest first, without those that proved to be noise. `not_starting_at` has result ids."""
    query = sa.select(Change).where(Change.series_id == series_id, Change.verdict != "noise")
    if not_starting_at:
        query = query.where(Change.first_result_id.not_in(not_starting_at))
    query = query.order_by(Change.first_measured_at.desc()).limit(limit)
    return change_views(session, session.scalars(query).all())


def analysis_view(session: Session, series_id: int) -> AnalysisView:
    is_wanted = (SERIES.c.id == series_id, SERIES.c.project_id == project_id_of(session))
    revision = session.scalar(sa.select(SERIES.c.revision).where(*is_wanted))
    if revision is None:
        raise NotFound(f"There is no series {series_id}.")
    if (analysis := session.get(Analysis, series_id)) is None:
        return AnalysisView(status="pending")
    is_short = analysis.point_count < MIN_DETECTION_POINTS and len(analysis.levels) < 2
    status = "too little history" if is_short else "analysed"
    return AnalysisView(
        status=status if analysis.revision == revision else "pending",
        point_count=analysis.point_count,
        levels=[] if is_short else analysis.levels,
        environment_changes=analysis.environment_changes,
    )
