"""Splits a hardware class, and merges it again. Its nodes take their jobs and results along."""

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.text import Label
from benchyard.db.rows import update_where
from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.schedules import Schedule
from benchyard.fleet.classes import unprobed_key
from benchyard.fleet.hardware import HardwareView, class_view, lock_class, set_name
from benchyard.fleet.nodes import find_node, visible_nodes
from benchyard.jobs.node_moves import move_devices, nodes_with_history_in
from benchyard.results.series import class_has_series


class Split(Body):
    name: Label
    nodes: list[Label] = Field(
        min_length=1, max_length=1000, description="The ids or host names of the nodes to move."
    )


def split_class(session: Session, class_id: int, split: Split) -> HardwareView:
    """Give nodes their own class, when they differ in what is not detected, such as cooling."""
    parent = lock_class(session, class_id)
    part = HardwareClass(key=unprobed_key(), facts=parent.facts, split_from_id=parent.id)
    set_name(session, part, split.name)
    fleet = visible_nodes(session)
    nodes = [find_node(name, fleet, "nodes") for name in split.nodes]
    for node in nodes:
        if all(device.hardware_class is not parent for device in node.devices):
            raise BadInput.at("nodes", f"{node.hostname} is not of the class {parent.title}")
    move_devices(session, [node.id for node in nodes], parent.id, part.id)
    return class_view(session, part.id)


def merge_class(session: Session, class_id: int) -> HardwareView:
    """Undo a split. If results were imported into the class, it remains, with only those."""
    part = lock_class(session, class_id)
    if part.split_from_id is None:
        raise Conflict(f"{part.title} was not split from another class.")
    parent_id = part.split_from_id
    using = sa.select(Schedule.id).where(Schedule.target.endswith(f"class:{part.id}"))
    if schedule_id := session.scalar(using):  # It may be of any project.
        raise Conflict(f"Schedule {schedule_id} runs on {part.title}; delete that schedule first.")
    move_devices(session, nodes_with_history_in(session, part.id), part.id, parent_id)
    update_where(session, Job, Job.target == f"class:{part.id}", target=f"class:{parent_id}")
    is_split_from_part = HardwareClass.split_from_id == part.id
    update_where(session, HardwareClass, is_split_from_part, split_from_id=parent_id)
    try:
        if not class_has_series(session, part.id):
            session.delete(part)
        session.flush()
    except sa.exc.IntegrityError:
        raise Conflict("Results were imported into this class just now. Merge it again.") from None
    return class_view(session, parent_id)
