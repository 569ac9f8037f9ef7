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
NodeName = Annotated[Label, Path(description="An id or a host name.")]


@router.get("/nodes", dependencies=[MAY_READ])
def list_nodes(session: Database) -> Page[nodes.NodeView]:
    return Page(items=nodes.list_nodes(session, with_imported=True))


@router.get("/nodes/{node}", dependencies=[MAY_READ])
def read_node(node: NodeName, session: Database) -> NodeDetail:
    return node_detail(session, node)


@router.patch("/nodes/{node}", dependencies=[MAY_ADMINISTER])
def change_node(node: NodeName, change: node_duty.NodeChange, session: Database) -> NodeDetail:
    """Drain, retire or resume a node, or set its labels."""
    return node_duty.change_node(session, node, change)


@router.get("/hardware", dependencies=[MAY_READ])
def list_classes(session: Database) -> Page[HardwareView]:
    return Page(items=hardware.class_views(session, visible_classes(session)))


@router.patch("/hardware/{class_id}", dependencies=[MAY_ADMINISTER])
def change_class(class_id: Id, change: HardwareChange, session: Database) -> HardwareView:
    """Name or price a hardware class."""
    return hardware.change_class(session, class_id, change)


@router.post("/hardware/{class_id}/split", dependencies=[MAY_ADMINISTER])
def split_class(class_id: Id, split: class_splits.Split, session: Database) -> HardwareView:
    """Move these nodes, with their histories, into a new class."""
    return class_splits.split_class(session, class_id, split)


@router.post("/hardware/{class_id}/merge", dependencies=[MAY_ADMINISTER])
def merge_class(class_id: Id, session: Database) -> HardwareView:
    """Undo a split. A class that has imported results stays, with only those."""
    return class_splits.merge_class(session, class_id)
