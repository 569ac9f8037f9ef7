"""Hardware classes: named, priced, split and merged by admins."""

from collections import defaultdict
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Conflict, quote
from benchyard.core.machine import Hardware
from benchyard.core.text import Label
from benchyard.database import fetch, update_where
from benchyard.nodes.classes import unprobed_key
from benchyard.nodes.moving import move_devices, nodes_with_history_in
from benchyard.nodes.tables import HardwareClass
from benchyard.nodes.views import all_nodes, find_node
from benchyard.results.tables import Series
from benchyard.runs.tables import Job
from benchyard.schedules.tables import Schedule
from benchyard.web.bodies import Body


class HardwareView(BaseModel):
    id: int
    title: str = Field(description="Its name, or else what the probes found.")
    name: str | None
    hardware: Hardware
    price: float | None
    split_from_id: int | None
    node_ids: list[str] = Field(description="Those that have it now, and are not retired.")


class HardwareChange(Body):
    """What is left out stays; null clears."""

    name: Label | None = None
    price: Annotated[float, Field(gt=0, le=1e12)] | None = Field(
        None, description="In any one currency, for comparing speed for the money."
    )


class Split(Body):
    name: Label
    nodes: list[Label] = Field(min_length=1, max_length=1000, description="Ids or host names.")


def all_classes(session: Session) -> list[HardwareClass]:
    return sorted(session.scalars(sa.select(HardwareClass)), key=lambda each: (each.title, each.id))


def list_classes(session: Session) -> list[HardwareView]:
    members: dict[int, dict[str, None]] = defaultdict(dict)
    for node in all_nodes(session):
        for device in node.devices if node.duty != "retired" else ():
            members[device.hardware_class.id][node.id] = None
    return [
        HardwareView(
            **{
                name: getattr(row, name) for name in HardwareView.model_fields.keys() - {"node_ids"}
            },
            node_ids=list(members[row.id]),
        )
        for row in all_classes(session)
    ]


def class_view(session: Session, class_id: int) -> HardwareView:
    fetch(session, HardwareClass, class_id)
    return next(view for view in list_classes(session) if view.id == class_id)


def change_class(session: Session, class_id: int, change: HardwareChange) -> HardwareView:
    row = _lock(session, class_id)
    if "name" in change.model_fields_set:
        if change.name is None and (row.split_from_id or not row.facts):
            raise BadInput.at("name", "is all that tells this class from others, so it needs one")
        _set_name(session, row, change.name)
    if "price" in change.model_fields_set:
        row.price = change.price
    session.commit()
    return class_view(session, class_id)


def split_class(session: Session, class_id: int, split: Split) -> HardwareView:
    """For nodes that differ in what no probe sees, such as their memory or cooling."""
    whole = _lock(session, class_id)
    part = HardwareClass(key=unprobed_key(), facts=whole.facts, split_from_id=whole.id)
    _set_name(session, part, split.name)
    fleet = all_nodes(session)
    nodes = [find_node(name, fleet, "nodes") for name in split.nodes]
    for node in nodes:
        if all(device.hardware_class is not whole for device in node.devices):
            raise BadInput.at("nodes", f"{node.hostname} is not of the class {whole.title}")
    move_devices(session, [node.id for node in nodes], whole.id, part.id)
    session.commit()
    return class_view(session, part.id)


def merge_class(session: Session, class_id: int) -> HardwareView:
    """Undo a split. A class that has imported results stays, with only those."""
    part = _lock(session, class_id)
    if part.split_from_id is None:
        raise Conflict(f"{part.title} was not split from another class.")
    whole_id = part.split_from_id
    if session.scalar(sa.select(Schedule.id).where(Schedule.target.endswith(f"class:{part.id}"))):
        raise Conflict(f"A schedule runs on {part.title}; delete that first.")
    move_devices(session, nodes_with_history_in(session, part.id), part.id, whole_id)
    update_where(session, Job, Job.target == f"class:{part.id}", target=f"class:{whole_id}")
    update_where(
        session, HardwareClass, HardwareClass.split_from_id == part.id, split_from_id=whole_id
    )
    try:
        if not session.scalar(sa.select(sa.exists().where(Series.hardware_id == part.id))):
            session.delete(part)
        session.commit()
    except sa.exc.IntegrityError:
        session.rollback()
        raise Conflict("Results were imported into this class just now. Merge it again.") from None
    return class_view(session, whole_id)


def _lock(session: Session, class_id: int) -> HardwareClass:
    """Other admins' changes to classes wait until the transaction ends."""
    in_order = sa.select(HardwareClass.id).order_by(HardwareClass.id)
    session.execute(in_order.with_for_update(key_share=True))
    # SQLite locks only for a write.
    update_where(session, HardwareClass, HardwareClass.id == class_id, price=HardwareClass.price)
    session.expire_all()
    return fetch(session, HardwareClass, class_id)


def _set_name(session: Session, row: HardwareClass, name: str | None) -> None:
    title = name or row.hardware.name
    if title.isdigit():
        raise BadInput.at("name", "must not be a plain number, which stands for a class's id")
    row.name, row.title_key = name, title.casefold()
    session.add(row)
    try:
        session.flush()
    except sa.exc.IntegrityError:
        session.rollback()
        raise BadInput.at("name", f"another class is already called {quote(title)}") from None
