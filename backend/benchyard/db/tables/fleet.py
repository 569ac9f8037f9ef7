from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.machine import Gpu, Hardware, NodeRecord
from benchyard.core.moments import now
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject

CPU = "cpu"
# Only an active node takes jobs. Jobs wait for a drained one, and are cancelled for a retired one.
Duty = Literal["active", "drained", "retired"]
# A batch node comes and goes. An imported one is known only from files, and takes no jobs.
NodeKind = Literal["daemon", "batch", "imported"]


class HardwareClass(Table):
    __tablename__ = "hardware"

    id: Mapped[Serial]
    # A hash of the probed facts, or of the name that it was created with, or else random.
    key: Mapped[str] = mapped_column(unique=True)
    title_key: Mapped[str] = mapped_column(unique=True)  # The title, case-folded.
    facts: Mapped[dict[str, Any]]
    name: Mapped[str | None]  # Given by an admin or an import.
    price: Mapped[float | None]
    split_from_id: Mapped[int | None] = mapped_column(ForeignKey("hardware.id"))

    @property
    def hardware(self) -> Hardware:
        return Hardware.model_validate(self.facts)

    @property
    def title(self) -> str:
        return self.name or self.hardware.name


class NodeGpu(Table):
    __tablename__ = "gpus"

    node_id: Mapped[str] = mapped_column(ForeignKey("nodes.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    hardware_id: Mapped[int] = mapped_column(ForeignKey("hardware.id"))
    facts: Mapped[dict[str, Any]]
    # The row of a card that is gone stays, so that it returns to its class and its history.
    is_present: Mapped[bool] = mapped_column(default=True)

    hardware_class: Mapped[HardwareClass] = relationship(lazy="joined")


class Node(Table):
    __tablename__ = "nodes"

    id: Mapped[str] = mapped_column(primary_key=True)
    hostname: Mapped[str]
    version: Mapped[str]
    hardware_id: Mapped[int] = mapped_column(ForeignKey("hardware.id"))
    kind: Mapped[NodeKind] = mapped_column(Text, default="daemon")
    # An imported node's `Hardware`. Its class has only a name, since all projects see probed ones.
    imported_hardware: Mapped[dict[str, Any] | None]
    capacity: Mapped[dict[str, Any]]  # Empty if an export did not give it.
    backends: Mapped[dict[str, Any]]
    packages: Mapped[dict[str, Any]] = mapped_column(default=dict)
    runtimes: Mapped[dict[str, Any]] = mapped_column(default=dict)
    allowed_repos: Mapped[list[Any]] = mapped_column(default=list)  # The `url_key` of each.
    repo_refusal: Mapped[str | None]  # Why it runs no repository, not even those.
    labels: Mapped[list[Any]] = mapped_column(default=list)
    duty: Mapped[Duty] = mapped_column(Text, default="active")
    joined_at: Mapped[datetime] = mapped_column(default=now)
    seen_at: Mapped[datetime] = mapped_column(default=now)
    # The worker process that currently acts as this node, and until when it counts as alive.
    holder: Mapped[str | None]
    online_until: Mapped[datetime] = mapped_column(default=now)
    offline_announced_at: Mapped[datetime | None]  # The latest time that it was reported offline.
    # See jobs/dispatch.py. For each project's id, `rounds` has the id of the run that was served
    # last, and of the newest run when the round began.
    last_project_id: Mapped[int | None]
    rounds: Mapped[dict[str, Any] | None]

    hardware_class: Mapped[HardwareClass] = relationship(lazy="joined")
    gpus: Mapped[list[NodeGpu]] = relationship(order_by=NodeGpu.name)

    @property
    def is_online(self) -> bool:
        return self.online_until > now()

    @property
    def is_working(self) -> bool:
        return self.is_online and self.duty == "active"

    @property
    def hardware(self) -> Hardware:
        if self.imported_hardware is None:
            return self.hardware_class.hardware
        return Hardware.model_validate(self.imported_hardware)

    @property
    def record(self) -> NodeRecord:
        gpus = [device.gpu for device in self.devices if device.gpu]
        return NodeRecord(
            hostname=self.hostname,
            version=self.version or None,
            hardware=self.hardware,
            capacity=self.capacity or None,
            gpus=gpus if self.capacity else None,
        )

    @property
    def runtime_profiles(self) -> dict[str, RuntimeProfile]:
        """The node's runtimes by name, with the default first."""
        stored: dict[str, Any] = {DEFAULT_RUNTIME: {}} | dict(sorted(self.runtimes.items()))
        return {name: RuntimeProfile.model_validate(each) for name, each in stored.items()}

    @property
    def devices(self) -> list["Device"]:
        """The node's CPU, followed by its GPUs."""
        gpus = [
            Device(self, row.hardware_class, Gpu(**row.facts))
            for row in self.gpus
            if row.is_present
        ]
        return [Device(self, self.hardware_class, None), *gpus]


class ImportedNode(InProject, Table):
    """The project has imported results of this node, and so may see it."""

    __tablename__ = "imported_nodes"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    node_id: Mapped[str] = mapped_column(ForeignKey(Node.id), primary_key=True, index=True)


@dataclass(frozen=True)
class Device:
    """What a job runs on: a node's CPU, or one of its GPUs."""

    node: Node
    hardware_class: HardwareClass
    gpu: Gpu | None

    @property
    def name(self) -> str:
        return self.gpu.name if self.gpu else CPU
