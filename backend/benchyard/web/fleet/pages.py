from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput
from benchyard.core.text import Label, split_values
from benchyard.db.paging import Window
from benchyard.fleet import hardware
from benchyard.fleet import nodes as views
from benchyard.jobs import class_splits, node_duty
from benchyard.jobs.queries import list_jobs, node_detail
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ
from benchyard.web.context import Database, Id
from benchyard.web.fleet.api import NodeName
from benchyard.web.forms import Entries, Posted, field_errors, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import render

router = APIRouter()
_LATEST_JOBS = Window(limit=10)


@router.get("/nodes", dependencies=[MAY_READ])
def nodes_page(
    request: Request,
    session: Database,
    state: views.NodeState | None = None,
    label: Label | None = None,
) -> Response:
    fleet = views.list_nodes(session)
    shown = [
        node
        for node in fleet
        if (node.state == state if state else node.state != "retired")
        and (label is None or label in node.labels)
    ]
    classes = hardware.list_classes(session)
    return render(
        request,
        "nodes.html",
        fleet=fleet,
        nodes=shown,
        classes=classes,
        state=state,
        label=label,
        node_styles=node_styles(session),
    )


def _node_page(
    request: Request,
    session: Session,
    name: str,
    entries: Entries | None = None,
    error: BadInput | None = None,
) -> Response:
    node = node_detail(session, name)
    return render(
        request,
        "node.html",
        422 if error else 200,
        node=node,
        node_styles=node_styles(session),
        jobs=list_jobs(session, _LATEST_JOBS, node_id=node.id).items,
        entries=entries or {"labels": ", ".join(node.labels)},
        errors=field_errors(error, ["labels"]),
    )


@router.get("/nodes/{node}", dependencies=[MAY_READ])
def node_page(request: Request, node: NodeName, session: Database) -> Response:
    return _node_page(request, session, node)


@router.post("/nodes/{node}", dependencies=[MAY_ADMINISTER])
def change_node(request: Request, node: NodeName, session: Database, entries: Posted) -> Response:
    labels = entries["labels"].replace(",", " ").split() if "labels" in entries else None
    try:
        change = validated(node_duty.NodeChange, duty=entries.get("duty"), labels=labels)
        changed = node_duty.change_node(session, node, change)
    except BadInput as error:
        return _node_page(request, session, node, entries, error)
    return redirect(f"/nodes/{changed.id}")


def _class_page(
    request: Request,
    session: Session,
    class_id: int,
    entries: Entries | None = None,
    errors: dict[str, str] | None = None,
) -> Response:
    view = hardware.class_view(session, class_id)
    kept = {"name": view.name or "", "price": f"{view.price:.12g}" if view.price else ""}
    return render(
        request,
        "hardware.html",
        422 if errors else 200,
        hardware=view,
        node_styles=node_styles(session),
        nodes=[node for node in views.list_nodes(session) if node.id in view.node_ids],
        entries=kept | dict(entries or {}),
        errors=errors or {},
    )


@router.get("/hardware/{class_id}", dependencies=[MAY_READ])
def class_page(request: Request, class_id: Id, session: Database) -> Response:
    return _class_page(request, session, class_id)


@router.post("/hardware/{class_id}", dependencies=[MAY_ADMINISTER])
def change_class(request: Request, class_id: Id, session: Database, entries: Posted) -> Response:
    fields = {name: entries.get(name) or None for name in ("name", "price")}
    try:
        hardware.change_class(session, class_id, validated(hardware.HardwareChange, **fields))
    except BadInput as error:
        return _class_page(request, session, class_id, entries, field_errors(error, fields))
    return redirect(f"/hardware/{class_id}")


@router.post("/hardware/{class_id}/split", dependencies=[MAY_ADMINISTER])
def split_class(request: Request, class_id: Id, session: Database, entries: Posted) -> Response:
    nodes = split_values(entries["nodes"]) if "nodes" in entries else []
    try:
        split = validated(class_splits.Split, name=entries.get("new_name", ""), nodes=nodes)
        part = class_splits.split_class(session, class_id, split)
    except BadInput as error:
        errors = field_errors(error, ("name", "nodes"))
        errors = {"new_name" if name == "name" else name: text for name, text in errors.items()}
        return _class_page(request, session, class_id, entries, errors)
    return redirect(f"/hardware/{part.id}")


@router.post("/hardware/{class_id}/merge", dependencies=[MAY_ADMINISTER])
def merge_class(class_id: Id, session: Database) -> Response:
    return redirect(f"/hardware/{class_splits.merge_class(session, class_id).id}")
