"""Lists hardware classes, and lets admins name and price them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, quote
from benchyard.core.machine import Hardware
from benchyard.core.text import Label
from benchyard.db.rows import fetch, update_where, view_of
from benchyard.db.tables.fleet import HardwareClass
from benchyard.fleet.nodes import visible_nodes


class HardwareView(BaseModel):
    id: int
    title: str = Field(description="The class's name, or else the detected hardware.")
    name: str | None
    hardware: Hardware
    price: float | None
    split_from_id: int | None
    node_ids: list[str] = Field(description="The nodes of this class that are not retired.")


class HardwareChange(Body):
    """A field that is left out stays as it is. Null clears it."""

    name: Label | None = None
    price: Annotated[float, Field(gt=0, le=1e12)] | None = Field(
        None, description="In any one currency, for comparing speed for the money."
    )


def all_classes(session: Session) -> list[HardwareClass]:
    """Those of all projects. To show classes or look one up, use `results.hardware`."""
    return sorted(session.scalars(sa.select(HardwareClass)), key=lambda each: (each.title, each.id))


def class_views(session: Session, classes: Sequence[HardwareClass]) -> list[HardwareView]:
    members: dict[int, dict[str, None]] = defaultdict(dict)
    for node in visible_nodes(session):
        for device in node.devices if node.duty != "retired" else ():
            members[device.hardware_class.id][node.id] = None
    return [view_of(HardwareView, row, node_ids=list(members[row.id])) for row in classes]


def class_view(session: Session, class_id: int) -> HardwareView:
    return class_views(session, [fetch(session, HardwareClass, class_id)])[0]


def change_class(session: Session, class_id: int, change: HardwareChange) -> HardwareView:
    row = lock_class(session, class_id)
    if "name" in change.model_fields_set:
        if change.name is None and (row.split_from_id or not row.facts):
            raise BadInput.at("name", "is all that tells this class from others, so it needs one")
        set_name(session, row, change.name)
    if "price" in change.model_fields_set:
        row.price = change.price
    return class_view(session, class_id)


def lock_class(session: Session, class_id: int) -> HardwareClass:
    """Returns the class, and makes other changes to classes wait until this transaction ends."""
    in_order = sa.select(HardwareClass.id).order_by(HardwareClass.id)
    session.execute(in_order.with_for_update(key_share=True))
    # SQLite locks only for a write.
    update_where(session, HardwareClass, HardwareClass.id == class_id, price=HardwareClass.price)
    session.expire_all()
    return fetch(session, HardwareClass, class_id)


def set_name(session: Session, row: HardwareClass, name: str | None) -> None:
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
