"""Nodes join the fleet, send heartbeats and sign off.

Only one worker process may act as a node at a time. `holder` is the id of such a process.
"""

import logging
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts import tokens
from benchyard.core.errors import Locked
from benchyard.core.machine import Capacity, Gpu, Hardware
from benchyard.core.moments import now
from benchyard.core.protocol import Joined, JoinRequest, NodeProfile, node_id_of
from benchyard.core.repo_urls import url_key
from benchyard.db.rows import fetch, get_or_create, update_where
from benchyard.db.tables.fleet import HardwareClass, Node, NodeGpu
from benchyard.fleet.classes import class_of
from benchyard.jobs.node_moves import move_devices
from benchyard.results.series import classes_of_node

log = logging.getLogger(__name__)


def join(session: Session, request: JoinRequest, holder: str | None) -> Joined:
    """Add the node, or find it again by its key, and give it a new token of its own.

    `holder` is None when the server enrols its own machine, which no other worker can be holding.
    """
    profile, node_id = request.profile, node_id_of(request.key)
    node = session.get(Node, node_id) or get_or_create(
        session,
        Node,
        {"id": node_id},
        hardware_id=class_of(session, profile.hardware).id,
        labels=sorted(set(request.labels)),
        **_profile_columns(profile),
    )
    if node.kind == "imported":  # It keeps its history, and its labels unless it brings some.
        node.labels = sorted(set(request.labels)) or node.labels
    if holder is None:
        node.online_until = now()
    else:
        _acquire_node(session, node, holder, timedelta(0))
    _update_profile(session, node, profile)
    log.info("node %s (%s) joined", node.id, node.hostname)
    return Joined(node_id=node.id, token=tokens.issue_for_node(session, node.id, node.hostname))


def register(
    session: Session, node_id: str, holder: str, profile: NodeProfile, lease_seconds: float
) -> Node:
    """A worker calls this when it starts, and then regularly as its heartbeat."""
    node = fetch(session, Node, node_id)
    _acquire_node(session, node, holder, timedelta(seconds=lease_seconds))
    _update_profile(session, node, profile)
    return node


def sign_off(session: Session, node_id: str, holder: str) -> None:
    update_where(session, Node, Node.id == node_id, Node.holder == holder, online_until=now())


def held_node(session: Session, node_id: str, holder: str) -> Node:
    node = fetch(session, Node, node_id)
    if node.holder != holder:
        raise _held_by_another_worker(node)
    return node


def _held_by_another_worker(node: Node) -> Locked:
    return Locked(
        f"Node {node.id} is held by a worker on {node.hostname}, last heard at "
        f"{node.seen_at:%H:%M:%S} UTC. If that is another machine, this node's folder is a "
        "copy or is shared: set BENCHYARD_NODE_DIR to an empty folder of this machine's own."
    )


def _acquire_node(session: Session, node: Node, holder: str, lease: timedelta) -> None:
    is_free = sa.or_(Node.holder == holder, Node.online_until <= now())
    values = {"holder": holder, "seen_at": now(), "online_until": now() + lease}
    if not update_where(session, Node, Node.id == node.id, is_free, **values):
        raise _held_by_another_worker(node)


def _profile_columns(profile: NodeProfile) -> dict[str, Any]:
    columns = {"hostname", "version", "capacity", "backends", "packages", "runtimes"}
    allowed = sorted(set(map(url_key, profile.allowed_repos)))
    derived = {"allowed_repos": allowed, "kind": "batch" if profile.is_batch else "daemon"}
    return profile.model_dump(include={*columns, "repo_refusal"}) | derived


def _update_profile(session: Session, node: Node, profile: NodeProfile) -> None:
    if node.kind == "imported":
        _forget_imported_facts(session, node, profile)
    capacity = profile.capacity.filled_from(Capacity.model_validate(node.capacity))
    for column, value in (_profile_columns(profile) | {"capacity": capacity.model_dump()}).items():
        setattr(node, column, value)
    _update_cpu(session, node, profile.hardware)
    if profile.gpus is not None:
        present = [_update_gpu(session, node, gpu) for gpu in profile.gpus]
        for row in node.gpus:
            row.is_present = row in present


def _forget_imported_facts(session: Session, node: Node, profile: NodeProfile) -> None:
    """From now on all projects see the node, so only what it reports itself may describe it."""
    node.hardware_class = class_of(session, profile.hardware)
    node.capacity, node.imported_hardware = profile.capacity.model_dump(), None
    session.execute(sa.delete(NodeGpu).filter_by(node_id=node.id))
    session.expire(node, ["gpus"])


def _update_cpu(session: Session, node: Node, probed: Hardware) -> None:
    known = node.hardware_class.hardware
    hardware = probed.filled_from(known)
    if hardware == known:
        return
    if hardware.contradicts(known):
        node.hardware_class = _class_for(session, node, hardware)
    elif not node.hardware_class.split_from_id:
        # The hardware is the same and more of it was detected, so the history moves along.
        new_id = class_of(session, hardware).id
        if new_id != node.hardware_id:
            move_devices(session, [node.id], node.hardware_id, new_id)


def _class_for(session: Session, node: Node, hardware: Hardware) -> HardwareClass:
    """If the node had this hardware before, in a split class, it returns to that class."""
    has_history = HardwareClass.id.in_(classes_of_node(node.id))
    split = sa.select(HardwareClass).where(HardwareClass.split_from_id.is_not(None), has_history)
    for earlier in session.scalars(split).all():
        if earlier.hardware.filled_from(hardware) == hardware:
            return earlier
    return class_of(session, hardware)


def _update_gpu(session: Session, node: Node, gpu: Gpu) -> NodeGpu:
    row = next((row for row in node.gpus if row.name == gpu.name), None)
    if row and row.facts["model"] == gpu.model:
        row.facts = gpu.filled_from(Gpu(**row.facts)).model_dump()
        return row
    hardware_class = _class_for(session, node, Hardware(gpu_model=gpu.model))
    if row is None:
        node.gpus.append(row := NodeGpu(name=gpu.name))
    row.hardware_class, row.facts = hardware_class, gpu.model_dump()
    return row
