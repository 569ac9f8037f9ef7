"""Reads changes, with what explains them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload

from benchyard.alerts.schemas import AnalysisView, ChangeView, Siblings
from benchyard.core.figures import statistic_of
from benchyard.core.results import Times
from benchyard.db.rows import fetch
from benchyard.db.tables.alerts import Analysis, Change, Confirmation
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.points import TIME_COLUMNS
from benchyard.results.series import SeriesView, describe_series
from benchyard.stats.thresholds import LEAST_BASELINE, LEAST_HISTORY

CHANGES = sa.select(Change).options(joinedload(Change.series))
_STORED = [name for name in ChangeView.model_fields if name in Change.__table__.columns]


def series_title(series: Series | SeriesView) -> str:
    """An imported benchmark's workload is often just its tool, which is shown apart."""
    is_bare = series.workload in (series.name, series.source)
    return series.name if is_bare else f"{series.workload} {series.name}"


def change_views(session: Session, changes: Sequence[Change]) -> list[ChangeView]:
    reruns = sa.select(Confirmation).where(Confirmation.job_id.in_({c.job_id for c in changes}))
    rerun_ids: dict[int | None, int] = {row.job_id: row.run_id for row in session.scalars(reruns)}
    firsts = sa.select(StoredResult.id, *TIME_COLUMNS).where(
        StoredResult.id.in_({change.first_result_id for change in changes})
    )
    times = {result_id: Times(*seconds) for result_id, *seconds in session.execute(firsts)}
    return [
        _view(change, rerun_ids.get(change.job_id), times.get(change.first_result_id))
        for change in changes
    ]


def _view(change: Change, rerun_id: int | None, times: Times | None) -> ChangeView:
    """`times` are those of its first result, unless an undone import has taken that away."""
    series = change.series
    where = series.node.hostname if series.node else series.foreign_hostname
    if where and series.device.startswith("gpu"):
        where += f":{series.device}"
    return ChangeView(
        series=series_title(series),
        description=f"{series.backend} {describe_series(series)}".strip(),
        where=where or series.hardware_class.title,
        metric=series.metric,
        statistic=statistic_of(series.source, series.params, series.metric, times)
        if times
        else "median",
        kind="regression" if change.is_worse else "improvement",
        rerun_id=rerun_id,
        **{name: getattr(change, name) for name in _STORED},
    )


def explained_views(session: Session, changes: Sequence[Change]) -> list[ChangeView]:
    """With their siblings, which are looked up now because they may have reported since."""
    is_alike = sa.tuple_(Series.key, Series.hardware_id).in_(
        {(change.series.key, change.series.hardware_id) for change in changes}
    )
    columns = (Series.id, Series.key, Series.hardware_id, Series.node_id, Node.hostname)
    query = sa.select(*columns, Analysis.last_measured_at, Analysis.point_count).select_from(Series)
    query = query.join(Node).outerjoin(Analysis).where(is_alike, Node.duty != "retired")
    alike, moves = defaultdict(list), defaultdict(list)
    for row in session.execute(query.order_by(Node.hostname)):
        alike[row.key, row.hardware_id].append(row)
    for move in session.scalars(
        sa.select(Change).join(Series).where(is_alike, Change.verdict != "noise")
    ):
        moves[move.series_id].append(move)

    views = change_views(session, changes)
    for change, view in zip(changes, views, strict=True):
        view.siblings = Siblings()
        for row in alike[change.series.key, change.series.hardware_id]:
            if row.node_id != change.series.node_id:
                getattr(view.siblings, _fate(change, row, moves[row.id])).append(row.hostname)
    return views


def _fate(change: Change, sibling: Any, moves: Sequence[Change]) -> str:
    # The middle, since the nodes of one nightly run do not all report at one moment.
    gap = change.first_measured_at - change.previous_measured_at
    moment = change.previous_measured_at + gap / 2
    for move in moves:
        is_then = move.previous_measured_at <= moment <= move.first_measured_at
        if move.is_worse == change.is_worse and (is_then or move.alert_id == change.alert_id):
            return "moved"
    is_watched = (sibling.point_count or 0) > LEAST_BASELINE
    return "steady" if is_watched and sibling.last_measured_at >= moment else "unknown"


def changes_of_series(session: Session, series_id: int, limit: int) -> list[ChangeView]:
    """The latest first, without dropped suspects."""
    query = CHANGES.where(Change.series_id == series_id, Change.verdict != "noise")
    query = query.order_by(Change.first_measured_at.desc()).limit(limit)
    return change_views(session, session.scalars(query).all())


def analysis_view(session: Session, series_id: int) -> AnalysisView:
    series, analysis = fetch(session, Series, series_id), session.get(Analysis, series_id)
    if analysis is None:
        return AnalysisView(status="pending")
    is_short = analysis.point_count < LEAST_HISTORY and len(analysis.levels) < 2
    view = AnalysisView(
        status="too little history" if is_short else "analysed",
        point_count=analysis.point_count,
        levels=[] if is_short else analysis.levels,
        environment_changes=analysis.environment_changes,
    )
    if analysis.revision != series.revision:
        view.status = "pending"
    return view
