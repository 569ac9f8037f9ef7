"""Nodes join, register, and are listed."""

from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.access import tokens
from benchyard.core.cases import digest
from benchyard.core.errors import Conflict
from benchyard.core.machine import Capacity, Hardware
from benchyard.core.protocol import PROTOCOL, Joined, JoinRequest, NodeProfile, node_id_of
from benchyard.database import fetch, get_or_create, now, update_where
from benchyard.nodes.tables import HardwareClass, Node
from benchyard.results.tables import Series
from benchyard.runs.tables import Job


class NodeView(BaseModel):
    id: str
    hostname: str
    state: Literal["online", "busy", "offline"]
    hardware_name: str
    hardware: Hardware
    capacity: Capacity
    backends: dict[str, list[str]]
    version: str
    seen_at: datetime


def join(session: Session, request: JoinRequest, holder: str | None) -> Joined:
    """Add the node, or find it again by its key, and give it a new token of its own.

    `holder` is None when the server enrols its own machine, which no other worker can be holding.
    """
    profile = request.profile
    _check_protocol(profile)
    hardware_id = _hardware_class(session, profile.hardware).id
    unique = {"id": node_id_of(request.key)}
    node = get_or_create(session, Node, unique, hardware_id=hardware_id, **_columns(profile))
    if holder is None:
        node.online_until = now()
    else:
        _take_hold(session, node, holder, timedelta(0))
    _update_profile(session, node, profile)
    return Joined(node_id=node.id, token=tokens.issue_for_node(session, node.id, node.hostname))


def register(
    session: Session, node_id: str, holder: str, profile: NodeProfile, lease_seconds: float
) -> None:
    """At a worker's start, and again as its heartbeat."""
    _check_protocol(profile)
    node = fetch(session, Node, node_id)
    _take_hold(session, node, holder, timedelta(seconds=lease_seconds))
    _update_profile(session, node, profile)
    session.commit()


def sign_off(session: Session, node_id: str, holder: str) -> None:
    update_where(session, Node, Node.id == node_id, Node.holder == holder, online_until=now())
    session.commit()


def held_node(session: Session, node_id: str, holder: str) -> Node:
    node = fetch(session, Node, node_id)
    if node.holder != holder:
        raise _second_holder(node)
    return node


def _check_protocol(profile: NodeProfile) -> None:
    if profile.protocol != PROTOCOL:
        raise Conflict(
            f"This worker (Benchyard {profile.version}) speaks protocol {profile.protocol} and the "
            f"server speaks {PROTOCOL}. Install the server's version on the node."
        )


def _second_holder(node: Node) -> Conflict:
    return Conflict(
        f"Node {node.id} is held by a live worker on {node.hostname}. If this node's folder is a "
        "copy or is shared, set BENCHYARD_NODE_DIR to an empty folder of this machine's own."
    )


def _take_hold(session: Session, node: Node, holder: str, lease: timedelta) -> None:
    is_free = sa.or_(Node.holder == holder, Node.online_until <= now())
    values = {"holder": holder, "seen_at": now(), "online_until": now() + lease}
    if not update_where(session, Node, Node.id == node.id, is_free, **values):
        raise _second_holder(node)


def _columns(profile: NodeProfile) -> dict[str, Any]:
    return profile.model_dump(include={"hostname", "version", "capacity", "backends"})


def _hardware_class(session: Session, hardware: Hardware) -> HardwareClass:
    facts = hardware.model_dump(exclude_none=True)
    return get_or_create(session, HardwareClass, {"key": digest(facts)}, facts=facts)


def _update_profile(session: Session, node: Node, profile: NodeProfile) -> None:
    capacity = profile.capacity.filled_from(Capacity.model_validate(node.capacity))
    for column, value in (_columns(profile) | {"capacity": capacity.model_dump()}).items():
        setattr(node, column, value)
    known = node.hardware_class.hardware
    hardware = profile.hardware.filled_from(known)
    if hardware == known:
        return
    new_class = _hardware_class(session, hardware)
    if not hardware.contradicts(known):
        # A probe that works at last is no change of hardware: the history carries on.
        for table in (Series, Job):
            former = (table.node_id == node.id, table.hardware_id == node.hardware_id)
            update_where(session, table, *former, hardware_id=new_class.id)
    node.hardware_class = new_class


def all_nodes(session: Session) -> list[Node]:
    return list(session.scalars(sa.select(Node).order_by(Node.hostname, Node.id)))


def busy_node_ids(session: Session) -> set[str | None]:
    return set(session.scalars(sa.select(Job.node_id).where(Job.state == "running")))


def list_nodes(session: Session) -> list[NodeView]:
    busy = busy_node_ids(session)
    return [
        NodeView(
            id=node.id,
            hostname=node.hostname,
            state="offline" if not node.is_online else "busy" if node.id in busy else "online",
            hardware_name=node.hardware_class.hardware.name,
            hardware=node.hardware_class.hardware,
            capacity=Capacity.model_validate(node.capacity),
            backends=node.backends,
            version=node.version,
            seen_at=node.seen_at,
        )
        for node in all_nodes(session)
    ]
