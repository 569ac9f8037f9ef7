"""Decides which hardware classes a project may see.

The fleet's classes are shared. A class that only imported results are in, whose name may be a
secret, shows only in the projects that have such results.
"""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.db.scope import in_project
from benchyard.db.tables.fleet import HardwareClass, Node, NodeGpu
from benchyard.db.tables.results import Series
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import is_visible


def visible_classes(session: Session) -> list[HardwareClass]:
    """Use this for every list, choice, lookup and message. They are sorted by title."""
    classes = all_classes(session)
    # Only a node's probes give a class facts. A split copies them, and may outlive its nodes.
    visible = {each.id for each in classes if each.facts and not each.split_from_id}
    if others := {each.id for each in classes} - visible:
        own = sa.select(Series.hardware_id).where(
            in_project(session, Series), Series.hardware_id.in_(others)
        )
        cpus = sa.select(Node.hardware_id).where(is_visible(session))
        gpus = sa.select(NodeGpu.hardware_id).join(Node).where(is_visible(session))
        in_use = sa.union(own, cpus, gpus)
        visible.update(session.scalars(in_use))
    return [each for each in classes if each.id in visible]


def visible_class(session: Session, class_id: int) -> HardwareClass:
    if found := next((each for each in visible_classes(session) if each.id == class_id), None):
        return found
    raise NotFound(f"There is no hardware class {class_id}.")


def visible_class_titled(session: Session, title: str) -> HardwareClass | None:
    """Finds the class with this title, ignoring letter case."""
    return next((c for c in visible_classes(session) if c.title_key == title.casefold()), None)


def class_id_called(session: Session, name_or_id: str) -> int:
    """For a filter called `hardware`, which takes a class's name or its id."""
    if found := visible_class_titled(session, name_or_id):
        return found.id
    if name_or_id in (str(each.id) for each in visible_classes(session)):
        return int(name_or_id)
    problem = f"no hardware class is called {quote(name_or_id)}; `benchyard hardware` lists them"
    raise BadInput.at("hardware", problem)
