"""Finds or creates the nodes that imported results name. A file never changes a fleet's node."""

from collections.abc import Collection, Iterable
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.machine import Hardware, NodeRecord
from benchyard.core.moments import EARLIEST
from benchyard.core.results import Result
from benchyard.db.rows import insert_unless_present
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.fleet import CPU, HardwareClass, ImportedNode, Node, NodeGpu
from benchyard.fleet.classes import class_named, class_of_facts


class ImportedNodes:
    """A node is created, or brought up to date, when its first result asks for its class."""

    def __init__(self, session: Session, results: Iterable[Result]) -> None:
        self._session = session
        self._results: dict[str, list[Result]] = {}
        for result in results:
            if result.node_id:
                self._results.setdefault(result.node_id, []).append(result)
        self._nodes: dict[str, Node] = {}
        self._records: dict[str, NodeRecord | None] = {}

    @property
    def ids(self) -> Collection[str]:
        return self._results.keys()

    def class_id_of(self, result: Result) -> int:
        assert result.node_id, "other results are of a hardware class alone"
        if result.node_id not in self._nodes:
            self._nodes[result.node_id] = self._adopt(result.node_id)
        node, record = self._nodes[result.node_id], self._records[result.node_id]
        hardware = _hardware_of(record, result.device) if record else None
        return self._class_for(node, result.device, hardware, result.hardware).id

    def _class_for(
        self, node: Node | None, device: str, hardware: Hardware | None, title: str | None
    ) -> HardwareClass:
        """A known device stays in its class, even after that was renamed or split."""
        if hardware is None or hardware == Hardware():
            return class_named(self._session, title or Hardware().name)
        if title not in (None, hardware.name):  # An admin of the exporting server has named it.
            return class_named(self._session, title)
        for known in node.devices if node else ():
            own = Hardware(gpu_model=known.gpu.model) if known.gpu else known.node.hardware
            if known.name == device and own != Hardware() and not hardware.contradicts(own):
                return known.hardware_class
        return class_of_facts(self._session, hardware)

    def _adopt(self, node_id: str) -> Node:
        session, results = self._session, self._results[node_id]
        newest = max(results, key=_measured_at)
        described = max((each for each in results if each.node), key=_measured_at, default=newest)
        self._records[node_id] = described.node
        record = described.node or NodeRecord(hostname=newest.hostname or node_id)
        node = session.get(Node, node_id)
        if node is None:
            node = Node(id=node_id, kind="imported", capacity={}, backends={}, version="")
            node.online_until = node.seen_at = EARLIEST
            self._describe(node, record, results, is_new=True)
            session.add(node)
        elif node.kind == "imported" and described.node:
            is_newer = _measured_at(newest) >= node.seen_at or not node.capacity
            if is_newer and self._is_only_ours(node):
                self._describe(node, record, results, is_new=False)
        if node.kind == "imported":
            node.seen_at = max(node.seen_at, _measured_at(newest))
        session.flush()
        link = {"project_id": project_id_of(session), "node_id": node_id}
        insert_unless_present(session, ImportedNode, [link])
        return node

    def _is_only_ours(self, node: Node) -> bool:
        """One project's file must not rename a node that another project has imported."""
        others = sa.select(ImportedNode.project_id).filter_by(node_id=node.id)
        return not self._session.scalar(others.where(~in_project(self._session, ImportedNode)))

    def _describe(
        self, node: Node, record: NodeRecord, results: list[Result], is_new: bool
    ) -> None:
        titles = {each.device: each.hardware for each in sorted(results, key=_measured_at)}
        classes = {
            device: self._class_for(
                None if is_new else node, device, _hardware_of(record, device), titles.get(device)
            )
            for device in (CPU, *(gpu.name for gpu in record.gpus or ()))
        }
        node.hostname, node.version = record.hostname, record.version or ""
        node.hardware_class = classes[CPU]
        node.imported_hardware = record.hardware.model_dump(exclude_none=True)
        node.capacity = record.capacity.model_dump() if record.capacity else {}
        rows = {row.name: row for row in node.gpus}
        for row in rows.values():
            row.is_present = False
        for gpu in record.gpus or ():
            if gpu.name not in rows:
                node.gpus.append(rows.setdefault(gpu.name, NodeGpu(name=gpu.name)))
            row = rows[gpu.name]
            row.hardware_class, row.facts = classes[gpu.name], gpu.model_dump()
            row.is_present = True


def _measured_at(result: Result) -> datetime:
    return result.measured_at or EARLIEST


def _hardware_of(record: NodeRecord, device: str) -> Hardware | None:
    if device == CPU:
        return record.hardware
    return next((Hardware(gpu_model=g.model) for g in record.gpus or () if g.name == device), None)


def forget_nodes(session: Session, node_ids: Collection[str]) -> set[int]:
    """For nodes that the project has no more series of. Returns the classes that lost a node."""
    ours = ImportedNode.node_id.in_(node_ids), in_project(session, ImportedNode)
    session.execute(sa.delete(ImportedNode).where(*ours))
    is_linked = sa.exists().where(ImportedNode.node_id == Node.id)
    unused = sa.select(Node.id).where(Node.id.in_(node_ids), Node.kind == "imported", ~is_linked)
    unused_ids, class_ids = session.scalars(unused).all(), set[int]()
    for table, node_id in ((NodeGpu, NodeGpu.node_id), (Node, Node.id)):
        removal = sa.delete(table).where(node_id.in_(unused_ids)).returning(table.hardware_id)
        class_ids.update(session.scalars(removal))
    return class_ids
