"""Writes what a delivery says: as data for a JSON webhook, and as text for people."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.notifications.sending.text import Text
from benchyard.alerts.queries import alert_as_confirmed
from benchyard.core.moments import now
from benchyard.core.notifications import EVENT_TITLES
from benchyard.db.rows import fetch
from benchyard.db.scope import project_of
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.notifications import Delivery, Destination
from benchyard.db.tables.projects import Project

_MAX_IN_DATA = 20  # Changes or jobs.
_MAX_IN_TEXT = 5  # Series, jobs or nodes.
_MAX_DIFFERENCES = 8


@dataclass(frozen=True)
class _Message:
    type: str
    path: str
    heading: str
    summary: str | None = None  # It follows the heading in a subject.
    lines: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    is_project_in_path: bool = True  # An id in a path says which project the page is for.


def compose(session: Session, delivery: Delivery) -> str:
    """The body of a delivery. The session is scoped to its project."""
    destination, message = delivery.destination, _message(session, delivery)
    link, heading, data = destination.site + message.path, message.heading, message.data
    if session.scalar(sa.select(sa.func.count(Project.id))) != 1:
        name = project_of(session).name
        heading, data = f"[{name}] {heading}", data | {"project": name}
        link += "" if message.is_project_in_path else f"?{urlencode({'project': name})}"

    links = {"Details": link} | message.links
    links = {label: quote(url, safe="/:?=%[]") for label, url in links.items()}
    if destination.format == "apprise":
        title = f"{heading}: {message.summary}" if message.summary else heading
        return json.dumps(asdict(Text(title, message.lines, links)))
    if destination.format == "slack":
        lines = [message.summary, *message.lines] if message.summary else message.lines
        text = Text(heading, lines, links).for_slack_webhook()
        return json.dumps({"text": text, "unfurl_links": False})
    timestamp = delivery.created_at.isoformat()
    envelope = {"id": delivery.uid, "type": message.type, "timestamp": timestamp, "url": link}
    return json.dumps(envelope | data)


def _message(session: Session, delivery: Delivery) -> _Message:
    if delivery.alert_id:
        return _slowdown(session, delivery.alert_id)
    if delivery.run_id:
        return _failed_jobs(session, fetch(session, Run, delivery.run_id))
    if delivery.node_ids:
        return _offline_nodes(session, delivery.node_ids)
    return _test(delivery.destination)


def _first_few(lines: list[str], count: int) -> list[str]:
    shown = lines[:_MAX_IN_TEXT]
    return [*shown, f"And {count - len(shown)} more."] if count > len(shown) else shown


def _slowdown(session: Session, alert_id: int) -> _Message:
    alert = alert_as_confirmed(session, alert_id)
    largest, step, links = alert.largest, alert.largest.step, {}
    lines = [f"Before and after: {largest.describe_values('MB')}"]
    if alert.control and (found := alert.control.finding) and found.first_slow:
        lines.insert(0, f"{largest.series} on {largest.where}: {step.describe(largest.metric)}")
    if interval := step.describe_interval(largest.metric):
        lines.append(f"95% interval: {interval}")
    differences = [*largest.environment, *largest.other_tags]
    if commits := alert.commits:
        lines.append(f"Commits: {commits.text}")
        links = {"Commits": commits.url} if commits.url else {}
    if differences or not commits:
        listed = "; ".join(map(str, differences[:_MAX_DIFFERENCES]))
        lines.append(f"What differs: {listed or 'nothing that is recorded'}")
    if largest.job_id:
        lines.append(f"Other nodes with the same hardware: {largest.siblings}")
    if alert.control:
        lines.append(f"Cause: {alert.control.text}")
        if alert.control.commit_url:
            links = {"First slow commit": alert.control.commit_url}
    if alert.caution:
        lines.append(alert.caution)
    if alert.state == "recovered":
        lines.append("The slowdown has since ended.")
    data = alert.model_dump(mode="json", exclude={"notes"})
    del data["changes"][_MAX_IN_DATA:]
    regression = "Regression or slow machine" if alert.caution else "Regression confirmed"
    return _Message(
        "alert.confirmed",
        f"/alerts/{alert.id}",
        "Slow node" if alert.kind == "node" else regression,
        summary=alert.title,
        lines=lines,
        links=links,
        data={"alert": data},
    )


def _failed_jobs(session: Session, run: Run) -> _Message:
    counting = sa.select(Job.state, sa.func.count()).filter_by(run_id=run.id).group_by(Job.state)
    counts = dict(session.execute(counting).all())
    failed, unfinished = counts["failed"], sum(counts.get(state, 0) for state in UNFINISHED)
    query = (
        sa.select(Job.id, Job.workload, Node.hostname, Job.error)
        .outerjoin(Node, Node.id == Job.node_id)
        .where(Job.run_id == run.id, Job.state == "failed")
    )
    jobs = session.execute(query.order_by(Job.id).limit(_MAX_IN_DATA)).all()
    causes = [
        f"Job {job.id}, {job.workload}{f' on {job.hostname}' if job.hostname else ''}: {job.error}"
        for job in jobs
    ]
    lines = _first_few(causes, failed)
    if unfinished:
        lines.append(f"Unfinished jobs: {unfinished}. This is the only message about this run.")
    return _Message(
        "job.failed",
        f"/runs/{run.id}",
        "A job failed" if failed == 1 else f"{failed} of {sum(counts.values())} jobs failed",
        summary=f"run {run.id}, {run.name}",
        lines=lines,
        data={
            "run": {"id": run.id, "name": run.name, "counts": counts},
            "jobs": [job._asdict() for job in jobs],
        },
    )


def _offline_nodes(session: Session, node_ids: list[str]) -> _Message:
    """Nodes serve all projects, so this says nothing of their jobs."""
    query = sa.select(Node.id, Node.hostname, Node.seen_at, Node.online_until)
    nodes = session.execute(query.where(Node.id.in_(node_ids)).order_by(Node.hostname)).all()
    lines = [
        f"Node {node.hostname} is back online."
        if node.online_until > now()
        else f"Node {node.hostname} last contacted the server at {node.seen_at:%Y-%m-%d %H:%M} UTC."
        for node in nodes
    ]
    listed = [{"id": n.id, "hostname": n.hostname, "seen_at": n.seen_at.isoformat()} for n in nodes]
    return _Message(
        "node.offline",
        "/nodes",
        "Node offline" if len(nodes) == 1 else f"{len(nodes)} nodes offline",
        summary=nodes[0].hostname if len(nodes) == 1 else None,
        lines=_first_few(lines, len(nodes)),
        data={"nodes": listed},
        is_project_in_path=False,
    )


def _test(destination: Destination) -> _Message:
    events = sorted(EVENT_TITLES[each.event].lower() for each in destination.subscriptions)
    lines = [f"This destination subscribes to: {', '.join(events) or 'nothing'}."]
    return _Message(
        "test", "/alerts", "A test from Benchyard", lines=lines, is_project_in_path=False
    )
