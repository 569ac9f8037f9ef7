"""Lists the targets that the submit form offers."""

from collections.abc import Collection, Sequence

from sqlalchemy.orm import Session

from benchyard.core.machine import SHORT_NODE_ID_LENGTH
from benchyard.fleet.nodes import NodeView, list_nodes
from benchyard.jobs.targets import ANY, EVERY, GPU

EVERY_NODE = "Every node that matches"
Choices = dict[str, list[tuple[str, str]]]  # Groups of a target and its label.


def target_choices(session: Session, cpus_of: Collection[str] | None = None) -> Choices:
    """With `cpus_of`, only the targets that match the CPU of a node with one of those names."""
    nodes = [node for node in list_nodes(session) if node.duty != "retired"]
    nodes = [node for node in nodes if cpus_of is None or node.hostname in cpus_of]
    return choices_among(nodes, with_gpus=cpus_of is None)


def choices_among(nodes: Sequence[NodeView], with_gpus: bool = True) -> Choices:
    devices = [(node, device) for node in nodes for device in node.devices]
    devices = [(node, device) for node, device in devices if with_gpus or not device.gpu]
    classes = sorted({(device.hardware_name, device.hardware_id) for _, device in devices})
    groups = [(f"class:{class_id}", name) for name, class_id in classes]
    labels = sorted({label for node in nodes for label in node.labels})
    groups += [(f"label:{label}", f"node labelled {label}") for label in labels]
    if any(device.gpu for _, device in devices):
        groups.insert(0, (GPU, "GPU"))
    return {
        "One node, whichever is free": [(ANY, "any node"), *((t, f"any {n}") for t, n in groups)],
        EVERY_NODE: [
            (EVERY, "every node"),
            *((f"{EVERY}:{target}", f"every {name}") for target, name in groups),
        ],
        "This node": [
            (f"{node.id}:{device.name}", f"{node.hostname}:{device.name} ({device.hardware_name})")
            if device.gpu
            else (node.id, f"{node.hostname} ({node.state}, {node.id[:SHORT_NODE_ID_LENGTH]})")
            for node, device in devices
        ],
    }
