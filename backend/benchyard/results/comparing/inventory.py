"""The nodes and hardware classes, loaded once for a request."""

import json
from collections import Counter, defaultdict
from functools import cached_property

from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound, quote
from benchyard.db.tables.fleet import CPU, Device, HardwareClass, Node
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import all_nodes, find_node
from benchyard.results.comparing.rows import ResultRow


class Inventory:
    def __init__(self, session: Session) -> None:
        self.classes = {each.id: each for each in all_classes(session)}
        self.nodes = {node.id: node for node in all_nodes(session)}
        self.titles = {each.id: each.title for each in self.classes.values()}
        self._namesakes = Counter(node.hostname for node in self.nodes.values())

    @cached_property
    def capacities(self) -> dict[tuple[str | None, str], str]:
        """By node id and device name. Each is JSON, so that it can key a cache."""
        found: dict[tuple[str | None, str], str] = {}
        for node in self.nodes.values():
            for device in node.devices:
                capacity = device.gpu.capacity.model_dump() if device.gpu else node.capacity
                found[node.id, device.name] = json.dumps(capacity)
        return found

    def node(self, name: str) -> Node:
        return find_node(name, list(self.nodes.values()))

    def hardware(self, name: str) -> HardwareClass:
        """By id or title."""
        found = [each for each in self.classes if str(each) == name]
        found += [
            each for each, title in self.titles.items() if title.casefold() == name.casefold()
        ]
        if not found:
            raise NotFound(f"There is no hardware class {quote(name)}.")
        return self.classes[found[0]]

    def members(self) -> dict[int, dict[str, Device]]:
        """For each class, its devices that are not retired, by their keys."""
        members: dict[int, dict[str, Device]] = defaultdict(dict)
        for node in self.nodes.values():
            for device in node.devices if node.duty != "retired" else ():
                members[device.hardware_class.id][device_key(node.id, device.name)] = device
        return members

    def device_name(self, node_id: str | None, device: str = CPU) -> str:
        """A device's name, which no other shares."""
        if node_id not in self.nodes:
            return ""
        name = self.nodes[node_id].hostname
        name += f" ({node_id[:6]})" if self._namesakes[name] > 1 else ""
        return name if device in (CPU, "") else f"{name}:{device}"

    def location_of(self, row: ResultRow) -> str:
        return self.device_name(row.node_id, row.device) or self.titles.get(row.hardware_id, "")


def device_key(node_id: str | None, device: str) -> str:
    return f"{node_id}" if device in (CPU, "") else f"{node_id}:{device}"
