"""Prometheus metrics. Those of the fleet come from the database, and so agree on all servers."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy.orm import Session
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.core.moments import now
from benchyard.db.tables.jobs import Job, Run, State
from benchyard.db.tables.schedules import Schedule
from benchyard.fleet.nodes import NodeState, list_nodes

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "benchyard_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
            registry=self._registry,
        )

    def of_server(self, is_failing: Mapping[str, bool]) -> bytes:
        """These count the work of all projects together."""
        meaning = "1 while a periodic task of this server fails."
        tasks = _Gauges([_gauge("chore_failing", meaning, "chore", is_failing)])
        return generate_latest(self._registry) + generate_latest(tasks)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"benchyard_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


@dataclass
class _Gauges:
    gauges: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.gauges


def metrics_of_projects(session: Session, project_ids: Collection[int]) -> bytes:
    """The nodes, and these projects' jobs and schedules."""
    is_theirs, states = Job.project_id.in_(project_ids), get_args(State)
    by_state = sa.select(Job.state, sa.func.count()).where(Job.state.in_(states), is_theirs)
    jobs = dict(session.execute(by_state.group_by(Job.state)).all())
    nodes = Counter(node.state for node in list_nodes(session))
    due = sa.select(sa.func.min(sa.func.coalesce(Job.not_before, Run.created_at)))
    oldest = session.scalar(due.join_from(Job, Run).where(Job.state == "queued", is_theirs))
    behind = sa.select(sa.func.count(Schedule.note)).where(Schedule.project_id.in_(project_ids))
    gauges = [
        _gauge("jobs", "Jobs.", "state", {state: jobs.get(state, 0) for state in states}),
        _gauge("nodes", "Nodes.", "state", {state: nodes[state] for state in get_args(NodeState)}),
        GaugeMetricFamily(
            "benchyard_longest_wait_seconds",
            "How long the oldest queued job has been due.",
            max(0, (now() - oldest).total_seconds()) if oldest else 0,
        ),
        GaugeMetricFamily(
            "benchyard_schedules_behind",
            "Schedules whose last firing left jobs out.",
            session.scalar(behind) or 0,
        ),
    ]
    return generate_latest(_Gauges(gauges))


class TimeRequests:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            # Labels come from closed sets: a caller must not be able to add series.
            route = getattr(scope.get("route"), "name", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            seconds = time.perf_counter() - started
            self._metrics.requests.labels(method, route, status).observe(seconds)
