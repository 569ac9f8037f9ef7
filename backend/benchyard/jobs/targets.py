"""Parses targets, which say where a run's jobs may run, such as `label:new` or `gpu:H100`.

A target is stored as an address. Each device has a list of addresses, and takes the jobs for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, quote
from benchyard.db.tables.fleet import CPU, Device, Node
from benchyard.fleet.nodes import node_called
from benchyard.results.hardware import visible_classes

ANY, GPU, EVERY = "any", "gpu", "all"
FORMS = (
    "any, cpu, gpu, gpu:MODEL, class:NAME, label:NAME, a node's id or host name, or NODE:gpu0; "
    "to run on every match, write all, or put all: in front"
)


@dataclass(frozen=True)
class Target:
    address: str
    kind: Literal["cpu", "gpu"] | None = None  # None leaves it to each case's backend.
    node_id: str | None = None
    is_every: bool = False  # Whether each matching device gets its own copy of each job.

    @property
    def as_text(self) -> str:
        """Text that parses to the same target, even after its node or class is renamed."""
        text = self.address
        if self.kind and text == ANY:
            text = self.kind
        elif self.kind and text == f"node:{self.node_id}":
            text += f":{self.kind}"
        return f"{EVERY}:{text}" if self.is_every else text


def addresses_of(device: Device) -> list[str]:
    node = device.node
    return [
        ANY,
        f"class:{device.hardware_class.id}",
        *(f"label:{label}" for label in node.labels),
        f"node:{node.id}",
        f"node:{node.id}:{device.name}",
        *([f"gpu:{device.gpu.model}"] if device.gpu else []),
    ]


def target_of(device: Device) -> Target:
    node_id = device.node.id
    return Target(f"node:{node_id}:{device.name}", "gpu" if device.gpu else "cpu", node_id)


def parse_target(session: Session, text: str, nodes: Sequence[Node]) -> Target:
    word, _, rest = text.partition(":")
    if word == EVERY:
        return replace(_one_target(session, rest or ANY, nodes), is_every=True)
    return _one_target(session, text, nodes)


def _one_target(session: Session, text: str, nodes: Sequence[Node]) -> Target:
    serving = [node for node in nodes if node.duty != "retired"]
    match text.partition(":"):
        case ("any", "", ""):
            return Target(ANY)
        case ("cpu" | "gpu" as kind, "", ""):
            return Target(ANY, kind)
        case ("gpu", _, model):
            return Target(f"gpu:{_gpu_model(model, serving)}", "gpu")
        case ("class", _, name):
            return _class_target(session, name)
        case ("label", _, label):
            labels = sorted({label for node in serving for label in node.labels})
            if label not in labels:
                raise BadInput.at("on", f"no node has the label {quote(label)}{_known(labels)}")
            return Target(text)
    return _node_target(text.removeprefix("node:"), nodes)


def _known(names: Sequence[str]) -> str:
    return f"; the fleet has {', '.join(names[:20])}" if names else ""


def _gpu_model(part: str, nodes: Sequence[Node]) -> str:
    """Finds a model by its name or by whole words of it, so that A10 does not match A100."""
    models = sorted({each.gpu.model for node in nodes for each in node.devices if each.gpu})
    words = set(_words(part))
    found = [model for model in models if _words(model) == _words(part)]
    found = found or [model for model in models if words <= set(_words(model))]
    if not found:
        raise BadInput.at("on", f"no node has a GPU of the model {quote(part)}{_known(models)}")
    if len(found) > 1:
        raise BadInput.at(
            "on", f"{quote(part)} could mean {' or '.join(found)}; give more of the name"
        )
    return found[0]


def _words(model: str) -> list[str]:
    return model.casefold().replace("-", " ").split()


def _class_target(session: Session, name: str) -> Target:
    classes = visible_classes(session)
    found = [each for each in classes if str(each.id) == name]
    found = found or [each for each in classes if each.title.casefold() == name.casefold()]
    if not found:
        known = _known([f"{each.id} ({each.title})" for each in classes])
        raise BadInput.at("on", f"there is no hardware class {quote(name)}{known}")
    return Target(f"class:{found[0].id}", "gpu" if found[0].hardware.gpu_model else "cpu")


def _node_target(text: str, nodes: Sequence[Node]) -> Target:
    name, _, device_name = text.partition(":")
    node = node_called(name, nodes, "on")
    if node is None:
        raise BadInput.at(
            "on", f"no node is called {quote(name)} (see `benchyard nodes`); a target is {FORMS}"
        )
    if node.duty == "retired":
        raise BadInput.at("on", f"node {node.hostname} is retired")
    if device_name in ("", GPU):
        return Target(f"node:{node.id}", "gpu" if device_name else None, node.id)
    for device in node.devices:
        if device.name == device_name:
            return target_of(device)
    names = ", ".join(device.name for device in node.devices)
    raise BadInput.at(
        "on", f"node {node.hostname} has the devices {names}; got {quote(device_name)}"
    )


def describe_address(
    address: str, is_for_gpu: bool, hostnames: dict[str, str], class_titles: dict[int, str]
) -> str:
    kind = "GPU" if is_for_gpu else "CPU"
    match address.split(":", 1):
        case ["node", rest]:
            node_id, _, device = rest.partition(":")
            device = device or (GPU if is_for_gpu else CPU)
            return hostnames[node_id] + ("" if device == CPU else f":{device}")
        case ["class", class_id]:
            return f"any {class_titles.get(int(class_id), kind)}"
        case ["gpu", model]:
            return f"any {model}"
        case ["label", label]:
            return f"any {kind} labelled {label}"
    return f"any {kind}"
