"""What nodes, hardware classes and cases are called, and which of them a user means."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from sqlalchemy.orm import Session

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.errors import NotFound, quote
from benchyard.core.workload import as_text
from benchyard.db.tables.fleet import CPU, Device, HardwareClass, Node
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import all_nodes, find_node
from benchyard.results.comparing.problems import measured_params
from benchyard.results.comparing.rows import ResultRow, problem_of

Shape = tuple[int, ...]
_SHAPE_FIELDS = ("batch", "inputs", "outputs")
_TOOLS = {"benchyard": "Benchyard", "babelstream": "BabelStream", "stream": "STREAM"}


class Fleet:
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

    def place(self, node_id: str | None, device: str = CPU) -> str:
        """A device's name, which no other shares."""
        if node_id not in self.nodes:
            return ""
        name = self.nodes[node_id].hostname
        name += f" ({node_id[:6]})" if self._namesakes[name] > 1 else ""
        return name if device in (CPU, "") else f"{name}:{device}"

    def where(self, reading: ResultRow) -> str:
        return self.place(reading.node_id, reading.device) or self.titles.get(
            reading.hardware_id, ""
        )


def device_key(node_id: str | None, device: str) -> str:
    return f"{node_id}" if device in (CPU, "") else f"{node_id}:{device}"


def tool_of(reading: ResultRow) -> str:
    return _TOOLS.get(reading.source, reading.source) + (
        ", imported" if reading.is_imported else ""
    )


def words(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in params.items())


def shape_of(reading: ResultRow) -> Shape:
    """Of a fully-connected layer. A posted result may have any value under the same names."""
    sizes = map(reading.params.get, _SHAPE_FIELDS)
    return tuple(size if isinstance(size, int) else 0 for size in sizes)


def format_shape(shape: Shape) -> str:
    return "×".join(map(str, shape))


def how_run(reading: ResultRow) -> str:
    """The backend, and whatever the node or the tool settled for itself."""
    asked = {} if reading.is_imported else problem_of(reading)
    settled = {
        name: value
        for name, value in measured_params(reading.workload, reading.params).items()
        if asked.get(name) != value
    }
    if reading.device.startswith("gpu"):
        settled.pop("threads", None)
    return f"{reading.backend} {words(settled)}".strip()


def _is_everything(workload: str, name: str, value: object) -> bool:
    field = WORKLOADS[workload].fields.get(name) if workload in WORKLOADS else None
    return field is not None and field.is_subset and value == field.choices


class Titles:
    """Short names for the cases of one view: parameters go unsaid where all have the default."""

    def __init__(self, readings: Iterable[ResultRow]) -> None:
        self._telling: dict[str, set[str]] = defaultdict(set)
        self._known: dict[str, str] = {}
        for reading in {each.problem_key: each for each in readings}.values():
            fields = WORKLOADS[reading.workload].fields if reading.workload in WORKLOADS else {}
            for name, value in problem_of(reading).items():
                if name not in fields or value != fields[name].default:
                    self._telling[reading.workload].add(name)

    def of(self, reading: ResultRow) -> str:
        if reading.problem_key not in self._known:
            telling = self._telling[reading.workload]
            params = {
                name: value
                for name, value in problem_of(reading).items()
                if name in telling and not _is_everything(reading.workload, name, value)
            }
            names = list(dict.fromkeys([reading.workload, reading.name]))
            if reading.workload == FULLY_CONNECTED.name and not reading.is_imported:
                names.append(format_shape(shape_of(reading)))
                params = {name: params[name] for name in params if name not in _SHAPE_FIELDS}
            self._known[reading.problem_key] = " ".join([*names, words(params)]).strip()
        return self._known[reading.problem_key]
