"""Times the pages about runs, nodes and histories: `python -m benchmarks.pages`.

It takes the options and the made-up fleet of `benchmarks.dashboards`, and adds long histories.
"""

import random
from dataclasses import replace
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchmarks import dashboards
from benchyard.core.moments import now
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.dashboards.schemas import ChartRequest, DashboardRequest
from benchyard.dashboards.service import create_dashboard
from benchyard.db.engine import session_factory
from benchyard.db.scope import set_scope
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import StoredResult
from benchyard.results.loading import read_results
from benchyard.results.writing.ingest import FromJob, ingest

_LENGTHS = {1: 1000, 2: 1000, 3: 1000, 4: 1000, 5: 10_000}  # By series.


def _add_history(session: Session, series_id: int, length: int, end: datetime) -> None:
    """Repeats the series' first job and its result, once an hour. It slows down halfway."""
    first = session.scalars(sa.select(StoredResult).filter_by(series_id=series_id).limit(1)).one()
    [(_, model)] = read_results(session, [first.id])
    job = session.get_one(Job, first.job_id)
    columns = {name: getattr(job, name) for name in Job.__table__.c.keys() if name != "id"}  # noqa: SIM118
    jobs = [Job(**columns) for _ in range(length)]
    session.add_all(jobs)
    chance, reports = random.Random(series_id), []
    for age, each in enumerate(jobs):
        value, moment = model.value * chance.gauss(1, 0.01), end - timedelta(hours=age)
        value *= 1.25 if age > length / 2 else 1
        result = replace(model, value=value, measured_at=moment, origin=None)
        reports.append(FromJob(each, [result], model.environment))
    ingest(session, reports)


def load(engine: sa.Engine, runs: int) -> list[tuple[str, float | None]]:
    dashboards.load(engine, runs)
    with session_factory(engine).begin() as session:
        set_scope(session, DEFAULT_PROJECT_ID)
        for series_id, length in _LENGTHS.items():
            _add_history(session, series_id, length, now() - timedelta(days=runs))
        node = session.scalar(sa.select(sa.func.min(Node.id)))
        overlay = "/history?series=1&series=2&series=3&series=4"
        charts = [
            ChartRequest(address=each) for each in ("/series/1", overlay, "/compare", "/scaling")
        ]
        create_dashboard(session, DashboardRequest(name="Nightly", charts=charts), "benchmark")
    paths = ["/", "/runs", f"/runs/{runs}", "/jobs/25", "/nodes", f"/nodes/{node}", "/hardware/1"]
    paths += ["/series", "/series?search=triad+cedar", "/series/1", "/series/5", overlay]
    paths += ["/alerts", "/alerts/1", "/dashboards", "/dashboards/1", "/submit", "/schedules"]
    paths += ["/suites", "/imports", "/exports", "/pairs", "/repos", "/acceptance", "/reference"]
    return [(path, 100) for path in (*paths, "/reference/types")]


if __name__ == "__main__":
    dashboards.main(load)
