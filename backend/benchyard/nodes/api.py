from typing import Annotated

from fastapi import APIRouter, Header

from benchyard.access.guard import MAY_JOIN, MAY_READ, CallingNode
from benchyard.core.protocol import HOLDER_HEADER, Joined, JoinRequest, NodeProfile, Registered
from benchyard.core.text import Label
from benchyard.nodes import service
from benchyard.web.context import Config, Database
from benchyard.web.paging import Page

router = APIRouter()
Holder = Annotated[Label, Header(alias=HOLDER_HEADER)]


@router.get("/nodes", tags=["nodes"], dependencies=[MAY_READ])
def list_nodes(session: Database) -> Page[service.NodeView]:
    return Page(items=service.list_nodes(session))


@router.post("/worker/join", tags=["worker"], dependencies=[MAY_JOIN])
def join(request: JoinRequest, holder: Holder, session: Database) -> Joined:
    """Exchange a join token for a token of the node's own."""
    return service.join(session, request, holder)


@router.put("/worker", tags=["worker"])
def register(
    node_id: CallingNode, holder: Holder, profile: NodeProfile, session: Database, settings: Config
) -> Registered:
    service.register(session, node_id, holder, profile, settings.lease_seconds)
    return Registered(lease_seconds=settings.lease_seconds)


@router.delete("/worker", tags=["worker"], status_code=204)
def sign_off(node_id: CallingNode, holder: Holder, session: Database) -> None:
    service.sign_off(session, node_id, holder)
