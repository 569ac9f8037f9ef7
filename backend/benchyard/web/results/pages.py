"""The pages of one series' history and of an overlay of several, and their CSV files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from benchyard.alerts import queries
from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput
from benchyard.core.git import commit_url, normal_branch, short_commit
from benchyard.core.spreadsheet import HISTORY_COLUMNS, result_row, to_csv
from benchyard.core.statistic_names import describe_values
from benchyard.core.unit_formatting import ByteUnits, format_metric
from benchyard.core.units import Metric
from benchyard.db.scope import project_of
from benchyard.results import series
from benchyard.results.monitoring import series_title
from benchyard.results.points import (
    Point,
    latest_points,
    on_branch,
    other_branches,
)
from benchyard.results.series import SeriesView
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id
from benchyard.web.node_styles import node_styles
from benchyard.web.results.chart_view import WantedView
from benchyard.web.results.charts import history_chart, point_link
from benchyard.web.results.filters import (
    LATEST_CHARTED,
    Branch,
    ChartRange,
    FilterText,
    TimeRange,
)
from benchyard.web.results.overlay import overlay, overlay_chart, problem_with_choice
from benchyard.web.results.positions import Positions
from benchyard.web.results.series_history import read_history
from benchyard.web.templates import Units, csv_download, render

router = APIRouter(dependencies=[MAY_READ])
_MAX_LISTED = 50
_MAX_BRANCHES = 5
SeriesIds = Annotated[tuple[RowId, ...], Query(alias="series")]
Branches = Annotated[tuple[FilterText, ...], Query(alias="branch")]


def template_context(units: ByteUnits) -> dict[str, Any]:
    def format_value(metric: Metric, point: Point | None) -> str:
        """A result that failed its check is shown without a value."""
        return format_metric(metric, point.value if point and point.valid else None, units)

    return {
        "units": units,
        "format_value": format_value,
        "title_of": series_title,
        "commit_url": commit_url,
        "short_commit": short_commit,
    }


@router.get("/series/{series_id}")
def series_page(
    request: Request,
    series_id: Id,
    session: Database,
    time_range: ChartRange,
    chart_view: WantedView,
    branches: Branches = (),
    units: Units = "MB",
) -> Response:
    [current_id] = series.current_ids(session, [series_id])
    if current_id != series_id:
        query = f"?{request.url.query}" if request.url.query else ""
        return RedirectResponse(f"/series/{current_id}{query}", 303)
    view = series.series_view(session, series_id)
    laid_over = _other_than_default(session, branches or [view.only_branch or ""])
    history = read_history(session, view, time_range, laid_over)
    positions = Positions(history.lines, time_range)
    listed = time_range.results_of(series_id, is_excluded=False)
    freezing = time_range.freezing(session)
    chart = any(history.lines) and history_chart(history, positions, units)
    return render(
        request,
        "series.html",
        series=view,
        siblings=series.siblings(session, series_id),
        former=series.former_series(session, series_id),
        span=time_range,
        history=history,
        positions=positions,
        freezing=freezing,
        chart=chart and chart_view.apply(chart, positions, freezing),
        other_branches=other_branches(session, series_id),
        max_branches=_MAX_BRANCHES,
        listed={
            branch: latest_points(session, on_branch(session, listed, branch), _MAX_LISTED)
            for branch in [*laid_over, None]
        },
        excluded=latest_points(session, replace(listed, is_excluded=True), _MAX_LISTED),
        states=queries.states_of(session, {change.alert_id for change in history.changes}),
        point_link=point_link,
        node_styles=node_styles(session),
        max_listed=_MAX_LISTED,
        **template_context(units),
    )


def _other_than_default(session: Session, branches: Sequence[str]) -> list[str]:
    names = dict.fromkeys(map(normal_branch, filter(None, branches)))
    others = [name for name in names if name != project_of(session).default_branch]
    if len(others) > _MAX_BRANCHES:
        raise BadInput.at("branch", f"choose at most {_MAX_BRANCHES} branches; got {len(others)}")
    return others


@router.get("/history")
def overlay_page(
    request: Request,
    session: Database,
    time_range: ChartRange,
    chart_view: WantedView,
    series_ids: SeriesIds = (),
    branch: Branch = "",
    relative: bool = False,
    units: Units = "MB",
) -> Response:
    chosen = _ticked(session, series_ids)
    shared, lines, is_relative = overlay(session, chosen, time_range, branch, relative)
    points = [line.drawn.points for line in lines]
    positions = Positions(points, time_range)
    freezing = time_range.freezing(session)
    chart = any(points) and overlay_chart(lines, positions, units)
    return render(
        request,
        "overlay.html",
        shared=shared,
        lines=lines,
        span=time_range,
        positions=positions,
        is_mixed=len({line.series.metric for line in lines}) > 1,
        figures=describe_values(
            (line.series.statistic or "median", line.series.metric) for line in lines
        ),
        relative=is_relative,
        max_baseline=LATEST_CHARTED,
        freezing=freezing,
        chart=chart and chart_view.apply(chart, positions, freezing),
        **template_context(units),
    )


def _ticked(session: Session, series_ids: Sequence[int]) -> list[int]:
    if problem := problem_with_choice(series_ids):
        raise BadInput.at("series", problem)
    return series.current_ids(session, list(dict.fromkeys(series_ids)))


def _history_csv(
    session: Session, series_ids: Sequence[int], time_range: TimeRange, branches: Sequence[str]
) -> str:
    """The file has every point of these branches, even if the chart was downsampled."""
    _other_than_default(session, branches)  # It refuses too many.

    def points_of(view: SeriesView) -> Iterable[Point]:
        results = time_range.results_of(view.id, counts=True)
        return {
            point.id: point  # A result can be on both a branch and the default one.
            for branch in dict.fromkeys(branches or [view.only_branch or ""])
            for point in reversed(latest_points(session, on_branch(session, results, branch)))
        }.values()

    return to_csv(
        result_row(
            HISTORY_COLUMNS,
            point,
            statistic=view.statistic_of(point),
            unit=view.unit,
            better=view.better,
            commit=point.commit,
            branch=point.branch,
        )
        for view in series.series_views(session, series_ids)
        for point in points_of(view)
    )


@router.get("/series/{series_id}/history.csv")
def history_csv(
    series_id: Id, session: Database, time_range: ChartRange, branches: Branches = ()
) -> Response:
    text = _history_csv(session, series.current_ids(session, [series_id]), time_range, branches)
    return csv_download(f"series-{series_id}", text)


@router.get("/history.csv")
def overlay_csv(
    session: Database, time_range: ChartRange, series_ids: SeriesIds = (), branches: Branches = ()
) -> Response:
    text = _history_csv(session, _ticked(session, series_ids), time_range, branches)
    return csv_download("history", text)
