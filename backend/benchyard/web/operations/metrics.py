"""Prometheus metrics. Those of the fleet come from the database, and so agree on all servers."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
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

    def exposition(self, session: Session, is_failing: Mapping[str, bool]) -> bytes:
        fleet = _FleetCollector(session, is_failing)
        return generate_latest(self._registry) + generate_latest(fleet)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"benchyard_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


@dataclass
class _FleetCollector:
    session: Session
    is_failing: Mapping[str, bool]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        session = self.session
        by_state = sa.select(Job.state, sa.func.count()).group_by(Job.state)
        jobs = dict(session.execute(by_state).all())
        yield _gauge("jobs", "Jobs.", "state", {s: jobs.get(s, 0) for s in get_args(State)})
        nodes = Counter(node.state for node in list_nodes(session))
        yield _gauge("nodes", "Nodes.", "state", {s: nodes[s] for s in get_args(NodeState)})
        due = sa.func.min(sa.func.coalesce(Job.not_before, Run.created_at))
        oldest = session.scalar(sa.select(due).join_from(Job, Run).where(Job.state == "queued"))
        yield GaugeMetricFamily(
            "benchyard_longest_wait_seconds",
            "How long the oldest queued job has been due.",
            max(0, (now() - oldest).total_seconds()) if oldest else 0,
        )
        yield GaugeMetricFamily(
            "benchyard_schedules_behind",
            "Schedules whose last firing left jobs out.",
            session.scalar(sa.select(sa.func.count(Schedule.note))) or 0,
        )
        meaning = "1 while a periodic task of this server fails."
        yield _gauge("chore_failing", meaning, "chore", self.is_failing)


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
