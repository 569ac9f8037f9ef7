"""Which nodes can run which jobs: in Python to explain a refusal, in SQL to pick from the queue."""

from collections.abc import Sequence

import sqlalchemy as sa

from benchyard.core.cases import Case
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, Problem, quote
from benchyard.core.machine import Capacity
from benchyard.nodes.tables import Node
from benchyard.runs.tables import Job

ANY_NODE, EVERY_NODE = "any", "all"


def _backends(node: Node, workload: str) -> list[str]:
    """What a job may ask of this node. A newer worker may offer what this server does not know."""
    shared = [
        name for name in WORKLOADS[workload].backends if name in node.backends.get(workload, [])
    ]
    return ["auto", *shared] if shared else []


def queued_jobs_for(node: Node) -> sa.ColumnElement[bool]:
    offered = [
        sa.and_(Job.workload == workload, Job.backend.in_(_backends(node, workload)))
        for workload in WORKLOADS
    ]
    return sa.and_(
        Job.state == "queued",
        sa.or_(Job.target_node_id.is_(None), Job.target_node_id == node.id),
        Job.memory_needed <= node.capacity["memory_bytes"],
        Job.threads_needed <= node.capacity["threads"],
        sa.or_(*offered),
    )


def misfit(case: Case, node: Node, label: str = "node") -> Problem | None:
    holder = f"{label} {node.hostname}"
    if case.backend not in _backends(node, case.workload.name):
        return Problem("backend", f"{holder} cannot run {case.workload.name} on {case.backend}")
    return case.misfit(Capacity.model_validate(node.capacity), holder)


def fleet_misfit(case: Case, nodes: Sequence[Node]) -> Problem | None:
    """Why none of these nodes can run the case; None if one can, or if there are none yet."""
    if not nodes or not all(misfit(case, node) for node in nodes):
        return None
    able = [node for node in nodes if case.backend in _backends(node, case.workload.name)] or nodes
    roomy = [node for node in able if node.capacity["memory_bytes"] >= case.memory_needed]
    lacking = "threads" if roomy else "memory_bytes"
    closest = max(roomy or able, key=lambda node: node.capacity[lacking])
    return misfit(case, closest, "node" if len(nodes) == 1 else "the best-suited node")


def targets(case: Case, on: str, nodes: Sequence[Node]) -> Sequence[str | None]:
    """The node that each of the case's jobs is bound to; None leaves the choice open."""
    if on not in (ANY_NODE, EVERY_NODE):
        nodes = [_named(on, nodes)]
    if problem := fleet_misfit(case, nodes):
        raise BadInput([problem])
    if on == ANY_NODE:
        return [None]
    if not nodes:
        raise BadInput.at("on", "no node has joined yet")
    return [node.id for node in nodes if not misfit(case, node)]


def _named(name: str, nodes: Sequence[Node]) -> Node:
    found = [node for node in nodes if name in (node.id, node.hostname)]
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(node.id for node in found)
        raise BadInput.at("on", f"several nodes are called {quote(name)}; use an id: {ids}")
    allowed = f"{ANY_NODE!r}, {EVERY_NODE!r}, or a node's id or host name (see `benchyard nodes`)"
    raise BadInput.at("on", f"must be {allowed}; got {quote(name)}")


def why_waiting(job: Job, nodes: Sequence[Node]) -> str:
    nodes = [node for node in nodes if job.target_node_id in (None, node.id)]
    case = job.case
    if any(node.is_online and not misfit(case, node) for node in nodes):
        return "Waiting for its turn."
    if problem := fleet_misfit(case, nodes):
        return f"No node can run it: {problem.message}."
    return "Every node that can run it is offline." if nodes else "No node has joined yet."
