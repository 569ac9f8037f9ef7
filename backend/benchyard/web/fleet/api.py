from typing import Annotated

from fastapi import APIRouter, Header, Path, Request

from benchyard.core.protocol import HOLDER_HEADER, Joined, JoinRequest, NodeProfile, Registered
from benchyard.core.text import Label
from benchyard.db.paging import Page
from benchyard.fleet import hardware, nodes
from benchyard.jobs import class_splits, node_duty, registration
from benchyard.jobs.queries import node_detail
from benchyard.jobs.routing import has_work
from benchyard.jobs.schemas import NodeDetail
from benchyard.web.auth import MAY_ADMINISTER, MAY_JOIN, MAY_READ, CallingNode
from benchyard.web.context import Config, Database, Id

router = APIRouter()
Holder = Annotated[Label, Header(alias=HOLDER_HEADER)]
NodeName = Annotated[Label, Path(description="An id or a host name.")]


@router.get("/nodes", tags=["nodes"], dependencies=[MAY_READ])
def list_nodes(session: Database) -> Page[nodes.NodeView]:
    return Page(items=nodes.list_nodes(session))


@router.get("/nodes/{node}", tags=["nodes"], dependencies=[MAY_READ])
def read_node(node: NodeName, session: Database) -> NodeDetail:
    return node_detail(session, node)


@router.patch("/nodes/{node}", tags=["nodes"], dependencies=[MAY_ADMINISTER])
def change_node(node: NodeName, change: node_duty.NodeChange, session: Database) -> NodeDetail:
    """Drain, retire or resume a node, or set its labels."""
    return node_duty.change_node(session, node, change)


@router.get("/hardware", tags=["nodes"], dependencies=[MAY_READ])
def list_classes(session: Database) -> Page[hardware.HardwareView]:
    return Page(items=hardware.list_classes(session))


@router.patch("/hardware/{class_id}", tags=["nodes"], dependencies=[MAY_ADMINISTER])
def change_class(
    class_id: Id, change: hardware.HardwareChange, session: Database
) -> hardware.HardwareView:
    """Name or price a hardware class."""
    return hardware.change_class(session, class_id, change)


@router.post("/hardware/{class_id}/split", tags=["nodes"], dependencies=[MAY_ADMINISTER])
def split_class(
    class_id: Id, split: class_splits.Split, session: Database
) -> hardware.HardwareView:
    """Move these nodes, with their histories, into a new class."""
    return class_splits.split_class(session, class_id, split)


@router.post("/hardware/{class_id}/merge", tags=["nodes"], dependencies=[MAY_ADMINISTER])
def merge_class(class_id: Id, session: Database) -> hardware.HardwareView:
    """Undo a split. A class that has imported results stays, with only those."""
    return class_splits.merge_class(session, class_id)


@router.post("/worker/join", tags=["worker"], dependencies=[MAY_JOIN])
def join(request: JoinRequest, holder: Holder, session: Database) -> Joined:
    """Exchange a join token for a token of the node's own."""
    return registration.join(session, request, holder)


@router.put("/worker", tags=["worker"])
def register(
    node_id: CallingNode,
    holder: Holder,
    profile: NodeProfile,
    session: Database,
    settings: Config,
    request: Request,
) -> Registered:
    node = registration.register(session, node_id, holder, profile, settings.lease_seconds)
    return Registered(
        lease_seconds=settings.lease_seconds,
        has_work=has_work(session, node),
        broker_url=request.app.state.broker_logins.url_for(request.state.caller),
    )


@router.delete("/worker", tags=["worker"], status_code=204)
def sign_off(node_id: CallingNode, holder: Holder, session: Database) -> None:
    registration.sign_off(session, node_id, holder)
