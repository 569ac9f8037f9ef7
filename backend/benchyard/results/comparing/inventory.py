"""The nodes, and the hardware classes that the project may see, loaded once for a request."""

import json
import re
from collections import Counter
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload, lazyload, load_only

from benchyard.core.errors import NotFound, quote
from benchyard.core.machine import SHORT_NODE_ID_LENGTH
from benchyard.db.tables.fleet import CPU, Device, Node
from benchyard.fleet.nodes import find_node, is_visible
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.hardware import visible_classes

_PLAIN_NAME = re.compile(r"[\w.-]+", re.ASCII)
# Every comparison loads all nodes, so this skips the columns and the classes that it does not need.
_NODES = (
    sa.select(Node)
    .order_by(Node.hostname, Node.id)
    .options(
        load_only(Node.hostname, Node.duty, Node.kind, Node.capacity, Node.hardware_id),
        lazyload(Node.hardware_class),
        joinedload(Node.gpus).lazyload("*"),
    )
)


class Inventory:
    def __init__(self, session: Session) -> None:
        self.classes = {each.id: each for each in visible_classes(session)}
        nodes = session.scalars(_NODES.where(is_visible(session))).unique()
        self.nodes = {node.id: node for node in nodes}
        self.class_titles = {each.id: each.title for each in self.classes.values()}
        self._hostname_counts = Counter(node.hostname for node in self.nodes.values())

    @cached_property
    def devices(self) -> dict[tuple[str | None, str], Device]:
        """By node id and device name."""
        return {(node.id, d.name): d for node in self.nodes.values() for d in node.devices}

    @cached_property
    def capacities(self) -> dict[tuple[str | None, str], str]:
        """Each device's capacity as JSON, so that it can be the key of a cache."""
        return {
            key: json.dumps(d.gpu.capacity.model_dump() if d.gpu else d.node.capacity)
            for key, d in self.devices.items()
            if d.node.capacity
        }

    @cached_property
    def members(self) -> dict[int, dict[str, Device]]:
        """Each class's devices that are not retired, by class id and device key."""
        members: dict[int, dict[str, Device]] = {}
        for key, device in self.devices.items():
            if device.node.duty != "retired":
                members.setdefault(device.hardware_class.id, {})[device_key(*key)] = device
        return members

    def find_node(self, id_or_hostname: str) -> Node:
        return find_node(id_or_hostname, list(self.nodes.values()))

    def find_class_id(self, id_or_title: str) -> int:
        titles = self.class_titles
        found = [key for key in titles if str(key) == id_or_title]
        found += [key for key in titles if titles[key].casefold() == id_or_title.casefold()]
        if not found:
            raise NotFound(f"There is no hardware class {quote(id_or_title)}.")
        return found[0]

    def device_name(self, node_id: str | None, device: str = CPU) -> str:
        """Return a name such as "box:gpu0", with part of the id if the host name is ambiguous."""
        if node_id not in self.nodes:
            return ""
        name = self.nodes[node_id].hostname
        name += f" ({node_id[:SHORT_NODE_ID_LENGTH]})" if self._hostname_counts[name] > 1 else ""
        return device_key(name, device)

    def target_name(self, node_id: str, device: str) -> str:
        """Name the device as `--on` takes it: by its host name, unless that is ambiguous."""
        hostname = self.nodes[node_id].hostname if node_id in self.nodes else ""
        is_clear = self._hostname_counts[hostname] == 1 and _PLAIN_NAME.fullmatch(hostname)
        return f"node:{hostname if is_clear else node_id}:{device}"

    def location_of(self, row: ResultRow) -> str:
        """Name the device that measured the result, or else its hardware class."""
        device = self.device_name(row.node_id, row.device)
        return device or self.class_titles.get(row.hardware_id, "")


def device_key(node: str | None, device: str) -> str:
    return f"{node}" if device in (CPU, "") else f"{node}:{device}"
