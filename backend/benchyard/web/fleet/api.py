from typing import Annotated

from fastapi import APIRouter, Path

from benchyard.core.text import Label
from benchyard.db.paging import Page
from benchyard.fleet import hardware, nodes
from benchyard.fleet.hardware import HardwareChange, HardwareView
from benchyard.jobs import class_splits, node_duty
from benchyard.jobs.queries import node_detail
from benchyard.jobs.schemas import NodeDetail
from benchyard.results.hardware import visible_classes
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ
from benchyard.web.context import Database, Id

router = APIRouter(tags=["nodes"])
NodeName = Annotated[
    Label, Path(description="The node's host name or id. Six characters of the id are enough.")
]


@router.get("/nodes", dependencies=[MAY_READ])
def list_nodes(session: Database) -> Page[nodes.NodeView]:
    """List the fleet's nodes, and the nodes that the project has imported results from."""
    return Page(items=nodes.list_nodes(session, with_imported=True))


@router.get("/nodes/{node}", dependencies=[MAY_READ])
def read_node(node: NodeName, session: Database) -> NodeDetail:
    """Read a node's hardware, runtimes and latest software versions."""
    return node_detail(session, node)


@router.patch("/nodes/{node}", dependencies=[MAY_ADMINISTER])
def change_node(node: NodeName, change: node_duty.NodeChange, session: Database) -> NodeDetail:
    """Drain, retire or resume a node, or set its labels."""
    return node_duty.change_node(session, node, change)


@router.get("/hardware", dependencies=[MAY_READ])
def list_classes(session: Database) -> Page[HardwareView]:
    """List the hardware classes, which are groups of nodes with the same hardware."""
    return Page(items=hardware.class_views(session, visible_classes(session)))


@router.patch("/hardware/{class_id}", dependencies=[MAY_ADMINISTER])
def change_class(class_id: Id, change: HardwareChange, session: Database) -> HardwareView:
    """Rename a hardware class, or set its price."""
    return hardware.change_class(session, class_id, change)


@router.post("/hardware/{class_id}/split", dependencies=[MAY_ADMINISTER])
def split_class(class_id: Id, split: class_splits.Split, session: Database) -> HardwareView:
    """Move these nodes, with their histories, into a new class."""
    return class_splits.split_class(session, class_id, split)


@router.post("/hardware/{class_id}/merge", dependencies=[MAY_ADMINISTER])
def merge_class(class_id: Id, session: Database) -> HardwareView:
    """Undo a split. If results were imported into the class, it remains and keeps only those."""
    return class_splits.merge_class(session, class_id)
