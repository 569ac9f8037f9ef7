"""Reads dashboards, and follows their charts' series through joins and removals."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.dashboards.addresses import PAGE_NAMES, ChartAddress, parse_address
from benchyard.dashboards.schemas import ChartView, DashboardSummary, DashboardView
from benchyard.db.rows import fetch, view_of
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.dashboards import Dashboard, SavedChart
from benchyard.results.joins import current_series_ids
from benchyard.results.monitoring import SERIES, series_infos


@dataclass(frozen=True)
class _SeriesStates:
    current_ids: Mapping[int, int]  # By saved id. A series that was removed is missing.
    new_titles: Mapping[int, str]  # By current id, for the series that others were joined to.
    archived_ids: Collection[int]

    def notes(self, address: ChartAddress) -> Iterator[str]:
        for saved_id in address.series_ids:
            if (current_id := self.current_ids.get(saved_id)) is None:
                yield f"Series {saved_id} no longer exists, because its results were removed."
                continue
            if current_id != saved_id:
                title = self.new_titles[current_id]
                yield f"Series {saved_id} was renamed to {title}, and the chart follows it."
            if current_id in self.archived_ids:
                yield f"Series {current_id} is archived."


def _series_states(session: Session, saved_ids: set[int]) -> _SeriesStates:
    if not saved_ids:
        return _SeriesStates({}, {}, ())
    successors = current_series_ids(session, saved_ids)
    query = sa.select(SERIES.c.id, SERIES.c.is_archived).where(
        SERIES.c.id.in_(saved_ids | set(successors.values())),
        SERIES.c.project_id == project_id_of(session),
    )
    rows = session.execute(query).all()
    renamed = series_infos(session, set(successors.values())) if successors else {}
    return _SeriesStates(
        {row.id: successors.get(row.id, row.id) for row in rows},
        {series_id: info.title for series_id, info in renamed.items()},
        {row.id for row in rows if row.is_archived},
    )


def _chart_view(chart: SavedChart, address: ChartAddress, states: _SeriesStates) -> ChartView:
    current = address.with_series(states.current_ids)
    return view_of(
        ChartView,
        chart,
        page=PAGE_NAMES[address.page],
        current_address=current and str(current),
        series_ids=current.series_ids if current else [],
        notes=list(filter(None, [*states.notes(address), address.zoom_note])),
    )


def list_dashboards(session: Session) -> list[DashboardSummary]:
    """All dashboards of the project, in the order of their names."""
    count = sa.select(sa.func.count()).where(SavedChart.dashboard_id == Dashboard.id)
    query = sa.select(Dashboard, count.scalar_subquery()).where(in_project(session, Dashboard))
    views = [view_of(DashboardSummary, row, chart_count=n) for row, n in session.execute(query)]
    return sorted(views, key=lambda view: view.name.casefold())


def dashboard_view(session: Session, dashboard_id: int) -> DashboardView:
    dashboard = fetch(session, Dashboard, dashboard_id)
    addresses = [parse_address(chart.address) for chart in dashboard.charts]
    states = _series_states(session, {each for a in addresses for each in a.series_ids})
    charts = [_chart_view(c, a, states) for c, a in zip(dashboard.charts, addresses, strict=True)]
    return view_of(DashboardView, dashboard, charts=charts, chart_count=len(charts))
