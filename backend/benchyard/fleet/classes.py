"""Finds or creates hardware classes, by probed facts or by name. Titles are unique."""

import secrets
from itertools import count

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.machine import Hardware
from benchyard.db.rows import get_or_create, insert_unless_present, update_where
from benchyard.db.tables.fleet import HardwareClass


def class_titled(session: Session, title: str) -> HardwareClass | None:
    """Finds the class with this title, ignoring letter case."""
    return session.scalar(sa.select(HardwareClass).filter_by(title_key=title.casefold()))


def class_named(session: Session, name: str) -> HardwareClass:
    """Finds the class that has this title now, or creates one that has only the name."""
    key = digest(name.casefold())
    if session.scalar(sa.select(HardwareClass.id).filter_by(key=key)):
        key = unprobed_key()  # A renamed class began under this name.
    unique = {"title_key": name.casefold()}
    return get_or_create(session, HardwareClass, unique, key=key, facts={}, name=name)


def class_of_model(session: Session, model: str) -> HardwareClass:
    """Finds the class of a CPU or GPU model that a tool printed, even if it has been renamed."""
    keys = [digest(model.casefold()), digest({"gpu_model": model})]
    renamed = sa.select(HardwareClass).where(HardwareClass.key.in_(keys)).order_by(HardwareClass.id)
    return class_titled(session, model) or session.scalar(renamed) or class_named(session, model)


def class_of_facts(session: Session, hardware: Hardware) -> HardwareClass:
    """For an imported node: the fleet's class of this hardware, or else one with only a name."""
    probed = sa.select(HardwareClass).filter_by(key=digest(hardware.model_dump(exclude_none=True)))
    return session.scalar(probed) or class_of_model(session, hardware.name)


def unprobed_key() -> str:
    """A random key, for a class that no node should be matched with by its probed facts."""
    return secrets.token_hex(16)


def class_of(session: Session, hardware: Hardware) -> HardwareClass:
    """The class of the nodes or GPUs with these facts. Safe when several join at once."""
    facts = hardware.model_dump(exclude_none=True)
    probed = {"key": digest(facts), "facts": facts}
    query = sa.select(HardwareClass).filter_by(key=probed["key"])
    other_names = (f"{hardware.name} ({number})" for number in count(2))
    name = None
    while not (found := session.scalar(query)):
        title = name or hardware.name
        namesake = class_titled(session, title)
        if namesake is None:
            row = probed | {"name": name, "title_key": title.casefold()}
            insert_unless_present(session, HardwareClass, [row])
        elif name or not _is_same_hardware(namesake, hardware):
            name = next(other_names)
        elif hardware.filled_from(namesake.hardware) != hardware:
            return namesake  # Other nodes' probes found more.
        else:
            unchanged = (HardwareClass.id == namesake.id, HardwareClass.key == namesake.key)
            update_where(session, HardwareClass, *unchanged, **probed)
            session.refresh(namesake)
    return found


def _is_same_hardware(namesake: HardwareClass, hardware: Hardware) -> bool:
    """Whether a class with this hardware's name is that hardware, with fewer or more facts known.

    Results may have been imported under the name before the first such node joined.
    """
    is_probed_name = namesake.name is None
    return not namesake.facts or (is_probed_name and not hardware.contradicts(namesake.hardware))
