from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.database import Serial, Table
from benchyard.nodes.tables import HardwareClass, Node
from benchyard.runs.tables import Job


class Environment(Table):
    """Stored once, however many jobs ran under it."""

    __tablename__ = "environments"

    id: Mapped[Serial]
    key: Mapped[str] = mapped_column(unique=True)
    facts: Mapped[dict[str, Any]]


class Series(Table):
    __tablename__ = "series"
    __table_args__ = (UniqueConstraint("key", "node_id", "hardware_id", "device"),)

    id: Mapped[Serial]
    key: Mapped[str]
    node_id: Mapped[str] = mapped_column(ForeignKey("nodes.id"), index=True)
    hardware_id: Mapped[int] = mapped_column(ForeignKey("hardware.id"))
    device: Mapped[str]
    workload: Mapped[str]
    name: Mapped[str]
    backend: Mapped[str]
    params: Mapped[dict[str, Any]]

    node: Mapped[Node] = relationship(lazy="joined")
    hardware_class: Mapped[HardwareClass] = relationship(lazy="joined")


class StoredResult(Table):
    """The summary, worked out once. A failed job's results have no series, so no chart has them."""

    __tablename__ = "results"
    __table_args__ = (
        UniqueConstraint("job_id", "name"),
        Index(None, "series_id", "measured_at", "id"),
    )

    id: Mapped[Serial]
    job_id: Mapped[int] = mapped_column(ForeignKey(Job.id))
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"))
    name: Mapped[str]
    measured_at: Mapped[datetime]
    seconds_min: Mapped[float]
    seconds_median: Mapped[float]
    seconds_mean: Mapped[float]
    seconds_max: Mapped[float]
    bytes: Mapped[int | None]
    flops: Mapped[int | None]
    bytes_per_second: Mapped[float | None]
    flops_per_second: Mapped[float | None]
    process_medians: Mapped[list[Any]]
    spread: Mapped[float | None]
    valid: Mapped[bool]
    check: Mapped[dict[str, Any]]
    flags: Mapped[list[Any]]
    details: Mapped[dict[str, Any]]
    curve: Mapped[list[Any] | None]

    samples: Mapped[list["Samples"]] = relationship(order_by="Samples.process")

    @property
    def seconds(self) -> dict[str, float]:
        return {name: getattr(self, f"seconds_{name}") for name in ("min", "median", "mean", "max")}


class Samples(Table):
    """One process's raw samples, apart from the summaries so that charts never read them."""

    __tablename__ = "samples"

    result_id: Mapped[int] = mapped_column(ForeignKey("results.id"), primary_key=True)
    process: Mapped[int] = mapped_column(primary_key=True)
    packed_seconds: Mapped[bytes]  # Little-endian float64.
    first_pass: Mapped[float]
    calls_per_sample: Mapped[int]
    clock: Mapped[str]
    stop_reason: Mapped[str]
