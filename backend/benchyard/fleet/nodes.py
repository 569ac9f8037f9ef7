"""Finds nodes, and builds the views of them that the API and the pages show."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, joinedload

from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.machine import Capacity, Gpu, Hardware
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile
from benchyard.db.rows import view_of
from benchyard.db.scope import in_project
from benchyard.db.tables.fleet import Duty, ImportedNode, Node, NodeKind
from benchyard.db.tables.jobs import Job

NodeState = Literal["online", "busy", "offline", "drained", "retired", "imported"]


class DeviceView(BaseModel):
    name: str
    hardware_id: int
    hardware_name: str
    gpu: Gpu | None


class NodeView(BaseModel):
    id: str
    hostname: str
    state: NodeState = Field(description="A drained node is busy until its last job ends.")
    duty: Duty
    kind: NodeKind = Field(description="An imported node is known only from files.")
    labels: list[str]
    job_id: int | None = Field(description="The job that it is running, if that is your project's.")
    hardware_id: int
    hardware_name: str
    hardware: Hardware
    devices: list[DeviceView]
    capacity: Capacity | None = Field(description="Null if a node's export did not give it.")
    backends: dict[str, list[str]]
    runtimes: dict[str, RuntimeProfile]
    version: str
    joined_at: datetime
    seen_at: datetime


_NODES = sa.select(Node).options(joinedload(Node.gpus)).order_by(Node.hostname, Node.id)


def all_nodes(session: Session) -> list[Node]:
    """The fleet, which all projects share, and which takes jobs."""
    return list(session.scalars(_NODES.where(Node.kind != "imported")).unique())


def is_visible(session: Session) -> sa.ColumnElement[bool]:
    """Selects the fleet, and the nodes that the project has imported results of."""
    imported = sa.select(ImportedNode.node_id).where(in_project(session, ImportedNode))
    return (Node.kind != "imported") | Node.id.in_(imported)


def visible_nodes(session: Session) -> list[Node]:
    return list(session.scalars(_NODES.where(is_visible(session))).unique())


def node_called(name: str, nodes: Sequence[Node], field: str) -> Node | None:
    """Find a node by id or host name. A retired or imported one only if no other has its name."""
    found = [node for node in nodes if name in (node.id, node.hostname)]
    found = [node for node in found if node.duty != "retired"] or found
    found = [node for node in found if node.kind != "imported"] or found
    if len(found) > 1:
        ids = ", ".join(node.id for node in found)
        raise BadInput.at(field, f"several nodes are called {quote(name)}; use an id: {ids}")
    return found[0] if found else None


def find_node(name: str, nodes: Sequence[Node], field: str = "node") -> Node:
    if node := node_called(name, nodes, field):
        return node
    raise NotFound(f"There is no node {quote(name)}.")


def runtime_names(session: Session) -> list[str]:
    """The runtimes of the nodes in service, with the default first."""
    declared = session.scalars(sa.select(Node.runtimes).where(Node.duty != "retired"))
    return [DEFAULT_RUNTIME, *sorted(set().union(*declared) - {DEFAULT_RUNTIME})]


def busy_node_ids(session: Session) -> set[str | None]:
    return set(session.scalars(sa.select(Job.node_id).where(Job.state == "running")))


def running_jobs(session: Session) -> dict[str | None, int | None]:
    """Maps the id of each busy node to its job's id, or to None if that is another project's."""
    own_id = sa.case((in_project(session, Job), Job.id))
    return dict(session.execute(sa.select(Job.node_id, own_id).where(Job.state == "running")).all())


def list_nodes(session: Session, with_imported: bool = False) -> list[NodeView]:
    running, nodes = running_jobs(session), (visible_nodes if with_imported else all_nodes)(session)
    return [node_view(node, running) for node in nodes]


def _state(node: Node, is_busy: bool) -> NodeState:
    if node.is_online and is_busy:
        return "busy"
    if node.duty != "active":
        return node.duty
    if node.kind == "imported":
        return "imported"
    return "online" if node.is_online else "offline"


def node_view(node: Node, running: Mapping[str | None, int | None]) -> NodeView:
    devices = [
        DeviceView(
            name=device.name,
            hardware_id=device.hardware_class.id,
            hardware_name=device.hardware_class.title,
            gpu=device.gpu,
        )
        for device in node.devices
    ]
    return view_of(
        NodeView,
        node,
        state=_state(node, node.id in running),
        job_id=running.get(node.id),
        hardware_name=node.hardware_class.title,
        capacity=node.capacity or None,
        devices=devices,
        runtimes=node.runtime_profiles,
    )
