"""The commands `nodes` and `hardware`."""

from collections.abc import Callable
from typing import Any

import typer

from benchyard.cli.options import JSON, Repeated, argument, listing_group, option
from benchyard.cli.output import (
    Columns,
    format_time,
    print_json,
    print_list,
    print_rows,
    print_table,
)
from benchyard.cli.remote import connect, given, path_part
from benchyard.core.unit_formatting import format_bytes

app = typer.Typer()
nodes = listing_group(app, "nodes")
hardware = listing_group(app, "hardware")
NODES = argument(
    "The host names or ids of one or more nodes. An id's first six characters are enough.", "NODE"
)
CLASS_ID = argument("The hardware class's id, as `benchyard hardware` lists it.", "ID")

_NODE_COLUMNS: Columns = {
    "Id": "id",
    "Host": "hostname",
    "State": "state",
    "Hardware": lambda node: "; ".join(
        (f"{device['name']}: " if device["gpu"] else "") + device["hardware_name"]
        for device in node["devices"]
    ),
    "Threads": lambda node: (node["capacity"] or {}).get("threads"),
    "Memory": lambda node: format_bytes((node["capacity"] or {}).get("memory_bytes"), "MiB"),
    "Runtimes": lambda node: " ".join(node["runtimes"]),
    "Labels": lambda node: " ".join(node["labels"]),
}
_CLASS_COLUMNS: Columns = {
    "Id": "id",
    "Name": "title",
    "Nodes": lambda each: len(each["node_ids"]),
    "Price": "price",
    "Split from": "split_from_id",
}


@nodes.callback()
def list_nodes(as_json: bool = JSON) -> None:
    """Examples:
    # List all nodes, with their state and hardware.
    benchyard nodes
    # Show the details of one node.
    benchyard nodes show node1
    """
    if_empty = "No node has joined yet. Run `benchyard worker` on each machine to measure."
    print_list(list(connect().items("/nodes")), _NODE_COLUMNS, as_json, if_empty)


@nodes.command()
def show(
    node: str = argument("The node's host name or id. An id's first six characters are enough."),
    as_json: bool = JSON,
) -> None:
    """Show a node's hardware, runtimes and software versions.

    Examples:
        benchyard nodes show node1
    """
    from benchyard.cli.runtime_table import RUNTIME_COLUMNS  # It imports pydantic, which is slow.

    found = connect().call("GET", f"/nodes/{path_part(node)}")
    if as_json:
        print_json(found)
        return
    print_list([found], _NODE_COLUMNS, as_json)
    print()
    facts = {"worker": found["version"], "last seen": format_time(found["seen_at"])}
    facts |= found["environment"] or {}
    print_rows(("Fact", "Value"), [(k, v or "unknown") for k, v in facts.items()])
    print()
    print_table(
        RUNTIME_COLUMNS, [{"name": name, **each} for name, each in found["runtimes"].items()]
    )


def _change_nodes(names: list[str], change_of: Callable[[Any], object], as_json: bool) -> None:
    """All nodes are looked up first, so that an unknown name changes none of them."""
    api = connect()
    found = [api.call("GET", f"/nodes/{path_part(name)}") for name in names]
    changed = [api.call("PATCH", f"/nodes/{node['id']}", change_of(node)) for node in found]
    print_list(changed, _NODE_COLUMNS, as_json)


@nodes.command()
def drain(names: list[str] = NODES, as_json: bool = JSON) -> None:
    """Stop giving jobs to nodes, such as for maintenance.

    Each node finishes its current job. Its queued jobs wait until `benchyard nodes resume`.

    Examples:
        benchyard nodes drain node1 node2
    """
    _change_nodes(names, lambda _: {"duty": "drained"}, as_json)


@nodes.command()
def resume(names: list[str] = NODES, as_json: bool = JSON) -> None:
    """Let drained or retired nodes take jobs again.

    Examples:
        benchyard nodes resume node1 node2
    """
    _change_nodes(names, lambda _: {"duty": "active"}, as_json)


@nodes.command()
def retire(names: list[str] = NODES, as_json: bool = JSON) -> None:
    """Remove nodes from the fleet and cancel their jobs.

    The nodes' results are kept.

    Examples:
        benchyard nodes retire node1
    """
    _change_nodes(names, lambda _: {"duty": "retired"}, as_json)


@nodes.command()
def label(
    names: list[str] = NODES,
    add: Repeated = option("Add this label to the nodes.", metavar="LABEL"),
    remove: Repeated = option("Remove this label from the nodes.", metavar="LABEL"),
    as_json: bool = JSON,
) -> None:
    """Add labels to nodes, or remove labels from them.

    Examples:
        # Label two nodes, and then measure the nodes that have the label.
        benchyard nodes label node1 node2 --add rack-7
        benchyard submit stream --on label:rack-7
    """
    added, removed = set(add or []), set(remove or [])
    _change_nodes(names, lambda n: {"labels": sorted({*n["labels"], *added} - removed)}, as_json)


@hardware.callback()
def list_classes(as_json: bool = JSON) -> None:
    """Nodes with the same hardware form a class, so that their results can be compared as one.

    Examples:
        # List the classes with their ids.
        benchyard hardware
        # Give class 1 a shorter name.
        benchyard hardware edit 1 --name "EPYC 9654"
    """
    classes = list(connect().items("/hardware"))
    print_list(classes, _CLASS_COLUMNS, as_json, "No hardware is known yet.")


def _change_class(method: str, path: str, request: object, as_json: bool) -> None:
    print_list([connect().call(method, f"/hardware/{path}", request)], _CLASS_COLUMNS, as_json)


@hardware.command()
def edit(
    class_id: int = CLASS_ID,
    name: str | None = option("Rename the class. Give '' to restore the name that was detected."),
    price: str | None = option(
        "Set the price. Use the same currency for all classes. Give '' to remove the price."
    ),
    as_json: bool = JSON,
) -> None:
    """Rename a hardware class, or set its price.

    Examples:
        # Set a price, so that comparisons can show performance for the money.
        benchyard hardware edit 1 --price 12000
    """
    change = {key: value or None for key, value in given({"name": name, "price": price}).items()}
    _change_class("PATCH", str(class_id), change, as_json)


@hardware.command()
def split(
    class_id: int = CLASS_ID,
    name: str = argument("The name of the new class."),
    names: list[str] = NODES,
    as_json: bool = JSON,
) -> None:
    """Move some nodes of a hardware class into a new class.

    The nodes' results move with them.

    Examples:
        # Separate two nodes of class 1 that have slower memory modules.
        benchyard hardware split 1 "EPYC 9654, DDR5-4400" node3 node4
    """
    _change_class("POST", f"{class_id}/split", {"name": name, "nodes": names}, as_json)


@hardware.command()
def merge(class_id: int = CLASS_ID, as_json: bool = JSON) -> None:
    """Undo a split: move a class's nodes back to their former class.

    If results were imported into the class, the class remains and keeps those results.

    Examples:
        benchyard hardware merge 2
    """
    _change_class("POST", f"{class_id}/merge", None, as_json)
