"""Finds nodes, and builds the views of them that the API and the pages show."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, joinedload

from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.machine import SHORT_NODE_ID_LENGTH, Capacity, Gpu, Hardware
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile
from benchyard.db.rows import view_of
from benchyard.db.scope import in_project
from benchyard.db.tables.fleet import Duty, ImportedNode, Node, NodeKind
from benchyard.db.tables.jobs import Job

NodeState = Literal["online", "busy", "offline", "drained", "retired", "imported"]
_HOST_AND_ID = re.compile(r"(.+) \((\w+)\)")  # As in "box (1a2b3c)".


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
    """Finds a node by its id, its host name or the start of its id.

    A retired or imported node is found by its host name only if no other node has that name.
    """
    found = [node for node in nodes if name in (node.id, node.hostname)]
    found = [node for node in found if node.duty != "retired"] or found
    found = [node for node in found if node.kind != "imported"] or found
    problem = f"several nodes are called {quote(name)}"
    if not found:
        found, problem = _with_short_id(name, nodes), f"several nodes' ids match {quote(name)}"
    if len(found) > 1:
        ids = ", ".join(node.id for node in found)
        raise BadInput.at(field, f"{problem}; use an id: {ids}")
    return found[0] if found else None


def _with_short_id(name: str, nodes: Sequence[Node]) -> list[Node]:
    if label := _HOST_AND_ID.fullmatch(name):
        nodes, name = [node for node in nodes if node.hostname == label[1]], label[2]
    is_long_enough = len(name) >= SHORT_NODE_ID_LENGTH
    return [node for node in nodes if is_long_enough and node.id.startswith(name)]


def find_node(name: str, nodes: Sequence[Node], field: str = "node") -> Node:
    if node := node_called(name, nodes, field):
        return node
    raise NotFound(f"There is no node {quote(name)}. `benchyard nodes` lists them.")


def full_node_id(session: Session, name: str) -> str:
    """For a list's filter. An unknown name is returned as it is, and so matches nothing."""
    node = node_called(name, visible_nodes(session), "node_id") if name else None
    return node.id if node else name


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
