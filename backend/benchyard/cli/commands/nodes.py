"""The commands that look after nodes and hardware classes."""

from typing import Annotated, Any

import typer

from benchyard.cli.options import Json, group, is_alone
from benchyard.cli.requests import path_part

nodes = group("List the fleet; show, label, drain, resume and retire nodes.")
hardware = group("List hardware classes; name, price, split and merge them.")
Node = Annotated[str, typer.Argument(help="An id or a host name.")]
Nodes = Annotated[list[str], typer.Argument(metavar="NODE...", help="Ids or host names.")]
ClassId = Annotated[int, typer.Argument(metavar="ID")]


def register(app: typer.Typer) -> None:
    app.add_typer(nodes, name="nodes")
    app.add_typer(hardware, name="hardware")


def _path(node: str) -> str:
    return f"/nodes/{path_part(node)}"


def _print_nodes(items: list[Any], as_json: bool) -> None:
    from benchyard.cli import output
    from benchyard.core.units import format_bytes

    def devices(node: Any) -> str:
        return "; ".join(
            (f"{each['name']}: " if each["gpu"] else "") + each["hardware_name"]
            for each in node["devices"]
        )

    columns: output.Columns = {
        "Id": "id",
        "Host": "hostname",
        "State": "state",
        "Hardware": devices,
        "Threads": lambda node: node["capacity"]["threads"],
        "Memory": lambda node: format_bytes(node["capacity"]["memory_bytes"], "MiB"),
        "Labels": lambda node: " ".join(node["labels"]),
    }
    nobody = "No node has joined yet: run `benchyard worker` on one."
    output.print_list({"items": items}, columns, as_json, nobody)


@nodes.callback()
def list_nodes(context: typer.Context, as_json: Json = False) -> None:
    if is_alone(context):
        from benchyard.cli import remote

        _print_nodes(list(remote.connect().items("/nodes")), as_json)


@nodes.command()
def show(node: Node, as_json: Json = False) -> None:
    """Print a node's hardware, and its environment as of its latest job."""
    from benchyard.cli import output, remote

    found = remote.connect().call("GET", _path(node))
    if as_json:
        output.print_json(found)
        return
    _print_nodes([found], as_json=False)
    print()
    facts = {"worker": found["version"], "last seen": output.moment(found["seen_at"])}
    facts |= found["environment"] or {}
    output.print_table(("Fact", "Value"), [(k, v or "unknown") for k, v in facts.items()])


def _change(names: list[str], change: Any, as_json: bool) -> None:
    """`change` makes the request from the node. All are found before any is changed."""
    from benchyard.cli import remote

    api = remote.connect()
    found = [api.call("GET", _path(name)) for name in names]
    _print_nodes([api.call("PATCH", _path(node["id"]), change(node)) for node in found], as_json)


@nodes.command()
def drain(names: Nodes, as_json: Json = False) -> None:
    """Let nodes finish their job and take no other. Jobs for them wait."""
    _change(names, lambda _: {"duty": "drained"}, as_json)


@nodes.command()
def resume(names: Nodes, as_json: Json = False) -> None:
    """Put drained or retired nodes back to work."""
    _change(names, lambda _: {"duty": "active"}, as_json)


@nodes.command()
def retire(names: Nodes, as_json: Json = False) -> None:
    """Take nodes out of the fleet, and cancel the jobs for them. Their history stays."""
    _change(names, lambda _: {"duty": "retired"}, as_json)


@nodes.command()
def label(
    names: Nodes,
    add: Annotated[list[str] | None, typer.Option(metavar="LABEL")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="LABEL")] = None,
    as_json: Json = False,
) -> None:
    """Add or remove labels, which runs can aim at."""

    def change(node: Any) -> Any:
        return {"labels": sorted({*node["labels"], *(add or [])} - set(remove or []))}

    _change(names, change, as_json)


def _print_classes(items: list[Any], as_json: bool) -> None:
    from benchyard.cli import output

    columns: output.Columns = {
        "Id": "id",
        "Name": "title",
        "Nodes": lambda each: len(each["node_ids"]),
        "Price": "price",
        "Split from": "split_from_id",
    }
    output.print_list({"items": items}, columns, as_json, "No hardware is known yet.")


@hardware.callback()
def list_classes(context: typer.Context, as_json: Json = False) -> None:
    if is_alone(context):
        from benchyard.cli import remote

        _print_classes(list(remote.connect().items("/hardware")), as_json)


@hardware.command()
def edit(
    class_id: ClassId,
    name: Annotated[str | None, typer.Option(help="'' restores the probed name.")] = None,
    price: Annotated[str | None, typer.Option(help="In any one currency; '' clears it.")] = None,
    as_json: Json = False,
) -> None:
    """Name a class, or give it a price."""
    from benchyard.cli import remote

    given = {"name": name, "price": price}
    change = {field: value or None for field, value in given.items() if value is not None}
    _print_classes([remote.connect().call("PATCH", f"/hardware/{class_id}", change)], as_json)


@hardware.command()
def split(class_id: ClassId, name: str, names: Nodes, as_json: Json = False) -> None:
    """Move nodes, with their histories, into a new class called NAME."""
    from benchyard.cli import remote

    request = {"name": name, "nodes": names}
    _print_classes([remote.connect().call("POST", f"/hardware/{class_id}/split", request)], as_json)


@hardware.command()
def merge(class_id: ClassId, as_json: Json = False) -> None:
    """Undo a split. A class that has imported results stays, with only those."""
    from benchyard.cli import remote

    _print_classes([remote.connect().call("POST", f"/hardware/{class_id}/merge")], as_json)
