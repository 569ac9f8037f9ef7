"""The tables of results. Only the package `results` queries them."""

import secrets
import struct
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, Text, and_
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.results import OWN_SOURCE
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.units import Metric
from benchyard.db.tables.base import Serial, Table, index_where
from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.projects import InProject


def new_salt() -> int:
    return secrets.randbits(62)


def pack_values(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)


def unpack_values(packed: bytes) -> list[float]:
    return list(struct.unpack(f"<{len(packed) // 8}d", packed))


def _checked_only_by_sqlite(target: Any) -> ForeignKey:
    """Postgres would take 4 µs for each row to check it, and no other transaction can break it.

    Samples are written and removed only in the same transaction as their result, or with its row
    locked. `removal.remove_import` guards an import's row. migrations/env.py reads the mark.
    """
    return ForeignKey(target, info={"dialect": "sqlite"})


class Environment(Table):
    """Versions and settings. Each distinct set is stored once, however many results have it."""

    __tablename__ = "environments"

    id: Mapped[Serial]
    key: Mapped[str] = mapped_column(unique=True)
    facts: Mapped[dict[str, Any]]


class Series(InProject, Table):
    """The results of one benchmark on one device, over time: a line of a history chart."""

    __tablename__ = "series"
    __table_args__ = (
        index_where(
            "node_id IS NOT NULL",
            *("key", "node_id", "hardware_id", "device", "project_id"),
            unique=True,
        ),
        index_where("node_id IS NULL", "key", "project_id", unique=True),
        Index(None, "project_id", "id"),
        index_where("joined_to_id IS NOT NULL", "joined_to_id"),
        # With the nulls in it, SQLite would read every imported series to find one by its key.
        index_where("node_id IS NOT NULL", "node_id"),
        # Each new result updates its series. With room in the same page, no index is touched.
        {"postgresql_with": {"fillfactor": 45}},
    )

    id: Mapped[Serial]
    key: Mapped[str]
    source: Mapped[str] = mapped_column(default=OWN_SOURCE)  # Or the tool that measured it.
    node_id: Mapped[str | None] = mapped_column(ForeignKey("nodes.id"))
    hardware_id: Mapped[int] = mapped_column(ForeignKey("hardware.id"))
    device: Mapped[str]
    workload: Mapped[str]
    name: Mapped[str]
    backend: Mapped[str]
    runtime: Mapped[str] = mapped_column(default=DEFAULT_RUNTIME)
    params: Mapped[dict[str, Any]]
    metric: Mapped[Metric] = mapped_column(Text)
    # Goes up whenever the series' results change, which tells change detection where to look.
    revision: Mapped[int] = mapped_column(default=0)
    # The latest result of the default branch that counts, in the order of history; the latest of
    # those that is not a repeat; and the latest of those that is not contended. `revise_series`
    # maintains them. Foreign keys here would make a cycle with `results`, and slow down imports.
    latest_result_id: Mapped[int | None]
    latest_non_repeat_id: Mapped[int | None]
    latest_clean_id: Mapped[int | None]
    # Results up to this id notify nobody, since they were there before the default branch changed.
    quiet_through_id: Mapped[int | None]
    archived_at: Mapped[datetime | None]
    joined_to_id: Mapped[int | None]  # The series that took its results after a rename.

    node: Mapped[Node | None] = relationship(lazy="joined")
    hardware_class: Mapped[HardwareClass] = relationship(lazy="joined")


class LatestRow(Table):
    """What comparisons read of a series' latest result; see results/comparing/latest.py."""

    __tablename__ = "latest_rows"
    # Each run rewrites every row. With room for that in the same page, the table does not bloat.
    __table_args__ = ({"postgresql_with": {"fillfactor": 45}},)

    series_id: Mapped[int] = mapped_column(
        ForeignKey("series.id", ondelete="CASCADE"), primary_key=True
    )
    columns_json: Mapped[str | None]


