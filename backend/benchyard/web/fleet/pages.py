from fastapi import APIRouter, Request, Response

from benchyard.compare.headlines import headlines
from benchyard.core.errors import BadInput
from benchyard.core.text import Label, split_values
from benchyard.db.paging import Window
from benchyard.fleet import hardware
from benchyard.fleet.nodes import NodeState, list_nodes
from benchyard.jobs import class_splits, node_duty
from benchyard.jobs.queries import list_jobs, node_detail
from benchyard.results.hardware import visible_class, visible_classes
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ
from benchyard.web.context import Database, Id
from benchyard.web.fleet.api import NodeName
from benchyard.web.forms import BlankForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.overview.hardware import describe_hardware
from benchyard.web.templates import render

router = APIRouter()
_LATEST_JOBS = Window(limit=10)


@router.get("/nodes", dependencies=[MAY_READ])
def nodes_page(
    request: Request, session: Database, state: NodeState | None = None, label: Label | None = None
) -> Response:
    fleet = list_nodes(session, with_imported=True)
    shown = [
        node
        for node in fleet
        if (node.state == state if state else node.state != "retired")
        and (label is None or label in node.labels)
    ]
    return render(
        request,
        "nodes.html",
        fleet=fleet,
        nodes=shown,
        classes=hardware.class_views(session, visible_classes(session)),
        state=state,
        label=label,
        node_styles=node_styles(session),
    )


@router.get("/nodes/{node}", dependencies=[MAY_READ])
def node_page(node: NodeName, session: Database, form: BlankForm) -> Response:
    view = node_detail(session, node)
    jobs = list_jobs(session, _LATEST_JOBS, node_id=view.id).items
    saved = {"labels": ", ".join(view.labels)}
    return form.render("node.html", saved, node=view, jobs=jobs, node_styles=node_styles(session))


@router.post("/nodes/{node}", dependencies=[MAY_ADMINISTER])
def change_node(node: NodeName, session: Database, form: PostedForm) -> Response:
    entries = form.entries
    labels = entries["labels"].replace(",", " ").split() if "labels" in entries else None
    try:
        change = validated(node_duty.NodeChange, duty=entries.get("duty"), labels=labels)
        changed = node_duty.change_node(session, node, change)
    except BadInput as error:
        return node_page(node, session, form.refused(error, "labels"))
    return redirect(f"/nodes/{changed.id}")


@router.get("/hardware/{class_id}", dependencies=[MAY_READ])
def class_page(class_id: Id, session: Database, form: BlankForm) -> Response:
    [view] = hardware.class_views(session, [visible_class(session, class_id)])
    members = [node for node in list_nodes(session, with_imported=True) if node.id in view.node_ids]
    saved = {"name": view.name or "", "price": f"{view.price:.12g}" if view.price else ""}
    own = [each for each in headlines(session) if each.hardware_id == class_id]
    return form.render(
        "hardware.html",
        saved,
        hardware=view,
        nodes=members,
        speed=describe_hardware(own, "MB"),
        node_styles=node_styles(session),
    )


@router.post("/hardware/{class_id}", dependencies=[MAY_ADMINISTER])
def change_class(class_id: Id, session: Database, form: PostedForm) -> Response:
    fields = {name: form.entries.get(name) or None for name in ("name", "price")}
    try:
        hardware.change_class(session, class_id, validated(hardware.HardwareChange, **fields))
    except BadInput as error:
        return class_page(class_id, session, form.refused(error, *fields))
    return redirect(f"/hardware/{class_id}")


@router.post("/hardware/{class_id}/split", dependencies=[MAY_ADMINISTER])
def split_class(class_id: Id, session: Database, form: PostedForm) -> Response:
    nodes = split_values(form.entries["nodes"]) if "nodes" in form.entries else []
    try:
        split = validated(class_splits.Split, name=form.entries.get("new_name", ""), nodes=nodes)
        part = class_splits.split_class(session, class_id, split)
    except BadInput as error:
        form = form.refused(error, "name", "nodes")
        if "name" in form.errors:  # On this page, "name" is the field that renames the class.
            form.errors["new_name"] = form.errors.pop("name")
        return class_page(class_id, session, form)
    return redirect(f"/hardware/{part.id}")


@router.post("/hardware/{class_id}/merge", dependencies=[MAY_ADMINISTER])
def merge_class(class_id: Id, session: Database) -> Response:
    return redirect(f"/hardware/{class_splits.merge_class(session, class_id).id}")