class StoredResult(InProject, Table):
    """A `Result` without its samples. A failed job's results have no series, and so no chart."""

    __tablename__ = "results"
    __table_args__ = (
        index_where("job_id IS NOT NULL", "job_id", "problem_key", unique=True),
        # This index covers all that downsampling reads, since a series' rows lie far apart.
        Index(
            "ix_results_history",
            *("series_id", "is_mainline", "ordered_at", "measured_at", "id"),
            *("value", "valid", "is_excluded", "is_contended", "run_id"),
        ),
        Index(None, "run_id", "series_id"),
        Index(None, "import_id", "id"),
        Index(None, "project_id", "id"),
        index_where("foreign_origin IS NOT NULL", "foreign_origin"),
        # A history page lists the excluded results, and most series have none.
        index_where("is_excluded", "series_id"),
    )

    id: Mapped[Serial]
    # The next four have no foreign keys, since Postgres would check each for every new result.
    project_id: Mapped[int] = mapped_column()
    commit_id: Mapped[int | None]  # Its run's.
    excluded_by_id: Mapped[int | None]  # The token that excluded it individually.
    joined_from_id: Mapped[int | None]  # Its own series, while that is joined to another.
    # Whether it belongs to the history of the default branch.
    is_mainline: Mapped[bool] = mapped_column(default=True)
    ordered_at: Mapped[datetime]  # Its commit's `ordered_at`, or else its own `measured_at`.
    job_id: Mapped[int | None] = mapped_column(ForeignKey(Job.id))
    run_id: Mapped[int | None] = mapped_column(ForeignKey(Run.id))
    import_id: Mapped[int | None] = mapped_column(_checked_only_by_sqlite(Import.id))
    environment_id: Mapped[int | None] = mapped_column(ForeignKey("environments.id"))
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"))
    name: Mapped[str]
    problem_key: Mapped[str]  # Equal for results that may be compared.
    measured_at: Mapped[datetime]
    value: Mapped[float]  # The median in the series' metric. Alerts and verdicts use it.
    # Benchyard's own results have the first four; another tool may give any of the five.
    seconds_min: Mapped[float | None]
    seconds_median: Mapped[float | None]
    seconds_mean: Mapped[float | None]
    seconds_max: Mapped[float | None]
    seconds_estimate: Mapped[float | None]
    sample_count: Mapped[int | None]
    bytes: Mapped[int | None]
    flops: Mapped[int | None]
    bytes_per_second: Mapped[float | None]
    flops_per_second: Mapped[float | None]
    process_medians: Mapped[list[Any]]
    spread: Mapped[float | None]
    valid: Mapped[bool]
    check: Mapped[dict[str, Any] | None]
    flags: Mapped[list[Any]]
    details: Mapped[dict[str, Any]]
    curve: Mapped[list[Any] | None]
    requested: Mapped[dict[str, Any] | None]  # As in `Result`. A job's results use its parameters.
    # A result of a confirmation or a paired run is not an independent point of a history.
    is_repeat: Mapped[bool] = mapped_column(default=False)
    # Restoring a run does not restore the results that were excluded individually.
    is_individually_excluded: Mapped[bool] = mapped_column("is_singled_out", default=False)
    is_excluded: Mapped[bool] = mapped_column(default=False)  # Individually, or with its run.
    # Whether `flags` holds "contended": other work disturbed the measurement. Queries filter by it.
    is_contended: Mapped[bool] = mapped_column(default=False)
    # A random number. With the id, it makes the result's `origin`, which is unique across servers.
    salt: Mapped[int] = mapped_column(default=new_salt)
    foreign_origin: Mapped[str | None]  # Its origin, if the result came from an export.

    samples: Mapped[list["Samples"]] = relationship(order_by="Samples.process")

    @property
    def seconds(self) -> dict[str, float | None]:
        return {name: getattr(self, f"seconds_{name}") for name in ("min", "median", "mean", "max")}


# Whether a result counts, which means that charts and verdicts may use it.
COUNTS = and_(StoredResult.valid, StoredResult.series_id.is_not(None), ~StoredResult.is_excluded)
# The order of a history, oldest first: by commit where that is known, and then by measurement.
HISTORY_ORDER = (StoredResult.ordered_at, StoredResult.measured_at, StoredResult.id)


class Samples(Table):
    """One process's raw samples, apart from the summaries so that charts never read them."""

    __tablename__ = "samples"

    result_id: Mapped[int] = mapped_column(_checked_only_by_sqlite("results.id"), primary_key=True)
    process: Mapped[int] = mapped_column(primary_key=True)
    packed_seconds: Mapped[bytes]  # Little-endian float64.
    metric: Mapped[Metric] = mapped_column(Text, default="seconds")  # Posted ones may be rates.
    first_pass: Mapped[float | None]
    calls_per_sample: Mapped[int | None]
    clock: Mapped[str | None]
    stop_reason: Mapped[str | None]

    @property
    def seconds(self) -> list[float]:
        return unpack_values(self.packed_seconds)
